// Saves the page list in the tab's sessionStorage, and restores it after a reload.

import { getTranslations } from "./config.js";
import { getElement } from "./dom.js";
import { deleteValues, loadValue, saveValue } from "./storage.js";
import { selectPage, state, subscribe } from "./store.js";

// The quota is about 5 million characters, so images are stored as smaller copies.
const STORED_IMAGE_PIXEL_COUNT = 1_000_000;
const STORED_IMAGE_QUALITY = 0.5;
const STATE_ID = "list";

const unsavedIds = new Set();
let imageQueue = Promise.resolve();

/** Record whether the value of `id` was saved, and show a warning while any is not. */
function setSaved(id, isSaved) {
  if (isSaved) unsavedIds.delete(id);
  else unsavedIds.add(id);
  getElement("storage-warning").hidden = !unsavedIds.size;
}

function saveState() {
  const { pages, selectedPage, ...flags } = state;
  const value = { ...flags, pageIds: pages.map(({ id }) => id), selectedId: selectedPage?.id };
  setSaved(STATE_ID, saveValue("state", STATE_ID, value));
}

function savePage({ file, upload, preview, image, lineCrops, ...page }) {
  // A File cannot be stored, so a pending file is restored as a failed one.
  const value = upload ? { ...page, error: getTranslations("interrupted") } : page;
  setSaved(page.id, saveValue("page", page.id, value));
}

async function saveImage(page) {
  const image = Object.assign(new Image(), { src: page.image });
  await image.decode();
  const scale = Math.min(1, Math.sqrt(STORED_IMAGE_PIXEL_COUNT / (image.width * image.height)));
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(image.width * scale);
  canvas.height = Math.ceil(image.height * scale);
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  if (!state.pages.includes(page)) return;
  const kind = page.record.status === "review" ? "reviewImage" : "image";
  saveValue(kind, page.id, canvas.toDataURL("image/jpeg", STORED_IMAGE_QUALITY));
}

/** The crops of flagged fields are the ones that corrections need most, so they are evicted last. */
function saveLineCrops({ id, original, lineCrops }) {
  const groups = Object.groupBy(Object.entries(lineCrops), ([key]) =>
    original.fields[key]?.review ? "reviewLineCrops" : "lineCrops",
  );
  for (const [kind, entries] of Object.entries(groups))
    saveValue(kind, id, Object.fromEntries(entries));
}

function saveInsertedPage(page) {
  savePage(page);
  if (page.preview) saveValue("preview", page.id, page.preview);
  if (page.lineCrops) saveLineCrops(page);
  // One image is decoded at a time, which bounds the memory for a long PDF.
  if (page.image) imageQueue = imageQueue.then(() => saveImage(page)).catch(console.error);
}

function loadPage(id) {
  const page = loadValue("page", id);
  return (
    page && {
      ...page,
      preview: loadValue("preview", id),
      image: loadValue("reviewImage", id) ?? loadValue("image", id),
      lineCrops: { ...loadValue("reviewLineCrops", id), ...loadValue("lineCrops", id) },
    }
  );
}

/** Restore the saved pages, if any, and save every later change. */
export function startSession() {
  const { pageIds = [], selectedId, ...flags } = loadValue("state", STATE_ID) ?? {};
  Object.assign(state, flags, { pages: pageIds.map(loadPage).filter(Boolean) });
  selectPage(state.pages.find(({ id }) => id === selectedId) ?? state.pages[0]);
  subscribe("insert", saveInsertedPage);
  subscribe("update", savePage);
  subscribe("list", saveState);
  subscribe("remove", ({ id }) => {
    deleteValues(id);
    setSaved(id, true);
  });
}
