// Edits of fields and lines. The server parses and validates the fields.

import { postForJson } from "./api.js";
import { config } from "./config.js";
import { showNotification } from "./dom.js";
import { updatePage, updateState } from "./store.js";

// The validation in progress for each page.
const validations = new WeakMap();

/** Return the field `key` with its edit, before validation. Undefined if it is absent. */
export const getDraftField = (page, key) => page.fieldEdits[key] ?? page.original.fields[key];

/** Return true if the field `key` of `record` has a flag that counts towards the status. */
export const requiresReview = (record, key) =>
  config.reviewFields.includes(key) && Boolean(record.fields[key]?.review);

/** Return the keys of the read and the added fields, those that required a review first. */
export function getFieldKeys({ original, fieldEdits }) {
  const wasFlagged = (key) => Number(requiresReview(original, key));
  const keys = Object.keys({ ...original.fields, ...fieldEdits });
  return keys.toSorted((first, second) => wasFlagged(second) - wasFlagged(first));
}

/** Return the lines of `page` with their edits. */
export function getEditedLines({ lines, lineEdits }) {
  return lines.map((line, index) =>
    index in lineEdits ? { ...line, text: lineEdits[index], confidence: null, edited: true } : line,
  );
}

/** Return the text of the lines of `page`, without those that were cleared. */
export function getEditedText(page) {
  const texts = getEditedLines(page).map(({ text }) => text);
  return texts.filter(Boolean).join("\n");
}

async function sendEdits(page) {
  while (!page.isValidated) {
    const { original, fieldEdits } = page;
    const draft = { ...original, fields: { ...original.fields, ...fieldEdits } };
    const record = await postForJson("api/validate", { body: { record: draft } });
    // If the fields were edited during the request, the response is stale.
    if (page.fieldEdits === fieldEdits) updatePage(page, { record, isValidated: true });
  }
}

/** Resolve once `page.record` reflects every edit. A page has at most one request in flight. */
function validatePage(page) {
  if (!validations.has(page)) {
    validations.set(
      page,
      sendEdits(page).finally(() => validations.delete(page)),
    );
  }
  return validations.get(page);
}

/** Like `validatePage`, but show a failure as a notification. Resolves to true on success. */
export async function tryValidatePage(page) {
  try {
    // An edit may arrive between the end of a validation and the removal of its promise.
    while (!page.isValidated) await validatePage(page);
    return true;
  } catch (error) {
    showNotification(error.message);
    return false;
  }
}

/** Return a copy of `object` with `key` set to `value`, or without `key` if it is undefined. */
export function setEntry(object, key, value) {
  const { [key]: _, ...others } = object;
  return value === undefined ? others : { ...object, [key]: value };
}

/** Replace the edit of the field `key`. An undefined `field` restores the original. */
export function setFieldEdit(page, key, field) {
  updateState({ hasUnexportedEdits: true });
  updatePage(page, { fieldEdits: setEntry(page.fieldEdits, key, field), isValidated: false });
  return tryValidatePage(page);
}

/** Set the text of the field `key`. Null means that the license does not print the field. */
export function setFieldText(page, key, text) {
  return setFieldEdit(page, key, { ...page.original.fields[key], text, edited: true });
}

/** Accept the current text of the flagged field `key` as what the license prints. */
export function confirmField(page, key) {
  return setFieldEdit(page, key, { ...getDraftField(page, key), review: false, confirmed: true });
}

export function setLineText(page, index, text) {
  const edit = text === page.lines[index].text ? undefined : text;
  updateState({ hasUnexportedEdits: true });
  updatePage(page, { lineEdits: setEntry(page.lineEdits, index, edit) });
}
