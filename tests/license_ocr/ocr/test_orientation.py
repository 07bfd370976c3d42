from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import encode_image, get_key_fields

from license_ocr.ocr.images import PageImage
from license_ocr.ocr.orientation import find_orientation
from license_ocr.ocr.scoring import TextScore
from license_ocr.ocr.views import View


@pytest.mark.parametrize("file_format", ["JPEG", "PDF"])
def test_small_print_is_decoded_at_a_higher_resolution(reader, make_page, file_format):
    page, scan = make_page("landscape-original"), np.full((4400, 3100, 3), 255, np.uint8)
    small = cv2.resize(page.image, (1100, 778), interpolation=cv2.INTER_AREA)
    scan[300:1078, 200:1300] = small
    (result,) = reader.read(encode_image(scan, file_format, quality=92))
    assert get_key_fields(result.fields) == get_key_fields(page.fields)


@pytest.mark.parametrize(("quarter_turns", "pass_count"), [(0, 1), (1, 2), (2, 2), (3, 2)])
def test_general_text_scorer_finds_the_orientation(reader, make_page, quarter_turns, pass_count):
    page, results = make_page("landscape-original"), []

    def score_text(ocr):
        results.append(ocr)
        return TextScore(ocr)

    view = View.from_image(PageImage(np.rot90(page.image, quarter_turns).copy()))
    ocr = find_orientation(replace(reader.engine, keywords=()), view, score_text).ocr
    assert (ocr.view.rotation, len(results)) == (90 * quarter_turns, pass_count)
    assert any("王建国" in span.text for span in ocr.spans)
