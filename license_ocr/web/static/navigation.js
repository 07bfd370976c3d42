// Moves the focus to the next flagged field, across pages.

import { getMessage } from "./config.js";
import { getElement, showNotification } from "./dom.js";
import { getFieldKeys, requiresReview, tryValidatePage } from "./edits.js";
import { selectPage, state } from "./store.js";

function isFlagged({ page, key }) {
  const hasPendingEdit = !page.isValidated && key in page.fieldEdits;
  return requiresReview(page.record, key) && !hasPendingEdit;
}

/** Return the first flagged {page, key} after the given one, wrapping around the list. */
function findNextFlaggedField(currentPage, currentKey) {
  const pageIndex = state.pages.indexOf(currentPage);
  const fields = [...state.pages.slice(pageIndex), ...state.pages.slice(0, pageIndex)]
    .filter(({ record }) => record)
    .flatMap((page) => getFieldKeys(page).map((key) => ({ page, key })));
  const start = fields.findIndex(({ page, key }) => page === currentPage && key === currentKey) + 1;
  return [...fields.slice(start), ...fields.slice(0, start)].find(isFlagged);
}

/** Focus the next flagged field after the field `key` of `page`, or report that there is none. */
export async function focusNextFlaggedField(page, key) {
  let next = findNextFlaggedField(page, key);
  if (!next) {
    // The pending edits may be invalid, which flags their fields again.
    const { activeElement } = document;
    const pages = state.pages.filter(({ record }) => record);
    const results = await Promise.all(pages.map(tryValidatePage));
    if (results.includes(false) || document.activeElement !== activeElement) return;
    next = findNextFlaggedField(page, key);
  }
  if (!next) {
    const isReading = state.pages.some(({ upload }) => upload);
    return showNotification(getMessage(isReading ? "review_paused" : "review_finished"));
  }
  if (next.page !== state.selectedPage) selectPage(next.page);
  getElement(`field-${next.key}`).focus();
}
