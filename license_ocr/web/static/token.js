// The API token and its prompt. The token is held only in its input element.

import { getMessage } from "./config.js";
import { getElement } from "./dom.js";

const input = getElement("token");
// Shared by all requests that wait for a token.
let pendingPrompt = null;

/** Return the entered token. NFKC converts the full-width characters of an input method. */
export const getToken = () => input.value.normalize("NFKC").trim();

function showTokenMessage(key) {
  const element = getElement("token-message");
  element.dataset.message = key;
  element.textContent = getMessage(key);
  element.hidden = false;
}

/** Resolve when there is a token to try, after the server has refused `rejectedToken`. */
export async function requestToken(rejectedToken) {
  if (!pendingPrompt) {
    if (getToken() !== rejectedToken) return;
    pendingPrompt = { ...Promise.withResolvers(), previousFocus: document.activeElement };
    getElement("token-form").hidden = false;
    showTokenMessage(rejectedToken ? "token_wrong" : "token_prompt");
    // Moving the focus during an edit would send the remaining keystrokes to the token input.
    if (!document.activeElement.matches("textarea")) {
      input.focus();
      input.select();
    }
  }
  await pendingPrompt.promise;
}

/** Resume the requests that wait for a token. */
export function submitToken() {
  getElement("token-message").hidden = true;
  pendingPrompt?.previousFocus?.focus();
  pendingPrompt?.resolve();
  pendingPrompt = null;
}
