// The list of pages with their statuses, and the toolbar that depends on it.

import { getMessage } from "./config.js";
import { createButton, createElement, getElement, showNotification } from "./dom.js";
import { getPageName, insertPages, replacePage, selectPage, state } from "./store.js";
import { cancelUpload } from "./uploads.js";

// The {element, render} of each page.
const items = new WeakMap();

const getStatus = ({ upload, record }) => upload?.status ?? record?.status ?? "failed";

function removePage(page) {
  const index = state.pages.indexOf(page);
  cancelUpload(page);
  replacePage(page, []);
  const undoButton = createButton("undo", () => {
    showNotification();
    insertPages([page], index);
  });
  showNotification(getMessage("removed", getPageName(page)), undoButton);
}

function createItem(page) {
  const [statusNote, progress] = [createElement("small"), createElement("progress")];
  const selectButton = createElement(
    "button",
    { className: "select", title: getPageName(page), onclick: () => selectPage(page) },
    getPageName(page),
    statusNote,
    progress,
  );
  const removeButton = createElement(
    "button",
    { className: "remove", onclick: () => removePage(page) },
    "×",
  );

  function render() {
    const status = getStatus(page);
    selectButton.ariaCurrent = page === state.selectedPage;
    removeButton.ariaLabel = removeButton.title = getMessage("remove", getPageName(page));
    Object.assign(statusNote, { className: status, textContent: getMessage(`status_${status}`) });
    progress.hidden = status !== "sending" && status !== "reading";
    if (status === "sending") progress.value = page.upload.fraction;
    else progress.removeAttribute("value");
  }

  return { element: createElement("li", {}, selectButton, removeButton), render };
}

export function renderPageList() {
  const list = getElement("pages");
  const elements = state.pages.map((page) => {
    if (!items.has(page)) items.set(page, createItem(page));
    items.get(page).render();
    return items.get(page).element;
  });
  // Only the changed items are moved, which preserves the focus and the scroll position.
  for (const element of new Set(list.children).difference(new Set(elements))) element.remove();
  for (const [index, element] of elements.entries()) {
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
  }
  getElement("results").hidden = !state.pages.length;
  getElement("copy-all").disabled = !state.selectedPage?.record;
  getElement("sample-option").hidden = !state.pages.some(({ isSample }) => isSample);
  getElement("include-sample").checked = state.includesSample;
}

/** Scroll the list horizontally to the item of `page`. */
export function revealPage(page) {
  renderPageList();
  const [list, item] = [getElement("pages"), items.get(page)?.element];
  if (item) list.scrollLeft = item.offsetLeft - (list.clientWidth - item.offsetWidth) / 2;
}
