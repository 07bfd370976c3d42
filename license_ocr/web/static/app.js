// The entry point: connects the views to the store, and registers the toolbar's handlers.

import { toggleLanguage } from "./config.js";
import { formatPageText, refreshDetails, renderDetails } from "./details.js";
import { copyText, getElement, showNotification } from "./dom.js";
import { tryValidatePage } from "./edits.js";
import { exportRecords } from "./export.js";
import { registerFileSources } from "./file-sources.js";
import { renderPageList, revealPage } from "./page-list.js";
import { refreshBoxes, renderPreview, zoomToBox } from "./preview.js";
import { startSession } from "./session.js";
import { selectPage, state, subscribe, updateState } from "./store.js";
import { submitToken } from "./token.js";
import { startUploadQueue } from "./uploads.js";

subscribe("list", renderPageList);
for (const listener of [revealPage, renderPreview, renderDetails]) subscribe("select", listener);
subscribe("update", (page) => {
  if (page !== state.selectedPage) return;
  refreshDetails();
  refreshBoxes(page);
});

getElement("upload").noValidate = true;
getElement("upload").onsubmit = (event) => {
  event.preventDefault();
  submitToken();
};
getElement("whole-page").onclick = () => zoomToBox(null);
getElement("export-json").onclick = () => exportRecords("json");
getElement("export-xlsx").onclick = () => exportRecords("xlsx");
getElement("include-sample").onchange = ({ target }) =>
  updateState({ includesSample: target.checked });
getElement("copy-all").onclick = () => copyText(formatPageText(state.selectedPage));
getElement("language").onclick = (event) => {
  event.preventDefault();
  toggleLanguage();
  showNotification();
  selectPage(state.selectedPage);
};
// A reload cannot be distinguished from closing the tab, which discards the session.
window.addEventListener("beforeunload", (event) => {
  const hasEdits = state.hasUnexportedEdits && state.pages.length > 0;
  if (hasEdits || state.pages.some(({ upload }) => upload)) event.preventDefault();
});

registerFileSources();
startUploadQueue();
startSession();
for (const page of state.pages) if (page.record) tryValidatePage(page);
document.body.classList.add("js-enabled");
