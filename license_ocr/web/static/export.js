// Download the edited records as JSON or XLSX.

import { requestBlob } from "./api.js";
import { getLanguage, getMessage } from "./config.js";
import { createElement, getElement, setOptionalText, showNotification } from "./dom.js";
import { getEditedLines, getEditedText, tryValidatePage } from "./edits.js";
import { state, updateState, waitForListChange } from "./store.js";

const OBJECT_URL_LIFETIME_MS = 60_000;
const pendingFormats = new Set();

const getExportedPages = () =>
  state.pages.filter(({ isSample }) => !isSample || state.includesSample);

function buildRecord(page, format) {
  const isWorkbook = format === "xlsx";
  if (page.error) {
    return { file: page.fileName, error: page.error[isWorkbook ? getLanguage() : "en"] };
  }
  const record = { ...page.record, lines: getEditedLines(page), text: getEditedText(page) };
  return isWorkbook && page.preview
    ? { ...record, preview: { crops: page.preview.crops } }
    : record;
}

/** Wait until every exported file is read and every edit is validated. False on failure. */
async function waitForPages() {
  for (;;) {
    const pages = getExportedPages();
    const pendingCount = pages.filter(({ upload }) => upload).length;
    const editedPage = pages.find(({ record, isValidated }) => record && !isValidated);
    setOptionalText(
      getElement("export-status"),
      pendingCount && getMessage("export_waiting", pendingCount),
    );
    if (pendingCount) await waitForListChange();
    else if (!editedPage) return true;
    else if (!(await tryValidatePage(editedPage))) return false;
  }
}

async function downloadRecords(format) {
  const records = getExportedPages().map((page) => buildRecord(page, format));
  if (!records.length) {
    return showNotification(getMessage(state.pages.length ? "only_sample" : "nothing_to_export"));
  }
  const { hasUnexportedEdits } = state;
  // Cleared before the request, so that an edit during it sets the flag again.
  updateState({ hasUnexportedEdits: false });
  try {
    const path = `api/export?language=${getLanguage()}`;
    const href = URL.createObjectURL(
      await requestBlob("POST", path, { body: { format, records } }),
    );
    createElement("a", { href, download: `licenses.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
  } catch (error) {
    if (hasUnexportedEdits) updateState({ hasUnexportedEdits });
    showNotification(error.message);
  }
}

/** Download every page, once all files are read. `format` is "json" or "xlsx". */
export async function exportRecords(format) {
  if (pendingFormats.has(format)) return;
  pendingFormats.add(format);
  try {
    if (await waitForPages()) await downloadRecords(format);
  } finally {
    pendingFormats.delete(format);
  }
}
