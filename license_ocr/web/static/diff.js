// A compact display of how an alternative differs from the recognized text.

import { createElement } from "./dom.js";

const CONTEXT_LENGTH = 6;
const THIN_SPACE = "\u2009";

/** Return nodes that show the differing part of `alternative`, highlighted, with its context. */
export function createDiffNodes(text, alternative) {
  const [source, target] = [[...(text ?? "")], [...alternative]];
  const commonLength = Math.min(source.length, target.length);
  let prefixLength = 0;
  let suffixLength = 0;
  while (prefixLength < commonLength && source[prefixLength] === target[prefixLength])
    prefixLength++;
  while (
    suffixLength < commonLength - prefixLength &&
    source.at(-1 - suffixLength) === target.at(-1 - suffixLength)
  )
    suffixLength++;
  const endIndex = target.length - suffixLength;
  return [
    (prefixLength > CONTEXT_LENGTH ? "…" : "") +
      target.slice(0, prefixLength).slice(-CONTEXT_LENGTH).join(""),
    createElement("mark", {}, target.slice(prefixLength, endIndex).join("") || THIN_SPACE),
    target.slice(endIndex, endIndex + CONTEXT_LENGTH).join("") +
      (suffixLength > CONTEXT_LENGTH ? "…" : ""),
  ];
}
