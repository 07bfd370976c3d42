"""A seal's arc of text after polar unwrapping: narrow, worn, and crossed by other print."""

from random import Random

import numpy as np

from datasets.augment.degradation import adjust_stroke_weight, sample_smooth_noise
from datasets.rendering import overlays
from datasets.rendering.fonts import FontStyle
from datasets.scenes.lines import geometry
from datasets.scenes.lines.capture import PRINT_QUALITY, photograph_line
from datasets.scenes.resources import SceneResources
from ocr_core.samples import Array, LineSample

PAPER_LEVEL = 240
# The seal's ring, along the top edge.
RING_PROBABILITY = 0.5
_OVERPRINTED_TEXTS = ("登记机关", "关", "2019", "年", "月", "日", "08")


def _render_overprint(rng: Random, style: FontStyle, height: int, width: int) -> Array:
    mask = np.zeros((height, width), np.uint8)
    for _ in range(rng.randrange(4)):
        text_mask = style.render_text(rng.choice(_OVERPRINTED_TEXTS))[0]
        x, y = rng.uniform(0, width), rng.uniform(0, height)
        overlays.paste_centered(mask, text_mask, x, y, rng.uniform(0.5, 1), rng.uniform(0, 360))
    return mask


def _composite_seal(rng: Random, style: FontStyle, mask: Array) -> Array:
    height, width = mask.shape
    alpha = mask.astype(np.float32) / 255
    if rng.random() < RING_PROBABILITY:
        alpha[: rng.randint(1, 4)] = 1
    for feature_size in (rng.uniform(1.5, 4), rng.uniform(20, 120)):
        fading = sample_smooth_noise(rng, height, width, feature_size) * rng.uniform(0, 0.3)
        alpha *= np.clip(0.9 + fading, 0.15, 1)
    overprint = _render_overprint(rng, style, height, width).astype(np.float32) / 255
    alpha += (rng.uniform(-0.2, 0.9) - alpha) * overprint
    image = PAPER_LEVEL - alpha * rng.uniform(60, 200)
    return image + sample_smooth_noise(rng, height, width, feature_size=5) * rng.uniform(0, 10)


def render_seal_line(
    rng: Random, resources: SceneResources, height: int, max_width: int
) -> LineSample:
    """Return the unwrapped name of a round seal."""
    stretch = rng.uniform(0.5, 1.0)
    layout = geometry.LineLayout(height, max_width, geometry.sample_fill_ratio(rng, 0.55), stretch)
    style = resources.fonts.sample_style(rng, rng.choice(("song", "song", "bold song", "script")))
    style.tracking = rng.uniform(0, 0.45)
    text = resources.text.filter_text(resources.text.sample_seal_text(rng))
    mask, centers = style.render_text(text, max_width_ems=layout.max_width_ems)
    mask = adjust_stroke_weight(mask, rng.uniform(-0.3, 1))
    mask, centers = geometry.warp_into_box(rng, mask, centers, layout.fill_ratio, geometry.ELASTIC)
    canvas = _composite_seal(rng, style, mask)
    return photograph_line(rng, canvas, text, centers, layout, PRINT_QUALITY)
