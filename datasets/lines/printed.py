"""Generated lines of printed text, cropped as the detector would crop them."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import (
    add_phone_artifacts,
    adjust_stroke_weight,
    degrade_image,
    sample_smooth_noise,
)
from datasets.lines.backgrounds import BackgroundGenerator
from datasets.lines.issue_dates import render_issue_date
from datasets.lines.labels import build_line_sample
from datasets.rendering import overlays
from datasets.rendering.fonts import EM_PIXELS, LINE_HEIGHT_EMS, FontCollection, FontStyle
from datasets.text.corpus import Corpus
from datasets.text.sampler import TextSampler, generate_domain_name
from ocr_core.samples import Array, LineSample

# Layout.
STRONG_STRETCH_PROBABILITY = 0.1
# Refinement reads crops that extend well beyond the text.
WIDE_MARGIN_PROBABILITY = 0.08
TIGHT_CROP_PROBABILITY = 0.7
WIDE_TRACKING_PROBABILITY, WIDE_CODE_OR_PERSON_TRACKING_PROBABILITY = 0.04, 0.2
ADJACENT_ROW_PROBABILITY, ADJACENT_SCOPE_ROW_PROBABILITY = 0.15, 0.5
LEFT_LABEL_PROBABILITY, RIGHT_LABEL_PROBABILITY = 0.15, 0.04
WATERMARK_PROBABILITY, DOMAIN_WATERMARK_PROBABILITY = 0.07, 0.5
# Titles and labels with more characters than this are condensed.
MAX_UNCONDENSED_LENGTH = 4
# The margin limit when the margins leave no width for a character.
MAX_NARROW_MARGIN_EMS = 0.2
MIN_CANVAS_WIDTH_PIXELS, MIN_LINE_WIDTH_PIXELS = 12, 8

# Degradation. An effect with a minimum size would make smaller text illegible.
BOLD_PROBABILITY = 0.07
ALIASING_PROBABILITY, MIN_ALIASING_EM_PIXELS = 0.12, 15
SATURATION_PROBABILITY = 0.3
DROPOUT_PROBABILITY, MIN_DROPOUT_EM_PIXELS = 0.2, 14
FADING_PROBABILITY = 0.15
STRONG_BLUR_PROBABILITY, MIN_STRONG_BLUR_EM_PIXELS = 0.2, 11
BINARIZATION_PROBABILITY, MIN_BINARIZATION_EM_PIXELS = 0.03, 16
INVERSION_PROBABILITY, TITLE_INVERSION_PROBABILITY = 0.015, 0.25
# A fainter mask is not amplified to full opacity.
MIN_PEAK_ALPHA = 60
# Above this reduction, resizing uses area interpolation to avoid aliasing.
MAX_LINEAR_REDUCTION = 1.3


class LineGenerator:
    """Generates line images with their labels.

    Args:
        fonts: The fonts to sample from.
        corpus: The text to sample from.
        charset: The characters that labels may contain.
        height: The image height in pixels.
        background_patches: Optional one-channel patches of real blank paper.
    """

    def __init__(
        self,
        fonts: FontCollection,
        corpus: Corpus,
        charset: str,
        height: int,
        background_patches: Sequence[Array] = (),
    ) -> None:
        self.fonts, self.corpus, self.height = fonts, corpus, height
        self._text_sampler = TextSampler(corpus, charset, fonts)
        self._generate_background = BackgroundGenerator(fonts, background_patches)

    def __call__(self, rng: Random, max_width: int) -> LineSample:
        """Return a line at most `max_width` pixels wide, with the x of each character."""
        # The character size as a fraction of the box height.
        fill_ratio = rng.triangular(0.52, 1.0, 0.74)
        stretch = rng.triangular(0.82, 1.22, 1.0)
        if rng.random() < STRONG_STRETCH_PROBABILITY:
            stretch = rng.uniform(0.68, 1.55)
        margins_ems = [rng.triangular(-0.06, 0.7, 0.15) for _ in range(2)]
        if rng.random() < WIDE_MARGIN_PROBABILITY:
            margins_ems[rng.randrange(2)] = rng.uniform(0.5, 3)
        capacity = max(1, int(max_width / (self.height * fill_ratio)))
        category, text = self._text_sampler.sample_line(rng, capacity)
        style = self._sample_style(rng, category)
        has_watermark = (
            category not in ("title", "issued", "latin") and rng.random() < WATERMARK_PROBABILITY
        )
        if has_watermark:
            # The detector extends a box along a horizontal watermark, past the end of the text.
            free_ems = max_width / (self.height * fill_ratio * stretch) - len(text) - 1
            margins_ems[1] = max(margins_ems[1], min(rng.uniform(-2, 6), free_ems))
        if category == "issued":
            fill_ratio *= rng.uniform(0.7, 1)
        if category in ("title", "label") and len(text) > MAX_UNCONDENSED_LENGTH:
            stretch *= rng.uniform(0.7, 1)
        scale = self.height * fill_ratio / EM_PIXELS * stretch
        box_height = round(EM_PIXELS / fill_ratio)
        if (max_width_ems := max_width / scale / EM_PIXELS - sum(margins_ems)) < 1:
            margins_ems = [min(margin, MAX_NARROW_MARGIN_EMS) for margin in margins_ems]
        if category == "issued":
            canvas, text, centers = render_issue_date(
                rng, self.fonts, style, text, box_height, max_width_ems
            )
        else:
            mask, centers = style.render_text(
                text or " " * rng.randint(1, 6), max_width_ems=max_width_ems
            )
            text = text[: len(centers)]
            canvas, left = self._compose_box(rng, mask, style, category, box_height, margins_ems)
            centers = centers + left
            if has_watermark:
                self._add_watermark(rng, canvas)
        width = min(max_width, max(MIN_LINE_WIDTH_PIXELS, round(canvas.shape[1] * scale)))
        image = self._simulate_capture(rng, canvas, fill_ratio, width, category)
        return build_line_sample(image, text, centers * (width / canvas.shape[1]))

    def _sample_style(self, rng: Random, category: str) -> FontStyle:
        if category == "title":
            style = self.fonts.sample_style(rng, rng.choice(("hei", "hei", "bold song")))
            return replace(style, tracking=rng.uniform(0, 0.7))
        if category == "label":
            tracking = rng.choice((rng.uniform(0, 0.4), rng.uniform(0.2, 1.2), rng.uniform(0, 5)))
            style = self.fonts.sample_style(rng, rng.choice(("hei", "hei", None)))
            return replace(style, tracking=tracking)
        style, probability = self.fonts.sample_style(rng), WIDE_TRACKING_PROBABILITY
        if category in ("code", "person"):
            probability = WIDE_CODE_OR_PERSON_TRACKING_PROBABILITY
        if rng.random() < probability:
            style.tracking = rng.uniform(0.05, 0.5)
        return style

    def _compose_box(
        self,
        rng: Random,
        mask: Array,
        style: FontStyle,
        category: str,
        height: int,
        margins_ems: list[float],
    ) -> tuple[Array, int]:
        """Return a canvas with `mask` and fragments of adjacent text, and the x of `mask`."""
        columns = np.flatnonzero(mask.max(0))
        start, end = 0, mask.shape[1]
        if len(columns) and rng.random() < TIGHT_CROP_PROBABILITY:
            start, end = int(columns[0]), int(columns[-1]) + 1
        left = round(margins_ems[0] * EM_PIXELS) - start
        width = max(MIN_CANVAS_WIDTH_PIXELS, left + end + round(margins_ems[1] * EM_PIXELS))
        canvas = np.zeros((height, width), np.uint8)
        y_offset = rng.gauss(0, 0.3) * ((height - EM_PIXELS) / 2 + 2)
        top = (height - LINE_HEIGHT_EMS * EM_PIXELS) / 2 + y_offset
        overlays.paste_mask(canvas, mask, left, top)

        is_scope = category == "scope"
        probability = ADJACENT_SCOPE_ROW_PROBABILITY if is_scope else ADJACENT_ROW_PROBABILITY
        for direction in (-1, 1):
            if rng.random() < probability:
                _, row_text = self._text_sampler.sample_line(rng, capacity=30)
                row_mask = style.render_text(row_text, max_width_ems=width / EM_PIXELS + 1)[0]
                x = left + rng.choice((0, rng.uniform(-EM_PIXELS, 0)))
                y = top + direction * EM_PIXELS * rng.uniform(1.03, 1.5)
                overlays.paste_mask(canvas, row_mask, x, y)
        if rng.random() < LEFT_LABEL_PROBABILITY:
            glyph = style.render_glyph(rng.choice("称型人所围本期限码号"), EM_PIXELS)
            glyph_right = min(left + start - 4, rng.uniform(2, 14))
            overlays.paste_mask(canvas, glyph, glyph_right - EM_PIXELS, top + rng.gauss(0, 4))
        if rng.random() < RIGHT_LABEL_PROBABILITY:
            glyph = style.render_glyph(rng.choice("住营成注("), EM_PIXELS)
            glyph_left = max(left + end + 4, width - rng.uniform(2, 12))
            overlays.paste_mask(canvas, glyph, glyph_left, top)
        return canvas, left

    def _add_watermark(self, rng: Random, canvas: Array) -> None:
        """Add a website's name or domain along the row, fainter and larger than the text."""
        if rng.random() < DOMAIN_WATERMARK_PROBABILITY:
            text, scale = generate_domain_name(rng), rng.uniform(1.1, 2.2)
        else:
            text, scale = self.corpus.brands.sample_text(rng, 5) + "网", rng.uniform(1.35, 2.8)
        mask = self.fonts.sample_style(rng, rng.choice(("hei", "hei", None))).render_text(text)[0]
        mask = cv2.resize(adjust_stroke_weight(mask, rng.random()), None, fx=scale, fy=scale)
        x = canvas.shape[1] - mask.shape[1] * rng.uniform(0.4, 1.3)
        y = (len(canvas) - len(mask)) / 2 + rng.gauss(0, 0.35 * EM_PIXELS)
        opacity = rng.uniform(0.06, 0.4)
        overlays.paste_mask(canvas, cv2.convertScaleAbs(mask, alpha=opacity), x, y)

    def _simulate_capture(
        self, rng: Random, canvas: Array, fill_ratio: float, width: int, category: str
    ) -> Array:
        """Composite and degrade `canvas` at a random resolution, then resize it to the output."""
        em_pixels = rng.choice(
            (rng.uniform(7.5, 13), rng.uniform(10, 18), rng.uniform(14, 24), rng.uniform(18, 34))
        )
        if category in ("any_characters", "common_characters"):
            # Without linguistic context, very small characters cannot be identified.
            em_pixels = max(em_pixels, rng.uniform(11, 22))
        is_title = category == "title"
        alpha = _simulate_printing(rng, canvas, em_pixels, round(em_pixels / fill_ratio), is_title)
        size = alpha.shape[1], len(alpha)

        contrast = rng.triangular(0.2, 1.0, 0.8)
        background = self._generate_background(rng, size, em_pixels, contrast, category)
        reflectance = (1 - alpha * contrast) * background
        brightness = rng.uniform(90, 265)
        has_strong_blur = (
            em_pixels > MIN_STRONG_BLUR_EM_PIXELS and rng.random() < STRONG_BLUR_PROBABILITY
        )
        max_blur = em_pixels / (10 if has_strong_blur else 17)
        max_noise = brightness * contrast * em_pixels / 330
        image = add_phone_artifacts(rng, reflectance * brightness, em_pixels, brightness * contrast)
        image = degrade_image(rng, image, max_blur, max_noise)
        if em_pixels > MIN_BINARIZATION_EM_PIXELS and rng.random() < BINARIZATION_PROBABILITY:
            threshold = (int(image.min()) + 1.8 * float(np.median(image))) / 2.8
            image = np.where(image > threshold, 240, 30).astype(np.uint8)
        if rng.random() < (TITLE_INVERSION_PROBABILITY if is_title else INVERSION_PROBABILITY):
            image = 255 - image
        is_reduced = len(image) > MAX_LINEAR_REDUCTION * self.height
        interpolation = cv2.INTER_AREA if is_reduced else cv2.INTER_LINEAR
        return cv2.resize(image, (width, self.height), interpolation=interpolation)


