// The editor of one field.

import { getMessage } from "./config.js";
import { createCorrectionControls, withdrawCorrection } from "./corrections.js";
import { createDiffNodes } from "./diff.js";
import { copyText, createButton, createElement, setOptionalText, showNotification } from "./dom.js";
import { confirmField, getDraftField, setFieldEdit, setFieldText } from "./edits.js";
import { focusNextFlaggedField } from "./navigation.js";
import { createCropImage, zoomToBox } from "./preview.js";
import { createTextInput } from "./text-input.js";
import { formatValue } from "./values.js";

/** Return the confidence of an untouched field, or else what the user has done to it. */
function describeEdit(original, edit, isFlagged) {
  if (!edit || (isFlagged && !edit.edited))
    return original && `${Math.floor(original.confidence * 100)}%`;
  if (!edit.text) return getMessage("not_printed");
  return getMessage(edit.edited ? "edited" : "reviewed");
}

/** Return the user's operations on the field `key`. `showText` sets the text of its input. */
function createOperations(page, key, showText) {
  const original = page.original.fields[key];

  function changeText(text) {
    if (text === (getDraftField(page, key)?.text ?? "")) return;
    if (text === (original?.text ?? "")) setFieldEdit(page, key, undefined);
    else setFieldText(page, key, text || null);
  }

  return {
    changeText,
    pickText(text) {
      showText(text);
      setFieldText(page, key, text);
    },
    undoEdit() {
      if (!page.fieldEdits[key]) return;
      showText(original?.text);
      setFieldEdit(page, key, undefined);
      withdrawCorrection(page, key);
    },
    async confirmText() {
      if ((await confirmField(page, key)) && page.record.fields[key]?.review) {
        showNotification(getMessage("cannot_confirm"));
      }
    },
    acceptAndAdvance() {
      // Enter never confirms an edit, so that a typing error stays flagged.
      if (original?.review && original.text && !page.fieldEdits[key]) confirmField(page, key);
      focusNextFlaggedField(page, key);
    },
  };
}

/** Return {element, render} for the field `key` of `page`, which need not have been read. */
export function createFieldEditor(page, key) {
  const original = page.original.fields[key];
  const operations = createOperations(page, key, (text) => input.setText(text));
  const input = createTextInput(key, getDraftField(page, key)?.text, {
    onChange: operations.changeText,
    onEnter: operations.acceptAndAdvance,
    onEscape: operations.undoEdit,
  });
  const correction = createCorrectionControls(page, key, () => {
    const field = page.record.fields[key];
    return page.isValidated && field?.edited && !field.review && field.text;
  });
  const editNote = createElement("small", { className: "edit-note" });
  const valueNote = createElement("small", { className: "value" });
  const reasonNote = createElement("small", { className: "review", id: `reason-${key}` });
  const confirmButton = createButton("confirm", operations.confirmText);
  const notPrintedButton = createButton("mark_not_printed", () => operations.pickText(null));
  const undoButton = createButton("undo", operations.undoEdit);
  const alternativeButtons = (original?.alternatives ?? []).map((text) => {
    const properties = {
      className: "alternative",
      value: text,
      onclick: () => operations.pickText(text),
    };
    return createElement("button", properties, ...createDiffNodes(original.text, text));
  });
  const heading = createElement(
    "div",
    { className: "name" },
    createElement("label", { htmlFor: input.textarea.id }, getMessage(key)),
    editNote,
    createButton("copy_value", () => copyText(input.textarea.value), { tabIndex: -1 }),
  );
  const actions = createElement(
    "div",
    { className: "field-actions" },
    ...alternativeButtons,
    confirmButton,
    notPrintedButton,
    undoButton,
    ...correction.elements,
  );
  const element = createElement(
    "div",
    { className: "field" },
    heading,
    createCropImage(page, key),
    input.element,
    valueNote,
    reasonNote,
    actions,
  );
  input.textarea.setAttribute("aria-describedby", reasonNote.id);
  for (const type of ["click", "focusin"]) element.addEventListener(type, () => zoomToBox(key));

  // Elements are updated, not replaced, so that a response interrupts no click or composition.
  function render() {
    const [field, edit] = [page.record.fields[key], page.fieldEdits[key]];
    const [text, isFlagged] = [getDraftField(page, key)?.text, Boolean(field?.review)];
    element.classList.toggle("needs-review", isFlagged);
    element.classList.toggle("edited", Boolean(edit));
    element.ariaBusy = Boolean(edit) && !page.isValidated;
    setOptionalText(editNote, describeEdit(original, edit, isFlagged));
    const value = field && formatValue(field);
    setOptionalText(valueNote, value && `= ${value}`);
    setOptionalText(reasonNote, isFlagged && getMessage(field.reason));
    for (const button of alternativeButtons) button.ariaPressed = button.value === text;
    confirmButton.hidden = !(isFlagged && text);
    notPrintedButton.hidden = !isFlagged;
    undoButton.hidden = !edit;
    correction.render();
  }

  render();
  return { element, render };
}
