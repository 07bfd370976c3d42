"""Lines of documents: running text, English, numbers, forms and stamped invoices."""

import math
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import adjust_stroke_weight, sample_smooth_noise
from datasets.rendering import overlays
from datasets.rendering.fonts import EM_PIXELS, FontStyle
from datasets.scenes.lines import dot_matrix, forms, geometry
from datasets.scenes.lines.capture import PRINT_QUALITY, photograph_line
from datasets.scenes.resources import SceneResources
from datasets.scenes.text import SceneTextSampler, generate_number
from ocr_core.samples import Array, LineSample

PAPER_LEVEL = 240
LATIN_FACE_PROBABILITY = 0.7
# Cumulative probabilities of the lines that are not running text.
FORM_THRESHOLD, RECEIPT_THRESHOLD = 0.3, 0.5
# For the glyphs of an outline font.
DOT_MATRIX_PROBABILITY = 0.2
# A table's rule, across or along the line.
CROSSING_LINE_PROBABILITY = 0.25
SEAL_PROBABILITY = 0.12
# A form's own text under the line.
UNDERPRINT_PROBABILITY = 0.18
INVERSION_PROBABILITY = 0.08
_ENGLISH_WORD_ENDINGS = ("",) * 9 + (",", ".", ":")


def _sample_text(rng: Random, sampler: SceneTextSampler) -> str:
    words = sampler.sample_english_words(rng, 7)
    english = " ".join(word + rng.choice(_ENGLISH_WORD_ENDINGS) for word in words)
    sentence, number = sampler.sample_sentence(rng, rng.randint(1, 12)), generate_number(rng)
    field = f"{sampler.sample_words(rng, 2)}：{number}"
    candidates = (*[sentence] * 3, english, english.capitalize(), number, number, field)
    return sampler.filter_text(rng.choice(candidates))


def _render_underprint(rng: Random, resources: SceneResources, height: int, width: int) -> Array:
    style, sampler = resources.fonts.sample_style(rng), resources.text
    text_mask = style.render_text(sampler.filter_text(sampler.sample_words(rng, 3)))[0]
    y = height / 2 + rng.choice((-1, 1)) * EM_PIXELS * rng.uniform(0.3, 1.1)
    x, scale = rng.uniform(0, width), rng.uniform(0.7, 1.6)
    mask = np.zeros((height, width), np.uint8)
    overlays.paste_centered(mask, text_mask, x, y, scale, rng.choice((0, rng.uniform(0, 360))))
    return mask


def _render_seal_overlay(rng: Random, resources: SceneResources, height: int, width: int) -> Array:
    text = resources.text.filter_text(resources.text.sample_seal_text(rng))
    seal = overlays.render_seal(rng, resources.fonts.sample_style(rng), text)
    scale, mask = rng.uniform(0.5, 1), np.zeros((height, width), np.uint8)
    y = height / 2 + rng.uniform(-0.5, 0.5) * scale * len(seal)
    overlays.paste_centered(mask, seal, rng.uniform(0, width), y, scale, rng.uniform(0, 360))
    return mask


def _composite_paper(rng: Random, resources: SceneResources, mask: Array) -> Array:
    height, width = mask.shape
    contrast = rng.uniform(30, 220)
    fading = sample_smooth_noise(rng, height, width, feature_size=5) * rng.uniform(0, 0.25)
    image = PAPER_LEVEL - mask * np.float32(contrast / 255) * np.clip(0.9 + fading, 0.2, 1)
    if rng.random() < CROSSING_LINE_PROBABILITY:
        transverse_endpoints = [(rng.randrange(width), y) for y in (0, height)]
        longitudinal_endpoints = [(x, rng.randrange(height)) for x in (0, width)]
        endpoints = rng.choice((transverse_endpoints, longitudinal_endpoints))
        cv2.line(image, *endpoints, PAPER_LEVEL - contrast * rng.uniform(0.3, 1), rng.randint(1, 3))
    if rng.random() < UNDERPRINT_PROBABILITY:
        underprint = _render_underprint(rng, resources, height, width)
        image -= underprint * np.float32(contrast * rng.uniform(0.1, 0.6) / 255)
    if rng.random() < SEAL_PROBABILITY:
        seal = _render_seal_overlay(rng, resources, height, width)
        image -= seal * np.float32(contrast * rng.uniform(0.2, 0.9) / 255)
    return 255 - image if rng.random() < INVERSION_PROBABILITY else image


def _sample_text_and_style(rng: Random, resources: SceneResources) -> tuple[str, FontStyle]:
    style = resources.fonts.sample_style(rng, rng.choice(("song", "song", "hei", "script")))
    if (variate := rng.random()) < FORM_THRESHOLD:
        form_style = forms.FormStyle(**vars(style), seed=rng.getrandbits(32))
        return forms.sample_form_text(rng, resources), form_style
    if variate < RECEIPT_THRESHOLD:
        text = resources.text.filter_text(generate_number(rng))
        return text, dot_matrix.sample_dot_matrix_style(rng, style)
    text = _sample_text(rng, resources.text)
    if text.isascii() and rng.random() < LATIN_FACE_PROBABILITY:
        latin_face = rng.choice(resources.latin_faces + resources.fonts.faces)
        style.latin_faces, style.latin_width = [latin_face, *style.han_faces], 0
    return text, style


def render_document_line(
    rng: Random, resources: SceneResources, height: int, max_width: int
) -> LineSample:
    """Return a line of a printed document."""
    stretch = math.exp(rng.gauss(0, 0.15))
    layout = geometry.LineLayout(height, max_width, geometry.sample_fill_ratio(rng, 0.5), stretch)
    text, style = _sample_text_and_style(rng, resources)
    mask, centers = style.render_text(text, max_width_ems=layout.max_width_ems)
    if rng.random() < DOT_MATRIX_PROBABILITY:
        mask = dot_matrix.convert_to_dot_matrix(rng, mask)
    mask = adjust_stroke_weight(mask, rng.uniform(-0.4, 0.5))
    mask, centers = geometry.warp_into_box(rng, mask, centers, layout.fill_ratio, geometry.STRAIGHT)
    canvas = _composite_paper(rng, resources, mask)
    return photograph_line(rng, canvas, text, centers, layout, PRINT_QUALITY)
