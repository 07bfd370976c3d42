"""Text layers that record the box of each line drawn, and their compositing onto a page."""

from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import adjust_stroke_weight
from datasets.rendering import overlays
from datasets.rendering.fonts import EM_PIXELS, LINE_HEIGHT_EMS, FontStyle
from ocr_core.geometry import transform_points
from ocr_core.samples import Array, TextBox, build_rectangle

Color = tuple[float, float, float]

# From this size on, glyphs are rendered at `LARGE_EM_PIXELS` to stay sharp.
MIN_LARGE_GLYPH_PIXELS, LARGE_EM_PIXELS = 1.3 * EM_PIXELS, 3 * EM_PIXELS
# Columns whose alpha exceeds this define a line's box.
MIN_BOX_ALPHA = 30
# From this size on, the vertical margin of a box is reduced by `HEADING_MARGIN_FACTOR`.
MIN_HEADING_PIXELS, HEADING_MARGIN_FACTOR = 50, 0.6
MAX_LINE_CHARACTERS = 120


@dataclass
class TextStyle:
    """A font style at a size.

    Attributes:
        font: The faces and the spacing.
        size: The character height, as a fraction of the page height.
        weight: The stroke weight, from -1 (thin) to 1 (bold).
        stretch: The ratio of character width to height.
    """

    font: FontStyle
    size: float
    weight: float = 0.0
    stretch: float = 1.0

    def with_size(self, size: float) -> TextStyle:
        return replace(self, size=size)


class TextLayer:
    """An alpha mask of one color, and the boxes of its lines.

    Positions and widths are fractions of the page's width and height.
    """

    def __init__(self, rng: Random, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.mask = np.zeros((height, width), np.uint8)
        self.boxes: list[TextBox] = []
        # As in annotated pages, the text fills about three quarters of its box's height.
        self._margin_ems = rng.uniform(0.14, 0.2)

    def get_em_width(self, style: TextStyle) -> float:
        """Return the width of a full-width character."""
        return style.size * style.stretch * self.height / self.width

    def draw_text(
        self,
        style: TextStyle,
        text: str,
        x: float,
        y: float,
        key: str = "other",
        width: float | None = None,
    ) -> float:
        """Draw one line, record its box, and return the position of its right end.

        Args:
            style: The style to draw in.
            text: The text of the line.
            x: The position of the left end.
            y: The position of the vertical center.
            key: The field key of the box.
            width: If given, the line is justified or compressed to this width.
        """
        size = style.size * self.height
        em_pixels = EM_PIXELS if size < MIN_LARGE_GLYPH_PIXELS else LARGE_EM_PIXELS
        scale = size / em_pixels * style.stretch
        mask = style.font.render_text(text, em_pixels)[0]
        if width and len(text) > 1:
            gap_ems = (width * self.width / scale - mask.shape[1]) / em_pixels / (len(text) - 1)
            if gap_ems > 0:
                font = replace(style.font, tracking=style.font.tracking + gap_ems)
                mask = font.render_text(text, em_pixels)[0]
            scale = width * self.width / mask.shape[1]
        mask_size = (max(1, round(mask.shape[1] * scale)), round(LINE_HEIGHT_EMS * size))
        mask = adjust_stroke_weight(mask, style.weight)
        mask = cv2.resize(mask, mask_size, interpolation=cv2.INTER_AREA)
        left, top = round(x * self.width), round(y * self.height - len(mask) / 2)
        overlays.paste_mask(self.mask, mask, left, top)
        if len(columns := np.flatnonzero(mask.max(0) > MIN_BOX_ALPHA)):
            center_y, margin = top + len(mask) / 2, size * self._margin_ems
            margin_factor = 1 if size < MIN_HEADING_PIXELS else HEADING_MARGIN_FACTOR
            half_height = size / 2 + margin * margin_factor
            points = build_rectangle(
                left + columns[0] - margin,
                center_y - half_height,
                left + columns[-1] + 1 + margin,
                center_y + half_height,
            )
            self.boxes.append(TextBox(points, text.strip(), key))
        return (left + mask.shape[1]) / self.width

    def wrap_text(self, style: TextStyle, text: str, width: float) -> list[str]:
        """Break `text` into lines of at most `width`, between any two characters."""
        lines, max_width_ems = [], width / self.get_em_width(style)
        while text:
            _, centers = style.font.render_text(
                text[:MAX_LINE_CHARACTERS], max_width_ems=max_width_ems
            )
            lines.append(text[: len(centers)])
            text = text[len(centers) :]
        return [line for line in lines if line.strip()]

    def draw_lines(
        self,
        style: TextStyle,
        lines: list[str],
        x: float,
        y: float,
        leading: float,
        key: str = "other",
    ) -> None:
        """Draw left-aligned `lines` downward from `y`, with centers `leading` ems apart."""
        for index, line in enumerate(lines):
            self.draw_text(style, line, x, y + index * leading * style.size, key)

    def apply_offset(self, dx: float, dy: float, degrees: float) -> None:
        """Translate and rotate the mask and the boxes, as a misaligned printer does."""
        matrix = cv2.getRotationMatrix2D((self.width / 2, self.height / 2), degrees, 1)
        matrix[:, 2] += dx * self.width, dy * self.height
        self.mask = cv2.warpAffine(self.mask, matrix, (self.width, self.height)).astype(np.uint8)
        for box in self.boxes:
            box.points = transform_points(box.points, np.vstack([matrix, [0, 0, 1]]))


def composite_mask(
    image: Array, mask: Array, color: Color, opacity: float = 1.0, is_opaque: bool = False
) -> None:
    """Composite `color` onto an RGB `image` in place, through the alpha `mask`.

    The blend mode is multiply, or normal if `cover` is True.
    """
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return
    bounds = np.s_[top : top + height, left : left + width]
    region, rgb_mask = image[bounds], cv2.merge([mask[bounds]] * 3)
    alpha = np.linspace(0, opacity, 256)[:, None, None]
    transmittance = 1 - alpha * (np.ones(3) if is_opaque else 1 - np.array(color) / 255)
    gains = cv2.LUT(rgb_mask, (transmittance * 255).astype(np.uint8))
    region[:] = cv2.multiply(region, gains, scale=1 / 255)
    if is_opaque:
        region[:] = cv2.add(region, cv2.LUT(rgb_mask, (alpha * np.array(color)).astype(np.uint8)))
