from random import Random

from crnn_tf.charset import load_default_charset
from datasets.rendering.fonts import EM_PIXELS
from datasets.scenes.lines.forms import (
    CHECKED_CHECKBOX,
    EMPTY_CHECKBOX,
    FormStyle,
    sample_form_text,
)


def sample_characters(resources):
    return {c for seed in range(100) for c in sample_form_text(Random(seed), resources)}


def test_checked_checkbox_appears_only_if_the_charset_has_it(resources, build_resources):
    checkboxes = {EMPTY_CHECKBOX, CHECKED_CHECKBOX}
    assert sample_characters(resources) & checkboxes == {EMPTY_CHECKBOX}
    extended_resources = build_resources(load_default_charset() + CHECKED_CHECKBOX)
    assert sample_characters(extended_resources) >= checkboxes


def test_check_mark_adds_to_the_box_and_leaves_the_cached_glyph_empty(resources):
    for seed in range(10):
        style = FormStyle(**vars(resources.fonts.sample_style(Random(seed))), seed=seed)
        expected_box = style.render_glyph(EMPTY_CHECKBOX, EM_PIXELS).copy()
        checked_box = style.render_glyph(CHECKED_CHECKBOX, EM_PIXELS)
        assert (checked_box >= expected_box).all() and (checked_box > expected_box).any()
        assert (style.render_glyph(EMPTY_CHECKBOX, EM_PIXELS) == expected_box).all()
