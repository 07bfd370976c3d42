// DOM helpers: elements, notifications and the clipboard.

import { getMessage } from "./config.js";

const NOTIFICATION_TIMEOUT_MS = 8000;
let notificationTimer;

export const getElement = (id) => document.getElementById(id);

/** Create an element. String children become text nodes, never markup; falsy ones are skipped. */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export function createButton(messageKey, onclick, properties = {}) {
  return createElement("button", { onclick, ...properties }, getMessage(messageKey));
}

/** Set the text of `element`, and hide it if `text` is falsy. */
export function setOptionalText(element, text) {
  element.textContent = text || "";
  element.hidden = !text;
}

/** Show `children`, which are strings or elements, for NOTIFICATION_TIMEOUT_MS. */
export function showNotification(...children) {
  const element = getElement("notification");
  element.replaceChildren(...children);
  clearTimeout(notificationTimer);
  notificationTimer = setTimeout(() => element.replaceChildren(), NOTIFICATION_TIMEOUT_MS);
}

export async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // The Clipboard API requires a secure context, which plain HTTP to a remote host is not.
    const textarea = document.body.appendChild(createElement("textarea", { value: text }));
    textarea.select();
    const isCopied = document.execCommand("copy");
    textarea.remove();
    if (!isCopied) return showNotification(getMessage("copy_failed"));
  }
  showNotification(getMessage("copied"));
}
