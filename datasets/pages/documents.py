"""Forms and letters that are not licenses, so that the detector generalizes to other documents."""

from collections.abc import Mapping
from random import Random

import cv2
import numpy as np

from datasets.pages.license_page import LONG_SIDE_PIXELS, SHORT_SIDE_PIXELS, GeneratedPage
from datasets.rendering.canvas import TextLayer, TextStyle, composite_mask
from datasets.rendering.fonts import FontCollection
from datasets.text import entities, vocabulary
from datasets.text.corpus import Corpus

# The text area, as fractions of the page's width and height.
BODY_LEFT, BODY_WIDTH, BODY_TOP, BODY_BOTTOM = 0.1, 0.8, 0.15, 0.82
# The remaining blocks are table rows.
PARAGRAPH_PROBABILITY = 0.5
CELL_BORDER_PROBABILITY = 0.7
MAX_PARAGRAPH_LINES = 4
TABLE_ROW_HEIGHT_EMS = 2.2
PAPER_LEVEL, TEXT_COLOR = 252, (20, 20, 25)


def _draw_paragraph(rng: Random, layer: TextLayer, style: TextStyle, y: float) -> float:
    """Draw a paragraph at `y` and return the height that it takes."""
    text = "".join(
        rng.choice(vocabulary.FORM_WORDS) + rng.choice(("", "", "", "，", "。"))
        for _ in range(rng.randint(4, 60))
    )
    lines = layer.wrap_text(style, text, BODY_WIDTH)[:MAX_PARAGRAPH_LINES]
    leading = rng.uniform(1.15, 1.8)
    layer.draw_lines(style, lines, BODY_LEFT, y, leading)
    return (len(lines) * leading + 1) * style.size


def _draw_table_row(
    rng: Random, corpus: Corpus, layer: TextLayer, style: TextStyle, y: float
) -> float:
    """Draw a table row at `y` and return the height that it takes."""
    cell_count, has_borders = rng.randint(2, 4), rng.random() < CELL_BORDER_PROBABILITY
    row_height, max_text_width = TABLE_ROW_HEIGHT_EMS * style.size, 0.7 / cell_count - 0.03
    for index in range(cell_count):
        x = BODY_LEFT + BODY_WIDTH * index / cell_count
        candidates = (
            rng.choice(vocabulary.FORM_LABELS),
            entities.generate_digits(rng, 11),
            entities.generate_person_name(rng, corpus),
            rng.choice(vocabulary.LATIN_WORDS),
        )
        text = layer.wrap_text(style, rng.choice(candidates), max_text_width)[0]
        padding = rng.uniform(0.005, 0.02)
        layer.draw_text(style, text, x + padding, y)
        if has_borders:
            left, right = (round(edge * layer.width) for edge in (x, x + BODY_WIDTH / cell_count))
            top, bottom = (round((y + sign * row_height / 2) * layer.height) for sign in (-1, 1))
            cv2.rectangle(layer.mask, (left, top), (right, bottom), 255)
    return row_height


def _print_layer(layer: TextLayer) -> GeneratedPage:
    image = np.full((layer.height, layer.width, 3), PAPER_LEVEL, np.uint8)
    composite_mask(image, layer.mask, TEXT_COLOR)
    return GeneratedPage(image, layer.boxes, {}, "document")


def render_document(rng: Random, fonts: FontCollection, corpus: Corpus) -> GeneratedPage:
    """Return a flat page with a heading, paragraphs and table rows, and no fields."""
    width, height = rng.sample((LONG_SIDE_PIXELS, SHORT_SIDE_PIXELS), 2)
    layer = TextLayer(rng, width, height)
    style = TextStyle(
        fonts.sample_style(rng), size=rng.uniform(17, 36) / height, weight=rng.uniform(-0.3, 0.3)
    )
    heading = "".join(rng.choices(vocabulary.FORM_LABELS, k=2))
    heading += rng.choice(("登记表", "通知", "申请书"))
    heading_style = TextStyle(fonts.sample_style(rng, "hei"), size=style.size * rng.uniform(1.2, 2))
    layer.draw_text(heading_style, heading, x=0.3, y=0.08)
    y = BODY_TOP
    while y < BODY_BOTTOM:
        if rng.random() < PARAGRAPH_PROBABILITY:
            y += _draw_paragraph(rng, layer, style, y)
        else:
            y += _draw_table_row(rng, corpus, layer, style, y)
    return _print_layer(layer)


def render_labeled_form(
    fonts: FontCollection, title: str, rows: Mapping[str, str], seed: int = 0
) -> GeneratedPage:
    """Return a landscape form, such as a permit, with `title` above the label and value `rows`."""
    rng = Random(seed)
    layer = TextLayer(rng, LONG_SIDE_PIXELS, SHORT_SIDE_PIXELS)
    style = TextStyle(fonts.sample_style(rng, "song"), size=0.028)
    title_style = style.with_size(0.07)
    layer.draw_text(title_style, title, 0.5 - len(title) * layer.get_em_width(title_style) / 2, 0.2)
    layer.draw_lines(style, list(rows), x=BODY_LEFT, y=0.32, leading=TABLE_ROW_HEIGHT_EMS)
    layer.draw_lines(style, list(rows.values()), x=0.28, y=0.32, leading=TABLE_ROW_HEIGHT_EMS)
    return _print_layer(layer)
