// The preview image and its boxes.

import { getMessage } from "./config.js";
import { createElement, getElement } from "./dom.js";

// Fractions of the image width.
const MIN_ZOOM_MARGIN = 0.02;
const MIN_ZOOM_WIDTH = 0.25;
const ZOOM_VERTICAL_MARGIN_PIXELS = 20;

const svg = getElement("preview");
let currentPreview;

export const buildJpegUrl = (base64) => `data:image/jpeg;base64,${base64}`;

function createSvgElement(tag, attributes) {
  const element = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Show the image of `page`, if it has one. A click on a box focuses its editor. */
export function renderPreview(page) {
  currentPreview = page?.image && page.preview;
  getElement("figure").hidden = !currentPreview;
  if (!currentPreview) return;
  const { width, height, boxes, line_boxes: lineBoxes } = currentPreview;
  svg.ariaLabel = page.fileName;
  svg.replaceChildren(createSvgElement("image", { href: page.image, width, height }));
  for (const [key, box] of Object.entries(page.record.is_license ? boxes : lineBoxes)) {
    const polygon = createSvgElement("polygon", { points: box.join(" "), "data-key": key });
    polygon.onclick = () => getElement(`field-${key}`).focus();
    svg.append(polygon);
  }
  refreshBoxes(page);
  zoomToBox(null);
}

/** Color each box by the review flag of its field. */
export function refreshBoxes({ record }) {
  for (const { classList, dataset } of svg.querySelectorAll("polygon")) {
    const field = record?.fields[dataset.key];
    classList.toggle("needs-review", field?.review === true);
    classList.toggle("accepted", field?.review === false);
  }
}

/** Return the crop of the flagged field `key` if `page` has no image, and otherwise null. */
export function createCropImage(page, key) {
  const crop = !page.image && page.preview?.crops[key];
  return crop ? createElement("img", { src: buildJpegUrl(crop), alt: getMessage("crop") }) : null;
}

/** Zoom to the box of the field or line `key`, or to the whole page if `key` is null. */
export function zoomToBox(key) {
  if (!currentPreview) return;
  const { width, height, boxes, line_boxes: lineBoxes } = currentPreview;
  for (const polygon of svg.querySelectorAll("polygon"))
    polygon.classList.toggle("selected", polygon.dataset.key === key);
  const box = boxes[key] ?? lineBoxes[key];
  if (!box) return svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const [xs, ys] = [0, 1].map((axis) => box.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [boxWidth, boxHeight] = [Math.max(...xs) - left, Math.max(...ys) - top];
  const xMargin = Math.max(MIN_ZOOM_MARGIN * width, (MIN_ZOOM_WIDTH * width - boxWidth) / 2);
  const yMargin = ZOOM_VERTICAL_MARGIN_PIXELS;
  svg.setAttribute(
    "viewBox",
    [left - xMargin, top - yMargin, boxWidth + 2 * xMargin, boxHeight + 2 * yMargin].join(" "),
  );
}
