// The editor of one line of a document that is not a license.

import { getMessage } from "./config.js";
import { createCorrectionControls, withdrawCorrection } from "./corrections.js";
import { createButton, createElement, getElement } from "./dom.js";
import { setLineText } from "./edits.js";
import { focusNextFlaggedField } from "./navigation.js";
import { zoomToBox } from "./preview.js";
import { createTextInput } from "./text-input.js";

/** Return {element, render} for the line at `index` of `page`. */
export function createLineEditor(page, index) {
  const originalText = page.lines[index].text;

  function undoEdit() {
    if (!(index in page.lineEdits)) return;
    input.setText(originalText);
    setLineText(page, index, originalText);
    withdrawCorrection(page, index);
  }

  function focusNextLine() {
    if (index + 1 < page.lines.length) getElement(`field-${index + 1}`).focus();
    else focusNextFlaggedField(page);
  }

  const input = createTextInput(index, page.lineEdits[index] ?? originalText, {
    onChange: (text) => setLineText(page, index, text),
    onEnter: focusNextLine,
    onEscape: undoEdit,
  });
  input.textarea.ariaLabel = getMessage("line_label", index + 1);
  const correction = createCorrectionControls(page, index, () => page.lineEdits[index]);
  const editNote = createElement("small", { className: "edit-note" }, getMessage("edited"));
  const undoButton = createButton("undo", undoEdit);
  const actions = createElement(
    "div",
    { className: "field-actions" },
    editNote,
    undoButton,
    ...correction.elements,
  );
  const element = createElement("div", { className: "field" }, input.element, actions);
  element.addEventListener("focusin", () => zoomToBox(String(index)));

  function render() {
    const isEdited = index in page.lineEdits;
    element.classList.toggle("edited", isEdited);
    editNote.hidden = undoButton.hidden = !isEdited;
    correction.render();
  }

  render();
  return { element, render };
}
