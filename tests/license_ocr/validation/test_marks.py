"""The emblem and the moiré of a screen, on generated pages."""

from random import Random

import cv2
import pytest

from datasets.augment.screen import photograph_screen


@pytest.mark.parametrize("layout", ["landscape-duplicate", "old-original"])
def test_the_emblem_is_found_in_gray_and_not_once_it_is_cropped(reader, make_page, layout):
    image = make_page(layout).image
    (page,) = reader.read(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    title_top = min(line.box[0][1] for line in page.lines if "执照" in line.text)
    (cropped_page,) = reader.read(image[title_top:])
    assert (page.has_emblem, cropped_page.has_emblem) == (True, False)


def test_only_the_photo_of_a_screen_has_the_warning(reader, make_page):
    image = make_page().image
    assert "screen_photo" not in reader.read(image)[0].warnings
    assert "screen_photo" in reader.read(photograph_screen(Random(1), image))[0].warnings
