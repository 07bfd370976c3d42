// The page list and its change events. Views and the session storage subscribe to them.

/**
 * Every element of `pages` has `id`, `fileName` and `isSample`, and is one of three kinds.
 *
 * A pending file has `file` and `upload`, which is {status, fraction, controller}.
 * A failed file has `error` in each language, and `file` unless the tab was reloaded. Its
 * `readPageNumbers` are the pages that were read, which a retry does not add again.
 * A page has:
 * - `original`: the record as read, without `lines`, `text` and `preview`.
 * - `record`: `original` with `fieldEdits`, as last validated by the server.
 * - `isValidated`: `record` reflects the current `fieldEdits`.
 * - `lines`, and `lineEdits`: the edited text by line index.
 * - `corrections`: {id, text} of each saved correction, by field key or line index.
 * - `preview`, `image` and `lineCrops`, any of which may be missing after a reload.
 */
export const state = {
  pages: [],
  selectedPage: null,
  includesSample: false,
  hasUnexportedEdits: false,
};

const listeners = { insert: [], update: [], remove: [], select: [], list: [] };
let nextListChange = Promise.withResolvers();

/** Call `listener` with the affected page. "list" follows every event, and has no page. */
export function subscribe(eventName, listener) {
  listeners[eventName].push(listener);
}

/** Call the listeners of `eventName` for each of `pages`, then those of "list". */
function emitEvent(eventName, pages) {
  for (const page of pages) for (const listener of listeners[eventName]) listener(page);
  for (const listener of listeners.list) listener();
  nextListChange.resolve();
  nextListChange = Promise.withResolvers();
}

/** Resolve after the next event. */
export const waitForListChange = () => nextListChange.promise;

export const createPageId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export function getPageName({ fileName, record }) {
  return record?.page > 1 ? `${fileName} · ${record.page}` : fileName;
}

export function selectPage(page) {
  state.selectedPage = page ?? null;
  emitEvent("select", [state.selectedPage]);
}

/** Assign `properties` to `state`. */
export function updateState(properties) {
  Object.assign(state, properties);
  emitEvent("list", []);
}

/** Assign `properties` to `page`, which may have been removed from the list. */
export function updatePage(page, properties) {
  Object.assign(page, properties);
  if (state.pages.includes(page)) emitEvent("update", [page]);
}

/** Insert `pages` at `index`, and select the first. */
export function insertPages(pages, index = state.pages.length) {
  state.pages.splice(index, 0, ...pages);
  emitEvent("insert", pages);
  selectPage(pages[0]);
}

/** Replace `page` with `replacements`. If it was selected, select the page now at its index. */
export function replacePage(page, replacements) {
  const index = state.pages.indexOf(page);
  state.pages.splice(index, 1, ...replacements);
  emitEvent("remove", [page]);
  emitEvent("insert", replacements);
  if (page === state.selectedPage) selectPage(state.pages[index] ?? state.pages.at(-1));
}
