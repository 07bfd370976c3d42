"""The authority's name on generated pages, read with the bundled models."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest

from datasets.pages.layouts import LAYOUTS
from datasets.pages.license_page import render_license
from datasets.rendering import overlays
from datasets.rendering.canvas import composite_mask
from datasets.text.entities import generate_entity

AUTHORITY = "福州市鼓楼区市场监督管理局"


@pytest.fixture(scope="module")
def render_page(fonts, corpus):
    def render(layout, authority=AUTHORITY):
        rng = Random(0)
        entity = replace(generate_entity(rng, corpus, "company", False), authority=authority)
        return render_license(rng, fonts, entity, layout, "company").image

    return render


def add_seal(image, fonts, text, x, y):
    rng, mask = Random(0), np.zeros(image.shape[:2], np.uint8)
    seal = overlays.render_seal(rng, fonts.sample_style(rng, "song"), text)
    height, width = mask.shape
    overlays.paste_centered(mask, seal, x * width, y * height, 0.17 * height / len(seal))
    composite_mask(image, mask, (225, 45, 55), 0.9)


@pytest.mark.parametrize(
    ("layout", "is_grayscale", "has_seal"),
    [
        ("landscape-duplicate", False, True),
        ("portrait-duplicate", True, True),
        ("landscape-electronic", False, False),
    ],
)
def test_authority_is_read(reader, render_page, layout, is_grayscale, has_seal):
    image = render_page(layout)
    (page,) = reader.read(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if is_grayscale else image)
    field = page.fields["authority"]
    assert (field.text, field.review, page.has_seal) == (AUTHORITY, False, has_seal)


def test_company_seal_is_not_the_authority_seal(reader, render_page, fonts):
    image = render_page("landscape-electronic", authority="")
    add_seal(image, fonts, "福州宏远建筑材料有限公司", *LAYOUTS["landscape-original"].seal[:2])
    (page,) = reader.read(image)
    assert (page.fields["authority"].text, page.has_seal) == (None, False)


def test_black_seal_of_a_copy_is_read_beside_a_red_company_seal(reader, render_page, fonts):
    gray = cv2.cvtColor(render_page("landscape-duplicate"), cv2.COLOR_RGB2GRAY)
    image = cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB)
    add_seal(image, fonts, "福州宏远建筑材料有限公司", 0.68, 0.66)
    assert reader.read(image)[0].fields["authority"].text == AUTHORITY
