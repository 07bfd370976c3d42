"""Crops of screenshots, receipts and notebook pages."""

from random import Random

import cv2
import numpy as np

from ctpn_tf.inputs import DetectionSample
from datasets.rendering import overlays
from datasets.rendering.fonts import FontCollection
from datasets.scenes.pages.backdrops import sample_log_uniform
from datasets.scenes.pages.painting import (
    fill_image,
    paint_mask,
    sample_color,
    sample_contrasting_color,
)
from datasets.scenes.pages.text_masks import TextMaskSampler
from datasets.scenes.photos import build_line_polygon
from ocr_core.geometry import transform_points
from ocr_core.samples import Array, build_rectangle

MIN_EM_PIXELS, MIN_HANDWRITING_EM_PIXELS, MAX_EM_PIXELS = 8, 13, 52
MAX_LINE_WIDTH_PIXELS = 900
# A darker background gets light text.
MIN_LIGHT_BACKGROUND_LEVEL = 110
DARK_TEXT_COLOR, LIGHT_TEXT_COLOR = np.array([25, 25, 30]), np.array([240, 240, 240])
# A ruled notebook has a rule under every row, and other ruled sheets under some.
RULED_PROBABILITY, ROW_RULE_PROBABILITY = 0.6, 0.35
THICK_RULE_PROBABILITY, MIN_THICK_RULE_EM_PIXELS = 0.5, 25
TABLE_ROW_PROBABILITIES = {"screenshot": 0.3, "receipt": 0.7, "notebook": 0.3}
# Before each line of a row.
ROW_END_PROBABILITY = 0.15
# Screenshots.
COLORED_BACKGROUND_PROBABILITY, COLORED_ROW_PROBABILITY, ICON_PROBABILITY = 0.5, 0.2, 0.12
# Receipts.
DOT_MATRIX_PROBABILITY, MIN_DOT_MATRIX_EM_PIXELS = 0.4, 14
STAMP_PROBABILITY, STAMP_SIDE_PIXELS = 0.5, 160
STAMP_TEXT, STAMP_COLOR = "发票专用章全国统一监制", np.array([220, 50, 60])
# Of a notebook's lines.
HANDWRITING_PROBABILITY = 0.93
# Receipts and notebooks.
PERSPECTIVE_PROBABILITY = 0.8
# Polygons are clipped to this distance from the sheet's edges.
CLIP_MARGIN_PIXELS = 2


