// JSON values in sessionStorage, with eviction by priority when its quota is exceeded.

const KEY_PREFIX = "license-ocr.1";

/** The kinds of values. A value evicts only those of later kinds. */
const KINDS = ["state", "page", "preview", "reviewImage", "image", "reviewLineCrops", "lineCrops"];

const buildKey = (kind, id) => `${KEY_PREFIX}:${kind}:${id}`;

/** Return sessionStorage, or null if the browser's settings block it. */
function getStorage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

function findEvictableKey(storage, kind) {
  const keys = Object.keys(storage);
  return KINDS.slice(KINDS.indexOf(kind) + 1)
    .map((evictableKind) => keys.find((key) => key.startsWith(buildKey(evictableKind, ""))))
    .findLast(Boolean);
}

/** Store `value`, and return false if there is no space for it. */
export function saveValue(kind, id, value) {
  const storage = getStorage();
  const json = JSON.stringify(value);
  while (storage) {
    try {
      storage.setItem(buildKey(kind, id), json);
      return true;
    } catch {
      const key = findEvictableKey(storage, kind);
      if (!key) break;
      storage.removeItem(key);
    }
  }
  return false;
}

/** Return the stored value, or null. */
export const loadValue = (kind, id) =>
  JSON.parse(getStorage()?.getItem(buildKey(kind, id)) ?? null);

export function deleteValues(id) {
  for (const kind of KINDS) getStorage()?.removeItem(buildKey(kind, id));
}
