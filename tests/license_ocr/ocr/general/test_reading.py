"""General text through the reader, with the bundled models."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest
from helpers import ROOT
from PIL import Image

from datasets.rendering.canvas import composite_mask
from datasets.rendering.overlays import paste_mask
from datasets.scenes.strokes import StrokeFont, WritingStyle, save_strokes
from license_ocr import Reader
from license_ocr.models import DEFAULT_DETECTOR, DEFAULT_RECOGNIZER

NOTICE = [
    ("停水通知", 200, 40, 56),
    ("本周六上午进行管道维修", 60, 150, 30),
    ("请提前做好准备", 60, 210, 30),
]


@pytest.fixture(scope="module")
def render_rows(fonts):
    """Render each (text, x, y, font size) of `rows` on an image of `shape`."""
    style = replace(fonts.sample_style(Random(0), "hei"), latin_width=0)

    def render(rows, shape=(320, 640), color=(20, 20, 20), background=(245, 245, 245)):
        mask, image = np.zeros(shape, np.uint8), np.full((*shape, 3), background, np.uint8)
        for text, x, y, font_size in rows:
            paste_mask(mask, style.render_text(text, font_size)[0], x, y)
        composite_mask(image, mask, color, is_opaque=True)
        return image

    return render


def read_texts(reader, image):
    return [line.text for line in reader.read(image)[0].lines]


@pytest.mark.parametrize("quarter_turns", range(4))
def test_red_text_is_read_in_any_quarter_turn(reader, render_rows, quarter_turns):
    image = render_rows(NOTICE, color=(245, 0, 0))
    (page,) = reader.read(np.rot90(image, quarter_turns))
    assert (page.rotation, page.text) == (90 * quarter_turns, "\n".join(row[0] for row in NOTICE))
    mask = np.zeros(np.rot90(image, quarter_turns).shape[:2], np.uint8)
    cv2.fillPoly(mask, np.array([line.box for line in page.lines]), 1)
    assert mask[np.rot90(image, quarter_turns)[..., 1] < 100].mean() > 0.95


@pytest.mark.parametrize(("degrees", "is_mirrored"), [(30, False), (90, True)])
def test_skewed_or_mirrored_document_is_read(reader, render_rows, degrees, is_mirrored):
    image = Image.fromarray(render_rows(NOTICE)[:, :: -1 if is_mirrored else 1])
    image = image.rotate(degrees, Image.BICUBIC, expand=True, fillcolor=(245, 245, 245))
    assert read_texts(reader, image) == [row[0] for row in NOTICE]


@pytest.mark.parametrize("quarter_turns", range(4))
def test_light_line_crop_is_read_in_any_quarter_turn(reader, render_rows, quarter_turns):
    image = render_rows([("人民广场", 6, 2, 40)], (52, 172), (255, 255, 255), (20, 60, 170))
    (page,) = reader.read(np.rot90(image, quarter_turns))
    assert (page.rotation, page.text) == (90 * quarter_turns, "人民广场")


def test_very_large_and_very_small_text_are_both_read(reader, render_rows):
    rows = [
        ("出售", 200, 60, 420),
        ("详情请咨询物业服务中心", 300, 800, 12),
        ("营业时间另行通知", 300, 830, 12),
    ]
    assert read_texts(reader, render_rows(rows, (1000, 1400))) == [row[0] for row in rows]


def test_sideways_line_beside_rows_is_read(reader, render_rows):
    image = render_rows(NOTICE, (480, 640))
    image[100:440, 560:630] = np.rot90(render_rows([("物业管理中心", 20, 8, 44)], (70, 340)))
    assert sorted(read_texts(reader, image)) == sorted(
        [*(row[0] for row in NOTICE), "物业管理中心"]
    )


@pytest.mark.parametrize("shape", [(48, 320), (480, 640)])
@pytest.mark.parametrize("kind", ["noise", "fence", "windows"])
def test_image_without_text_has_no_lines(reader, kind, shape):
    y, x = np.indices(shape)
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 200, shape), (0, 0), 2)
    image = {
        "noise": 128 + noise,
        "fence": 200 - 150 * ((x % 17 < 4) & (y % 120 > 8) & (y % 120 < 42)) + noise / 8,
        "windows": 200 - 150 * ((x % 40 < 24) & (y % 60 > 10) & (y % 60 < 38)) + noise / 8,
    }[kind]
    (page,) = reader.read(np.clip(image, 0, 255).astype(np.uint8))
    assert (page.lines, page.rotation) == ([], 0)


def test_general_models_are_loaded_only_for_other_pages(sample, render_rows):
    reader = Reader()
    reader.read(sample)
    assert "general_detector" not in vars(reader.models)
    assert reader.read(render_rows(NOTICE))[0].models == {
        "detector": reader.models.general_detector.config.name,
        "recognizer": reader.models.general_recognizer.config.name,
    }


def test_given_models_also_read_other_pages(render_rows):
    reader = Reader(DEFAULT_DETECTOR, DEFAULT_RECOGNIZER)
    assert reader.read(render_rows(NOTICE))[0].models == {
        "detector": reader.detector.config.name,
        "recognizer": reader.recognizer.config.name,
    }


WHITE_ON_BLUE = {"color": (255, 255, 255), "background": (20, 60, 170)}


@pytest.mark.parametrize("quarter_turns", range(4))
def test_white_on_blue_sign_is_read(reader, render_rows, quarter_turns):
    image = np.full((500, 900, 3), (150, 160, 150), np.uint8)
    image[150:330, 170:730] = render_rows([("人民广场", 60, 24, 110)], (180, 560), **WHITE_ON_BLUE)
    (page,) = reader.read(np.rot90(image, quarter_turns))
    assert (page.rotation, page.text) == (90 * quarter_turns, "人民广场")


def build_column_rows(text, x, top, font_size):
    return [
        (character, x, top + 1.1 * font_size * index, font_size)
        for index, character in enumerate(text)
    ]


def test_vertical_sign_beside_rows_is_read(reader, render_rows):
    rows = [*NOTICE, *build_column_rows("物业管理中心", 540, 60, 56)]
    (page,) = reader.read(render_rows(rows, (480, 640), **WHITE_ON_BLUE))
    assert page.rotation == 0
    assert sorted(page.text.split()) == sorted([*(row[0] for row in NOTICE), "物业管理中心"])


def test_columns_are_upright_and_read_from_the_right(reader, render_rows):
    texts = ["欢迎各位朋友光临", "祝大家新年快乐"]
    rows = [*build_column_rows(texts[0], 300, 40, 48), *build_column_rows(texts[1], 150, 40, 48)]
    (page,) = reader.read(render_rows(rows, (520, 480)))
    assert (page.rotation, page.text.split()) == (0, texts)


def test_english_keeps_its_spaces(reader, render_rows):
    texts = ["The quick brown fox jumps over the lazy dog", "Open daily, from 10 to 18"]
    rows = [(text, 40, 100 + 70 * index, 36) for index, text in enumerate(texts)]
    assert read_texts(reader, render_rows(rows, (400, 900))) == texts


# Each stroke's points, as two digits for x and y in tenths of an em.
STROKES = {
    "今": ["51 33 15", "51 73 95", "44 55", "36 76 59"],
    "天": ["22 82", "15 95", "52 55 37 19", "55 77 99"],
    "下": ["12 92", "52 59", "54 76"],
    "午": ["31 24", "33 83", "16 96", "53 59"],
    "上": ["51 59", "54 84", "19 99"],
    "山": ["51 58", "14 18 98", "94 99"],
}


def test_handwritten_line_is_read(reader, tmp_path):
    strokes = {
        character: (
            np.array([list(point) for point in " ".join(paths).split()], float) / 10,
            [len(path.split()) for path in paths],
        )
        for character, paths in STROKES.items()
    }
    save_strokes(path := tmp_path / "strokes.npz", strokes)
    font, rng, style = StrokeFont(path), Random(0), WritingStyle(1, 0.3, 2)
    mask = np.hstack([font.render_glyph(rng, character, style) for character in STROKES])
    assert read_texts(reader, 255 - np.pad(mask, 200)) == ["".join(STROKES)]


@pytest.mark.parametrize("name", ["sign", "handwriting"])
def test_readme_shows_the_text_that_is_read(reader, name):
    table_cell = "<br>".join(read_texts(reader, ROOT / f"docs/{name}.jpg"))
    assert f"| {table_cell} |" in (ROOT / "README.md").read_text("utf-8")