class _Sheet:
    """A sheet with one random style, and the polygons of the lines drawn on it."""

    def __init__(
        self, rng: Random, text_masks: TextMaskSampler, shape: tuple[int, int], kind: str
    ) -> None:
        self._rng, self._text_masks, self._kind = rng, text_masks, kind
        self._height, self._width = shape
        if kind == "screenshot" and rng.random() < COLORED_BACKGROUND_PROBABILITY:
            self._background = sample_color(rng)
        else:
            level = rng.uniform(190, 250)
            self._background = np.array([level + rng.uniform(-14, 5) for _ in range(3)])
        self.image = fill_image(shape, self._background)
        self.polygons: list[Array] = []
        min_em_pixels = MIN_HANDWRITING_EM_PIXELS if kind == "notebook" else MIN_EM_PIXELS
        self._em_pixels = sample_log_uniform(rng, min_em_pixels, MAX_EM_PIXELS)
        first_color, second_color = (
            sample_contrasting_color(rng, self._background) for _ in range(2)
        )
        is_light = self._background.mean() > MIN_LIGHT_BACKGROUND_LEVEL
        plain_color = DARK_TEXT_COLOR if is_light else LIGHT_TEXT_COLOR
        self._text_colors = first_color, rng.choice((second_color, plain_color))
        self._is_ruled = rng.random() < RULED_PROBABILITY
        rule_color = self._background + (first_color - self._background) * rng.uniform(0.2, 1)
        self._rule_color = rule_color.tolist()

    def draw_rows(self) -> None:
        """Fill the sheet with rows of text."""
        rng, em_pixels = self._rng, self._em_pixels
        leading, indent = rng.uniform(1.15, 2.1), rng.uniform(-60, 120)
        y = rng.uniform(-em_pixels, 3 * em_pixels)
        while y < self._height:
            line_height = em_pixels
            if self._kind != "notebook":
                line_height *= rng.choice((1, 1, 1, 1, rng.uniform(0.8, 1.9)))
            x, pitch = indent + rng.choice((0, 0, rng.uniform(0, 200))), line_height * leading
            self._draw_row(x, y, line_height, pitch)
            y += pitch * rng.choice((1, 1, 1, 1, 1, 2))

    def _draw_row_background(self, y: float, line_height: float, pitch: float) -> Array | None:
        """Draw a row's band and rule, if it has them, and return the band's color."""
        rng, band_color, spacing = self._rng, None, pitch - line_height
        if self._kind == "screenshot" and rng.random() < COLORED_ROW_PROBABILITY:
            band_color = sample_color(rng)
            top, bottom = round(y - spacing / 2), round(y + line_height + spacing / 2)
            corners = (0, top), (self._width, bottom)
            cv2.rectangle(self.image, *corners, band_color.tolist(), cv2.FILLED)
        if self._is_ruled and (self._kind == "notebook" or rng.random() < ROW_RULE_PROBABILITY):
            row = round(y + line_height + spacing * rng.uniform(0.1, 0.5))
            is_thick = (
                self._em_pixels > MIN_THICK_RULE_EM_PIXELS and rng.random() < THICK_RULE_PROBABILITY
            )
            cv2.line(self.image, (0, row), (self._width, row), self._rule_color, 1 + is_thick)
        return band_color

    def _draw_row(self, x: float, y: float, line_height: float, pitch: float) -> None:
        rng = self._rng
        band_color = self._draw_row_background(y, line_height, pitch)
        is_table_row = rng.random() < TABLE_ROW_PROBABILITIES[self._kind]
        while x < self._width and rng.random() > ROW_END_PROBABILITY:
            if self._kind == "screenshot" and rng.random() < ICON_PROBABILITY:
                radius, color = round(line_height / 2), sample_color(rng).tolist()
                center = round(x + radius), round(y + radius)
                cv2.circle(self.image, center, radius, color, rng.choice((cv2.FILLED, 2)))
                x += line_height * 1.5
            max_width = (
                self._em_pixels * rng.uniform(1.5, 10) if is_table_row else MAX_LINE_WIDTH_PIXELS
            )
            x += self._draw_line(round(x), y, line_height, max_width, band_color)
            gap = line_height * rng.uniform(1.3, 5)
            if self._is_ruled and is_table_row and self._kind != "notebook":
                column = round(x + gap / 2)
                endpoints = (column, round(y - pitch / 3)), (column, round(y + pitch))
                cv2.line(self.image, *endpoints, self._rule_color)
            x += gap

    def _draw_line(
        self, left: int, y: float, line_height: float, max_width: float, band_color: Array | None
    ) -> int:
        """Draw one line, record its polygon, and return its width."""
        rng = self._rng
        is_handwritten = self._kind == "notebook" and rng.random() < HANDWRITING_PROBABILITY
        mask = self._text_masks.sample_mask(
            rng,
            "handwriting" if is_handwritten else "print",
            line_height * rng.uniform(0.88, 1.05),
            max_width,
        )
        if (
            self._kind == "receipt"
            and self._em_pixels > MIN_DOT_MATRIX_EM_PIXELS
            and rng.random() < DOT_MATRIX_PROBABILITY
        ):
            mask[:: rng.randint(2, 3)] //= 3
        jitter_ems = 0.02 if self._kind == "screenshot" else 0.09
        top = round(y + rng.gauss(0, jitter_ems) * self._em_pixels)
        if band_color is None:
            color = rng.choice(self._text_colors)
        else:
            color = sample_contrasting_color(rng, band_color)
        paint_mask(self.image, mask, color, left, top)
        height, width = mask.shape
        self.polygons.append(build_line_polygon(left, top, left + width, top + height))
        return int(width)

    def draw_stamp(self, fonts: FontCollection) -> None:
        """Draw a red elliptical stamp, whose text gets no polygon."""
        rng = self._rng
        mask = overlays.render_seal(rng, fonts.sample_style(rng), STAMP_TEXT, STAMP_SIDE_PIXELS)
        x_scale, y_scale = self._em_pixels / 13, self._em_pixels / rng.uniform(13, 19)
        mask = cv2.resize(mask, None, fx=x_scale, fy=y_scale)
        mask = cv2.convertScaleAbs(mask, alpha=rng.uniform(0.3, 0.8))
        left, top = rng.randint(0, self._width) - 50, rng.randint(0, self._height) - 50
        paint_mask(self.image, mask, STAMP_COLOR, left, top)

    def apply_perspective(self) -> None:
        """Warp the image and the polygons, as in a hand-held photograph."""
        rng, size = self._rng, (self._width, self._height)
        corners = build_rectangle(0, 0, *size)
        target = corners @ cv2.getRotationMatrix2D((0, 0), rng.gauss(0, 3), 1)[:, :2].T
        target += [[rng.gauss(0, 12), rng.gauss(0, 12)] for _ in range(4)]
        matrix = cv2.getPerspectiveTransform(corners, target.astype(np.float32))
        border_color = rng.choice((self._background, sample_color(rng))).tolist()
        self.image = cv2.warpPerspective(self.image, matrix, size, borderValue=border_color)
        polygons = np.reshape(self.polygons, (-1, 4, 2))
        polygons = np.clip(polygons, -CLIP_MARGIN_PIXELS, np.add(size, CLIP_MARGIN_PIXELS))
        self.polygons = list(transform_points(polygons, matrix))


def render_sheet(
    rng: Random,
    fonts: FontCollection,
    text_masks: TextMaskSampler,
    shape: tuple[int, int],
    kind: str,
) -> DetectionSample:
    """Return a `screenshot`, `receipt` or `notebook` of `shape`. Polygons may lie outside it."""
    sheet = _Sheet(rng, text_masks, shape, kind)
    sheet.draw_rows()
    if kind == "receipt" and rng.random() < STAMP_PROBABILITY:
        sheet.draw_stamp(fonts)
    if kind != "screenshot" and rng.random() < PERSPECTIVE_PROBABILITY:
        sheet.apply_perspective()
    return DetectionSample(sheet.image, sheet.polygons, [])
