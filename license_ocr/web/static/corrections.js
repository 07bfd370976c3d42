// The controls that save an edit as training data, and withdraw it.

import { postForJson, requestBlob } from "./api.js";
import { config, getMessage } from "./config.js";
import { createButton, createElement, setOptionalText, showNotification } from "./dom.js";
import { setEntry } from "./edits.js";
import { updatePage } from "./store.js";

function setCorrection(page, key, correction) {
  updatePage(page, { corrections: setEntry(page.corrections, key, correction) });
}

async function saveCorrection(page, key, text) {
  try {
    const body = { lines: page.lineCrops[key], text };
    const { id } = await postForJson("api/corrections", { body });
    setCorrection(page, key, { id, text });
  } catch (error) {
    showNotification(error.message);
  }
}

/** Delete the saved correction of the field or line `key`, if there is one. */
export async function withdrawCorrection(page, key) {
  if (!page.corrections[key]) return;
  try {
    await requestBlob("DELETE", `api/corrections/${page.corrections[key].id}`);
    setCorrection(page, key, undefined);
    showNotification(getMessage("correction_withdrawn"));
  } catch (error) {
    showNotification(error.message);
  }
}

/**
 * Return {elements, render} for the field or line `key`.
 * `getCorrectedText` returns the text that can be saved, or a falsy value.
 */
export function createCorrectionControls(page, key, getCorrectedText) {
  const saveButton = createButton("save_correction", () =>
    saveCorrection(page, key, getCorrectedText()),
  );
  const withdrawButton = createButton("withdraw_correction", () => withdrawCorrection(page, key));
  const savedNote = createElement("small");

  function render() {
    const [text, savedText] = [getCorrectedText(), page.corrections[key]?.text];
    const canSave = config.acceptsCorrections && page.lineCrops?.[key];
    saveButton.hidden = !(canSave && text && text !== savedText);
    withdrawButton.hidden = !savedText;
    const noteKey = text === savedText ? "correction_saved" : "correction_outdated";
    setOptionalText(savedNote, savedText && getMessage(noteKey, savedText));
  }

  return { elements: [saveButton, savedNote, withdrawButton], render };
}
