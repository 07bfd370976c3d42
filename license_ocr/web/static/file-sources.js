// The sources of files: the pickers, the sample, drag and drop, and paste.

import { requestBlob } from "./api.js";
import { getElement, showNotification } from "./dom.js";
import { enqueueFiles } from "./uploads.js";

const hasFiles = (transfer) => transfer.types.includes("Files");
const setDragging = (isDragging) => document.body.classList.toggle("dragging", isDragging);

async function enqueueSample() {
  try {
    enqueueFiles([new File([await requestBlob("GET", "sample.jpg")], "sample.jpg")], true);
  } catch (error) {
    showNotification(error.message);
  }
}

function handlePaste(event) {
  // Word, Excel and chat programs put an image of the selection on the clipboard beside its text.
  const isTextInput = event.target.matches?.("textarea, input[type=password]");
  if (isTextInput && event.clipboardData.getData("text/plain")) return;
  enqueueFiles(event.clipboardData.files);
}

export function registerFileSources() {
  for (const input of [getElement("files"), getElement("camera")]) {
    input.onchange = () => {
      enqueueFiles(input.files);
      input.value = "";
    };
  }
  getElement("sample").onclick = enqueueSample;
  window.addEventListener("paste", handlePaste);
  // Dragged text keeps the browser's default, which inserts it into a field.
  window.addEventListener("dragover", (event) => {
    if (!hasFiles(event.dataTransfer)) return;
    event.preventDefault();
    setDragging(true);
  });
  window.addEventListener("dragleave", () => setDragging(false));
  window.addEventListener("drop", (event) => {
    if (!hasFiles(event.dataTransfer)) return;
    event.preventDefault();
    setDragging(false);
    enqueueFiles(event.dataTransfer.files);
  });
}
