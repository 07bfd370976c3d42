// The details pane: a license's fields, another document's lines, or an error.

import { config, getLanguage, getMessage } from "./config.js";
import { createButton, createElement, getElement } from "./dom.js";
import { getDraftField, getEditedText, getFieldKeys } from "./edits.js";
import { createFieldEditor } from "./field-editor.js";
import { createLineEditor } from "./line-editor.js";
import { getPageName } from "./store.js";
import { retryFile } from "./uploads.js";

// The {element, render} of each part of the pane that changes with an edit.
let components = [];

function createHeading(page) {
  const element = createElement("h2");

  function render() {
    const { is_license: isLicense, title, copy, warnings, expired } = page.record;
    const parts = isLicense
      ? [title, copy && getMessage(copy)]
      : [getMessage("status_not_license")];
    const marks = [...warnings, ...(expired ? ["expired"] : [])].map((key) =>
      createElement("span", { className: "warning page-mark" }, getMessage(key)),
    );
    element.replaceChildren([getPageName(page), ...parts].filter(Boolean).join(" · "), ...marks);
  }

  render();
  return { element, render };
}

/** Return a menu of the fields that `page` lacks. A chosen field's editor is inserted above it. */
function createAddFieldMenu(page) {
  const presentKeys = getFieldKeys(page);
  const missingKeys = config.fieldKeys.filter((key) => !presentKeys.includes(key));
  const buttons = missingKeys.map((key) =>
    createButton(key, ({ target }) => {
      const editor = createFieldEditor(page, key);
      components.push(editor);
      menu.before(editor.element);
      target.remove();
      Object.assign(menu, { open: false, hidden: !menu.querySelector("button") });
      getElement(`field-${key}`).focus();
    }),
  );
  const menu = createElement(
    "details",
    { id: "add-field", hidden: !buttons.length },
    createElement("summary", { className: "button" }, getMessage("add_field")),
    createElement("div", { className: "field-actions" }, ...buttons),
  );
  return menu;
}

function createRecordElements(page) {
  const { is_license: isLicense, qr_code: qrCode } = page.record;
  const editors = isLicense
    ? getFieldKeys(page).map((key) => createFieldEditor(page, key))
    : page.lines.map((_, index) => createLineEditor(page, index));
  components = [createHeading(page), ...editors];
  const createNote = (text, className = "note") => createElement("p", { className }, text);
  return [
    !page.image && createNote(getMessage("image_not_kept")),
    ...components.map(({ element }) => element),
    isLicense && createAddFieldMenu(page),
    qrCode && createNote(getMessage("qr_code_content", qrCode)),
    isLicense && createNote(getMessage("keyboard_hint"), "note keyboard-hint"),
    !editors.length && createNote(getMessage("no_text")),
  ].filter(Boolean);
}

/** Show `page`, which may be null, pending or failed. */
export function renderDetails(page) {
  const pane = getElement("details");
  components = [];
  pane.replaceChildren();
  if (page?.record) pane.append(...createRecordElements(page));
  if (page?.error) {
    pane.append(
      createElement("p", { className: "failed" }, page.error[getLanguage()]),
      createButton(page.file ? "retry" : "choose_again", () => retryFile(page), { id: "retry" }),
    );
  }
}

/** Update the pane after a change to the page that it shows. */
export function refreshDetails() {
  for (const { render } of components) render();
}

/** Return the fields of `page` as tab-separated lines, or the text of another document. */
export function formatPageText(page) {
  if (!page.record.is_license) return getEditedText(page);
  return config.fieldKeys
    .map((key) => [key, getDraftField(page, key)])
    .filter(([, field]) => field && (field.text || !field.edited))
    .map(([key, { text }]) => `${getMessage(key)}\t${text ?? ""}`)
    .join("\n");
}
