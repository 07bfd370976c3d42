// A single-value text input that wraps, grows with its text and supports input methods.

import { config } from "./config.js";
import { createElement } from "./dom.js";

// The keyCode of a key event that an input method editor has consumed.
const IME_KEY_CODE = 229;

/**
 * Return {element, textarea, setText} for the field key or line index `key`.
 * `onChange` receives the text without line breaks, but never during a composition.
 */
export function createTextInput(key, text, { onChange, onEnter, onEscape }) {
  const textarea = createElement("textarea", {
    id: `field-${key}`,
    rows: 1,
    maxLength: config.maxTextLength,
    spellcheck: false,
    autocapitalize: "off",
    enterKeyHint: "next",
  });
  // The style sheet sizes the element by a hidden copy of `data-text`, so it reflows by itself.
  const element = createElement("div", { className: "text-input" }, textarea);

  function setText(newText) {
    textarea.value = element.dataset.text = newText ?? "";
  }

  function handleInput(event) {
    element.dataset.text = textarea.value;
    if (!event.isComposing) onChange(textarea.value.replace(/[\r\n]+/g, "").trim());
  }

  // The browser's own scrolling ignores the sticky image, which `scroll-margin` accounts for.
  textarea.addEventListener("focus", () => textarea.scrollIntoView({ block: "nearest" }));
  textarea.addEventListener("input", handleInput);
  textarea.addEventListener("compositionend", handleInput);
  textarea.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    if (event.key === "Escape") onEscape();
    if (event.key !== "Enter") return;
    event.preventDefault();
    // A held key would confirm fields that the user has not seen.
    if (!event.repeat) onEnter();
  });
  // Android keyboards report every key as IME_KEY_CODE, so their Enter arrives only here.
  textarea.addEventListener("beforeinput", (event) => {
    if (event.inputType !== "insertLineBreak" || event.isComposing) return;
    event.preventDefault();
    onEnter();
  });
  setText(text);
  return { element, textarea, setText };
}
