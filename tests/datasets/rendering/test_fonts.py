from random import Random

import pytest
from scene_helpers import write_font

from datasets.input_files import DatasetError
from datasets.rendering.fonts import EM_PIXELS, FontCollection, FontFace, FontStyle


def test_typesetting_stops_at_the_width_limit(fonts):
    mask, centers = FontStyle(fonts.faces, fonts.faces).render_text("一二三四五", max_width_ems=3.5)
    assert mask.shape[1] == 3 * EM_PIXELS
    assert (centers / EM_PIXELS).tolist() == [0.5, 1.5, 2.5]


def test_missing_family_falls_back_to_song(fonts):
    assert fonts.sample_face(Random(0), "script").family == "song"


def test_directory_without_fonts_is_rejected(write_files):
    with pytest.raises(FileNotFoundError, match=r"no \.ttf"):
        FontCollection(write_files({"._a.ttf": b"metadata"}))


@pytest.mark.parametrize("name", ["a.ttf", "a.ttc"])
def test_invalid_font_is_named(write_files, name):
    with pytest.raises(DatasetError, match=f"{name}: cannot read the font"):
        FontCollection(write_files({name: b"this is not a font file"}))


def test_blank_glyph_is_taken_from_the_next_face(fonts, tmp_path):
    write_font(tmp_path / "a.ttf", "国", blank_characters="场")
    face, fallback = FontFace(tmp_path / "a.ttf"), fonts.faces[0]
    style = FontStyle([face, fallback], [])
    for _ in range(2):
        assert style.render_glyph("场", EM_PIXELS) is fallback.render_glyph("场", EM_PIXELS)
        assert style.render_glyph("国", EM_PIXELS) is face.render_glyph("国", EM_PIXELS)
