import numpy as np
import pytest

from license_ocr.ocr.images import PageImage
from license_ocr.ocr.probing import map_polygon, select_probes
from license_ocr.ocr.views import View
from ocr_core.samples import build_rectangle

VIEW = View.from_image(PageImage(np.zeros((100, 200, 3), np.uint8)))


@pytest.mark.parametrize(
    ("target", "expected_bounds"),
    [
        (VIEW.rotate(180), (150, 70, 190, 80)),
        (VIEW.mirror(), (150, 20, 190, 30)),
        (VIEW.rotate(180).mirror(), (10, 70, 50, 80)),
    ],
)
def test_mapped_polygon_starts_at_its_top_left(target, expected_bounds):
    polygon = map_polygon(build_rectangle(10, 20, 50, 30), VIEW, target)
    assert polygon == pytest.approx(build_rectangle(*expected_bounds))


def test_probe_is_the_start_of_the_largest_line():
    xs = [0, 50, 100, 150]
    long_line = np.array([*((x, 0) for x in xs), *((x, 10) for x in xs[::-1])], np.float32)
    (probe,) = select_probes([build_rectangle(0, 20, 40, 30), long_line], 1)
    assert probe.tolist() == [[0, 0], [50, 0], [100, 0], [100, 10], [50, 10], [0, 10]]
