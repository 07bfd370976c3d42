"""The search for the license in an image that may also show other documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from license_ocr.extraction.classification import is_license
from license_ocr.extraction.label_matching import match_labels
from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.license_score import LicenseScore
from license_ocr.extraction.sheets import enclose_text, estimate_sheet, find_titles
from license_ocr.extraction.titles import Heading
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.orientation import find_orientation
from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.spans import Span
from license_ocr.ocr.tiling import scan_page
from license_ocr.ocr.views import View
from ocr_core.samples import Array, build_rectangle

# This many labels make a form.
_MIN_FORM_LABEL_COUNT = 2
# Labels that occur twice on one sheet belong to overlapping licenses.
_MIN_REPEATED_LABEL_COUNT = 3
# Text in another orientation is detected as short lines under this confidence.
_MAX_MISORIENTED_CONFIDENCE = 0.6
_MIN_MISORIENTED_SPAN_COUNT = 3
# A margin is searched only if a document could fit: its short side, as a fraction of the form's.
_MIN_MARGIN_SIZE_RATIO = 0.5
_MIN_MARGIN_SIDE_PX = 300


@dataclass(frozen=True)
class LicenseSearch:
    """The text of an image, divided into one document and the remainder.

    Attributes:
        page: The license, or else the most legible document.
        preceding: The text before `page`.
        following: The text after `page`.
        has_second_license: The image shows another license.
    """

    page: LabeledPage
    preceding: tuple[OcrResult, ...] = ()
    following: tuple[OcrResult, ...] = ()
    has_second_license: bool = False

    @property
    def sections(self) -> tuple[OcrResult, ...]:
        """All text, in order."""
        return (*self.preceding, self.page.ocr, *self.following)


def _is_inside(span: Span, region: Array) -> bool:
    return cv2.pointPolygonTest(region, span.polygon.mean(0).tolist(), False) >= 0


def _select_spans(ocr: OcrResult, region: Array, is_inside: bool) -> OcrResult:
    spans = tuple(span for span in ocr.spans if _is_inside(span, region) == is_inside)
    return replace(ocr, spans=spans)


def _replace_region(search: LicenseSearch, region: View, found: LicenseSearch) -> LicenseSearch:
    """Return `found`, which was read in `region`, with the remaining text of `search` after it."""
    remainders = [
        _select_spans(ocr, region.map_points(region.bounds, ocr.view), is_inside=False)
        for ocr in search.sections
    ]
    count = len(search.preceding)
    return replace(
        found,
        preceding=(*remainders[:count], *found.preceding),
        following=(*found.following, *remainders[count:]),
    )


def _has_other_form(page: LabeledPage, titles: Sequence[Heading], sheet: Array) -> bool:
    label_count = sum(not _is_inside(label.parts[-1], sheet) for label in page.all_labels)
    return label_count >= _MIN_FORM_LABEL_COUNT or any(
        not _is_inside(title.spans[0], sheet) for title in titles
    )


def _isolate_sheet(engine: OcrEngine, search: LicenseSearch, sheet: Array) -> LicenseSearch:
    """Read `sheet` alone, and therefore at a larger scale. Keep the result if it is a license."""
    view = search.page.ocr.view
    region = view.rectify(np.clip(sheet, 0, view.size)).load_high_resolution()
    page = find_orientation(engine, region, LicenseScore).page
    return _replace_region(search, region, LicenseSearch(page)) if is_license(page) else search


def _suggests_form(ocr: OcrResult) -> bool:
    misoriented_count = sum(span.confidence < _MAX_MISORIENTED_CONFIDENCE for span in ocr.spans)
    return (
        misoriented_count >= _MIN_MISORIENTED_SPAN_COUNT
        or len(match_labels(ocr).labels) >= _MIN_FORM_LABEL_COUNT
    )


def _may_contain_form(engine: OcrEngine, margin: View, sections: Sequence[OcrResult]) -> bool:
    """Return True if the text of `sections` in `margin`, or else its own text, suggests a form."""
    if len(sections) == 1:
        # Rectification may have cropped the margin off.
        view = sections[0].view
        center = margin.map_points(margin.size / 2, view)
        if not ((center > 0) & (center < view.size)).all():
            return _suggests_form(engine.run_ocr(margin))
    return any(
        _suggests_form(_select_spans(ocr, margin.map_points(margin.bounds, ocr.view), True))
        for ocr in sections
    )


def _generate_margins(view: View, region: Array) -> Iterator[View]:
    """Yield the parts of `view` on each side of `region` that are large enough for a document."""
    width, height = view.size
    (left, top), (right, bottom) = np.clip([region.min(0), region.max(0)], 0, view.size).round()
    min_side = max(_MIN_MARGIN_SIZE_RATIO * min(right - left, bottom - top), _MIN_MARGIN_SIDE_PX)
    for bounds in (
        (0, 0, left, height),
        (right, 0, width, height),
        (0, 0, width, top),
        (0, bottom, width, height),
    ):
        corners = build_rectangle(*bounds)
        if np.ptp(corners, axis=0).min() >= min_side:
            yield view.rectify(corners)


def _search_margins(
    engine: OcrEngine, view: View, region: Array, sections: Sequence[OcrResult]
) -> tuple[View, LicenseSearch] | None:
    """Return the first margin around `region` of `view` that has a license, and its text."""
    for margin in _generate_margins(view, region):
        if _may_contain_form(engine, margin, sections):
            found = find_license(engine, margin, search_margins=False)
            if is_license(found.page):
                return margin, found
    return None


def find_license(engine: OcrEngine, view: View, search_margins: bool = True) -> LicenseSearch:
    """Read `view`, and separate the license from any other document in it.

    A license alone in its image is read only by `scan_page`.

    Args:
        engine: The detector, the recognizer and the channel.
        view: The whole image.
        search_margins: Also search around the first document, in every orientation.
    """
    scan = scan_page(engine, view, LicenseScore)
    page = scan.main.page
    search = LicenseSearch(page, scan.preceding, scan.following)
    if len(page.labels) < _MIN_FORM_LABEL_COUNT:
        return search
    sections, titles = search.sections, find_titles(page)
    text_spans = [*page.ocr.legible_spans, *page.label_spans]
    if (sheet := estimate_sheet(page, titles)) is not None:
        text_spans = [span for span in text_spans if _is_inside(span, sheet)] or text_spans
        if not titles[0].is_other_title and _has_other_form(page, titles, sheet):
            search = _isolate_sheet(engine, search, sheet)
    repeated_keys = {label.key for label in search.page.repeated_labels}
    if len(repeated_keys) >= _MIN_REPEATED_LABEL_COUNT and is_license(search.page):
        return replace(search, has_second_license=True)
    region = page.ocr.view.map_points(enclose_text(text_spans), view)
    if not search_margins or not (result := _search_margins(engine, view, region, sections)):
        return search
    if is_license(search.page):
        return replace(search, has_second_license=True)
    return _replace_region(search, *result)
