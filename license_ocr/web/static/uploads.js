// The upload queue, which replaces each pending file in the list with its pages.

import { getErrorTranslations, postForJson, RequestError } from "./api.js";
import { config, getTranslations } from "./config.js";
import { createElement } from "./dom.js";
import { buildJpegUrl } from "./preview.js";
import { createPageId, insertPages, replacePage, state, subscribe, updatePage } from "./store.js";

const MAX_CONCURRENT_UPLOADS = 2;

function createPendingFile(file, { isSample = false, readPageNumbers = [] }) {
  const upload = { status: "waiting" };
  return { id: createPageId(), fileName: file.name, isSample, file, readPageNumbers, upload };
}

function createPage({ fileName, isSample }, { preview, lines, text, ...record }) {
  const { image, line_crops: lineCrops, ...geometry } = preview;
  return {
    id: createPageId(),
    fileName,
    isSample,
    original: record,
    record,
    isValidated: true,
    fieldEdits: {},
    lines,
    lineEdits: {},
    corrections: {},
    preview: geometry,
    image: buildJpegUrl(image),
    lineCrops,
  };
}

function createFailedFile(
  { upload, ...pending },
  error,
  readPageNumbers = pending.readPageNumbers,
) {
  return { ...pending, id: createPageId(), error, readPageNumbers };
}

async function checkFile(file) {
  if (file.size > config.maxBodyBytes) throw new RequestError(getTranslations("http_413"));
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new RequestError(getTranslations("file_unreadable"));
  }
}

/** Return the pages of `pending`, followed by a failed file if any page is damaged. */
async function fetchPages(pending) {
  const { file, upload, readPageNumbers } = pending;
  const { signal } = upload.controller;
  const setStatus = (status, fraction) => {
    if (!signal.aborted) updatePage(pending, { upload: { ...upload, status, fraction } });
  };
  await checkFile(file);
  const body = new FormData();
  body.append("file", file);
  const { more_pages: morePages, ...firstPage } = await postForJson("api/ocr?preview=1", {
    body,
    signal,
    onProgress: (fraction) => setStatus(fraction < 1 ? "sending" : "reading", fraction),
    onUnauthorized: () => setStatus("unauthorized"),
  });
  const records = [firstPage, ...morePages];
  const pageNumbers = records.flatMap(({ page }) => page ?? []);
  return records
    .filter(({ page }) => !readPageNumbers.includes(page))
    .map((record) =>
      record.error
        ? createFailedFile(pending, getErrorTranslations(record), pageNumbers)
        : createPage(pending, record),
    );
}

async function readFile(pending) {
  const controller = new AbortController();
  updatePage(pending, { upload: { status: "sending", fraction: 0, controller } });
  const pages = await fetchPages(pending).catch((error) => [
    createFailedFile(pending, error.translations ?? getTranslations("invalid_response")),
  ]);
  if (!controller.signal.aborted) replacePage(pending, pages);
}

function startNextUpload() {
  const pendingFiles = state.pages.filter(({ upload }) => upload);
  const activeCount = pendingFiles.filter(({ upload }) => upload.controller).length;
  const next = pendingFiles.find(({ upload }) => !upload.controller);
  if (next && activeCount < MAX_CONCURRENT_UPLOADS) readFile(next);
}

/** Start uploading whenever the list has a waiting file and a connection is free. */
export function startUploadQueue() {
  subscribe("list", () => queueMicrotask(startNextUpload));
}

/** Append `files` to the list, and select the first. */
export function enqueueFiles(files, isSample = false) {
  if (files.length) insertPages([...files].map((file) => createPendingFile(file, { isSample })));
}

/** Abort the upload of `page`, if any. It starts again if the page returns to the list. */
export function cancelUpload(page) {
  if (!page.upload) return;
  page.upload.controller?.abort();
  page.upload = { status: "waiting" };
}

/** Read the failed file `page` again. After a reload, the user has to choose it first. */
export function retryFile(page) {
  if (page.file) return replacePage(page, [createPendingFile(page.file, page)]);
  const input = createElement("input", { type: "file" });
  input.onchange = () => {
    const [file] = input.files;
    const properties = file.name === page.fileName ? page : {};
    if (state.pages.includes(page)) replacePage(page, [createPendingFile(file, properties)]);
  };
  input.click();
}
