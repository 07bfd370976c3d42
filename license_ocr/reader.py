"""The public reader, which runs the pipeline's stages on each page of a source."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from crnn_tf.recognizer import Recognizer
from ctpn_tf.detector import Detector
from license_ocr.extraction.classification import classify_copy, find_title, is_license
from license_ocr.extraction.extractor import extract_fields
from license_ocr.extraction.license_search import LicenseSearch, find_license
from license_ocr.models import Models
from license_ocr.ocr.channels import PRINCIPAL_COMPONENT, RED
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.general.reading import read_general_text
from license_ocr.ocr.general_recognition import GeneralLineRecognizer
from license_ocr.ocr.images import DamagedPagesError, PageImage, Source, load_pages
from license_ocr.ocr.recognition import CrnnLineRecognizer
from license_ocr.ocr.timing import Stage, time_stage
from license_ocr.ocr.views import View
from license_ocr.schema.fields import FIELD_SPECS, LABEL_FIELDS
from license_ocr.schema.issues import PageWarning
from license_ocr.schema.results import Page
from license_ocr.schema.status import Verdict
from license_ocr.validation.calibration import Calibration, load_calibration
from license_ocr.validation.expected import ExpectedValues, InputValue, parse_expected
from license_ocr.validation.image_quality import find_warnings
from license_ocr.validation.marks import detect_marks
from license_ocr.validation.review import build_line, build_lines, review_field
from license_ocr.validation.status import ReviewPolicy
from license_ocr.validation.validator import validate_fields
from license_ocr.validation.verification import verify_fields
from ocr_core.samples import Array

_MAX_COORDINATE_PX = 1e6
_MIN_CORNERS_AREA_PX = 64

Corners = Sequence[Sequence[float]]


def normalize_corners(corners: Corners) -> Array:
    """Return `corners` as a clockwise (4, 2) float32 array.

    Raises:
        ValueError: `corners` is not a convex quadrilateral.
    """
    points = np.array(corners, np.float32)
    if (
        points.shape != (4, 2)
        or not (abs(points) < _MAX_COORDINATE_PX).all()
        or not cv2.isContourConvex(points)
        or cv2.contourArea(points) < _MIN_CORNERS_AREA_PX
    ):
        raise ValueError(
            f"corners must be four x, y points of a convex quadrilateral, got {points.tolist()}"
        )
    return points if cv2.contourArea(points, oriented=True) > 0 else points[[0, 3, 2, 1]]


def _create_page(
    rotation: int, detector: Detector, recognizer: Recognizer, expected: ExpectedValues | None
) -> Page:
    """Return a page without content, on which no expected value is verified."""
    return Page(
        file=None,
        page=1,
        is_license=False,
        title=None,
        copy=None,
        rotation=rotation,
        warnings=[],
        models={"detector": detector.config.name, "recognizer": recognizer.config.name},
        fields={},
        lines=[],
        verification=None if expected is None else dict.fromkeys(expected, Verdict.UNCERTAIN.value),
    )


class Reader:
    """Reads business licenses, and the text of any other image. One reader may serve several threads.

    Args:
        detector: A Keras, ONNX, SavedModel or TFLite model that this project wrote. It reads
            every page. By default, one bundled model reads licenses and another the other pages.
        recognizer: The same for the recognizer.
        threads: The number of threads for one page. By default it depends on the CPU count.
            1 also disables OpenCV's threads, which is a setting of the whole process.
        calibration: Replaces the confidence calibration that belongs to the recognizer.

    Raises:
        ModelError: A model cannot be loaded.
    """

    def __init__(
        self,
        detector: str | os.PathLike[str] | None = None,
        recognizer: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        *,
        calibration: Calibration | None = None,
    ) -> None:
        detector_path, recognizer_path = (
            Path(path) if path else None for path in (detector, recognizer)
        )
        if threads == 1:
            cv2.setNumThreads(1)
        self.models = Models(detector_path, recognizer_path, threads)
        self.detector, self.recognizer = self.models.detector, self.models.recognizer
        self.engine = OcrEngine(
            self.detector,
            CrnnLineRecognizer(self.recognizer),
            RED,
            keywords=tuple(LABEL_FIELDS),
            pool=self.recognizer.pool,
        )
        self.calibration = calibration or load_calibration(recognizer_path)

    @cached_property
    def general_engine(self) -> OcrEngine:
        """The engine for pages that are not licenses. Its models are loaded on first use."""
        recognizer = CrnnLineRecognizer(self.models.general_recognizer)
        return OcrEngine(
            self.models.general_detector, GeneralLineRecognizer(recognizer), PRINCIPAL_COMPONENT
        )

    def read(
        self,
        source: Source,
        corners: Corners | None = None,
        *,
        expected: Mapping[str, InputValue] | None = None,
        review_fields: Iterable[str] | None = None,
        review_threshold: float | None = None,
    ) -> list[Page]:
        """Read every page of `source`.

        Args:
            source: A path, a file's bytes, a file object opened in binary mode, a Pillow image,
                or a uint8 gray, RGB or RGBA array.
            corners: The four (x, y) corners of the license in the input's pixels, starting at
                its top left. By default the license is located automatically.
            expected: Values by field key. Each page's `verification` gets a verdict on each.
            review_fields: The fields whose flags count towards `status`. By default, all but
                `authority` and `serial_number`.
            review_threshold: The confidence below which a field is flagged, from 0 to 1.

        Returns:
            One result per page. If some pages cannot be decoded, they are omitted, and each of
            the others has the warning `damaged_pages`.

        Raises:
            ImageError: No page can be decoded. The message gives the cause.
            TypeError: `source` has an unsupported type.
            ValueError: `corners` is not a convex quadrilateral, or an option has an unknown field
                or an invalid value.
        """
        pages = []
        results = self.iter_pages(
            source,
            corners,
            expected=expected,
            review_fields=review_fields,
            review_threshold=review_threshold,
        )
        try:
            for page, _ in results:
                pages.append(page)
        except DamagedPagesError:
            for page in pages:
                page.warnings.append(PageWarning.DAMAGED_PAGES.value)
        return pages

    def iter_pages(
        self,
        source: Source,
        corners: Corners | None = None,
        *,
        expected: Mapping[str, InputValue] | None = None,
        review_fields: Iterable[str] | None = None,
        review_threshold: float | None = None,
    ) -> Iterator[tuple[Page, PageImage]]:
        """Like `read`, but yield one page at a time, with its decoded image.

        Raises:
            DamagedPagesError: After the last page, if some pages could not be decoded.
        """
        return self._generate_pages(
            source,
            None if corners is None else normalize_corners(corners),
            None if expected is None else parse_expected(expected),
            ReviewPolicy.create(review_fields, review_threshold),
        )

    def _generate_pages(
        self,
        source: Source,
        points: Array | None,
        expected: ExpectedValues | None,
        policy: ReviewPolicy,
    ) -> Iterator[tuple[Page, PageImage]]:
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        page_images = load_pages(source)
        while True:
            with time_stage(Stage.DECODING):
                page_image = next(page_images, None)
            if page_image is None:
                return
            view = View.from_image(page_image)
            if points is not None:
                view = view.rectify(points / page_image.scale)
            search = find_license(self.engine, view)
            if is_license(search.page):
                page = self._read_license(search, expected, policy)
            else:
                page = self._read_general_page(view, search, expected)
            page.file, page.page, page.review_fields = path, page_image.number, policy.fields
            yield page, page_image

    def _read_general_page(
        self, view: View, search: LicenseSearch, expected: ExpectedValues | None
    ) -> Page:
        text = read_general_text(self.general_engine, view, search.page.ocr)
        page = _create_page(
            text.view.rotation,
            self.models.general_detector,
            self.models.general_recognizer,
            expected,
        )
        page.lines = [build_line(text.view, line) for line in text.lines]
        return page

    def _read_license(
        self, search: LicenseSearch, expected: ExpectedValues | None, policy: ReviewPolicy
    ) -> Page:
        view = search.page.ocr.view
        page = _create_page(view.rotation, self.detector, self.recognizer, expected)
        marks_task = self.engine.pool.start_task(partial(detect_marks, search.page))
        extraction = extract_fields(self.engine, search.page)
        marks = marks_task.get_result()
        extraction = validate_fields(extraction, marks.qr_texts)
        warnings = find_warnings(extraction, search.has_second_license)
        if marks.is_screen_photo:
            warnings.append(PageWarning.SCREEN_PHOTO)
        if expected:
            page.verification = verify_fields(
                self.engine, extraction, self.calibration, warnings, expected
            )
        spans = (*extraction.page.text_spans, *extraction.page.label_spans)
        sections = (*search.preceding, replace(search.page.ocr, spans=spans), *search.following)
        return replace(
            page,
            is_license=True,
            title=find_title(extraction.page),
            copy=classify_copy(extraction.page),
            warnings=[warning.value for warning in warnings],
            qr_code=extraction.qr_text,
            has_seal=extraction.has_seal,
            has_emblem=marks.has_emblem,
            fields={
                key: review_field(
                    view, FIELD_SPECS[key], prediction, self.calibration, warnings, policy.threshold
                )
                for key, prediction in extraction.predictions.items()
            },
            lines=[line for ocr in sections for line in build_lines(ocr.view, ocr.spans)],
        )