def _simulate_printing(
    rng: Random, canvas: Array, em_pixels: float, height: int, is_title: bool
) -> Array:
    """Return `canvas` as alpha values from 0 to 1, `height` pixels high, with printing defects."""
    is_bold = is_title or rng.random() < BOLD_PROBABILITY
    stroke_weight = rng.uniform(0, 1) if is_bold else rng.triangular(-0.75, 0.6, -0.15)
    canvas = adjust_stroke_weight(canvas, stroke_weight)
    width = max(4, round(canvas.shape[1] * height / len(canvas)))
    slope = rng.gauss(0, 0.05) * height / max(width, 2 * height)
    shear = rng.gauss(0, 0.04)
    matrix = np.array(
        [[1, shear, -shear * len(canvas) / 2], [slope, 1, -slope * canvas.shape[1] / 2]]
    )
    canvas = cv2.warpAffine(canvas, matrix, canvas.shape[::-1])
    is_aliased = em_pixels > MIN_ALIASING_EM_PIXELS and rng.random() < ALIASING_PROBABILITY
    interpolation = cv2.INTER_LINEAR if is_aliased else cv2.INTER_AREA
    alpha = cv2.resize(canvas, (width, height), interpolation=interpolation).astype(np.float32)
    alpha *= 1 / max(float(alpha.max()), MIN_PEAK_ALPHA)
    if rng.random() < SATURATION_PROBABILITY:
        gain = rng.uniform(1, 1.9)
        alpha = np.minimum(alpha * gain, 1)
    # Fine dropouts, as from a worn ribbon.
    if em_pixels > MIN_DROPOUT_EM_PIXELS and rng.random() < DROPOUT_PROBABILITY:
        noise = sample_smooth_noise(rng, height, width, feature_size=rng.uniform(1, 2.5))
        amplitude = rng.uniform(0.1, 0.3)
        alpha *= np.clip(0.85 + noise * amplitude, 0.1, 1)
    # Broad fading, as from foil, glare or uneven toner.
    if is_title or rng.random() < FADING_PROBABILITY:
        noise = sample_smooth_noise(rng, height, width, feature_size=em_pixels * rng.uniform(1, 4))
        alpha *= np.clip(0.75 + noise * 0.25, 0.3, 1)
    return alpha
