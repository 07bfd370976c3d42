"""Tiny assets and photographs for the scene generators."""

import cv2
import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from datasets.scenes import asset_names
from datasets.scenes.strokes import save_strokes

# Per word: its tight box in each photograph.
PHOTO_WORDS = {"OPEN": (40, 60, 120, 90), "24h": (135, 62, 190, 90), "Exit": (60, 160, 130, 190)}
PHOTO_LEVEL = 200


def write_font(path, characters, blank_characters=""):
    """Write a font that draws `characters` as boxes, and maps `blank_characters` to no outline."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    for point in ((100, 700), (800, 700), (800, 0)):
        pen.lineTo(point)
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "box": pen.glyph()}
    glyphs["blank"] = TTGlyphPen(None).glyph()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(
        dict.fromkeys(map(ord, characters), "box")
        | dict.fromkeys(map(ord, blank_characters), "blank")
    )
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 100)))
    builder.setupHorizontalHeader(ascent=880, descent=-120)
    builder.setupNameTable({"familyName": "Test", "styleName": "Regular"})
    builder.setupPost()
    path.parent.mkdir(parents=True, exist_ok=True)
    builder.save(path)


def write_photos(directory):
    """Write two flat photographs with dark words, annotated in ICDAR 2013's format."""
    directory.mkdir(parents=True)
    for name in ("1", "2"):
        image = np.full((240, 320, 3), PHOTO_LEVEL, np.uint8)
        rows = []
        for word, (left, top, right, bottom) in PHOTO_WORDS.items():
            image[top + 2 : bottom - 2, left + 2 : right - 2 : 3] = 0
            rows.append(f'{left} {top} {right} {bottom} "{word}"\n')
        cv2.imwrite(str(directory / f"{name}.png"), image)
        (directory / f"gt_{name}.txt").write_text("".join(rows))


def write_scene_assets(directory):
    """Write an assets directory and a photograph directory under `directory`, and return both."""
    assets_directory, photo_directory = directory / "assets", directory / "photos"
    for name in (asset_names.DISPLAY_FONTS_DIRECTORY, asset_names.HANDWRITING_FONTS_DIRECTORY):
        write_font(assets_directory / name / "chinese.ttf", "国", blank_characters="场")
    for name in (
        asset_names.LATIN_DISPLAY_FONTS_DIRECTORY,
        asset_names.LATIN_HANDWRITING_FONTS_DIRECTORY,
    ):
        write_font(assets_directory / name / "latin.ttf", "H")
    contents = {
        asset_names.CHINESE_WORDS_FILE: "人民\t90\n广场\t50\n二\t40\n超市 \t30\n欢迎光临\t8\n",
        asset_names.ENGLISH_WORDS_FILE: "coffee\nlittle\nmarket\nHotel\n",
        asset_names.VILLAGES_FILE: "全州县全州镇水南村1号\n",
    }
    for name, content in contents.items():
        (assets_directory / name).write_text(content, "utf-8")
    strokes = {
        "二": (np.array([[0.2, 0.2], [0.8, 0.2], [0.1, 0.8], [0.9, 0.8]]), [2, 2]),
        "人": (np.array([[0.5, 0.1], [0.4, 0.6], [0.1, 0.9], [0.5, 0.4], [0.9, 0.9]]), [3, 2]),
    }
    save_strokes(assets_directory / asset_names.STROKES_FILE, strokes)
    write_photos(photo_directory)
    return assets_directory, photo_directory
