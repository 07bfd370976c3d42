// Display text for typed values.

import { getLanguage, getMessage } from "./config.js";

const MAX_FRACTION_DIGITS = 8;

/** Return the typed value of `field` as text, or null if it has none or equals its text. */
export function formatValue({ value, text }) {
  if (!value || value === text) return null;
  if (typeof value === "string") return value;
  if ("amount" in value) {
    // A string argument keeps the digits that a Number would round.
    const format = new Intl.NumberFormat(getLanguage(), {
      maximumFractionDigits: MAX_FRACTION_DIGITS,
    });
    return `${format.format(value.amount)} ${value.currency}`;
  }
  const end = value.indefinite ? getMessage("indefinite") : value.end;
  return value.start ? `${value.start} ${getMessage("term_separator")} ${end}` : end;
}
