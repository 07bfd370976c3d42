"""The quarter turn that makes general text upright."""

from collections.abc import Sequence

from ctpn_tf.joining import TextLine
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.general.candidates import flip_lines, recognize_candidates
from license_ocr.ocr.general.columns import COLUMN_DEGREES, build_column_engine
from license_ocr.ocr.probing import count_expected_characters, select_probes
from license_ocr.ocr.views import View

_PROBE_LINE_COUNT = 4
# Rows whose probes score this much per line height of length are upright, unless outnumbered.
_CONCLUSIVE_DENSITY = 0.7
# Another rotation must exceed the upright score by this factor and this many characters.
_MIN_IMPROVEMENT_RATIO, _MIN_IMPROVEMENT = 1.3, 0.5


def _measure_density(engine: OcrEngine, view: View, lines: Sequence[TextLine]) -> float:
    """Return the score of the largest of `lines`, per line height of their length."""
    polygons = select_probes([line.polygon for line in lines], _PROBE_LINE_COUNT)
    candidates = recognize_candidates(engine, view, [TextLine(polygon, 1) for polygon in polygons])
    score = sum(max(candidate.score, 0) for candidate in candidates if candidate.is_plausible)
    return score / max(count_expected_characters(polygons), 1)


def find_rotation(
    engine: OcrEngine, view: View, rows: Sequence[TextLine], columns: Sequence[TextLine]
) -> int:
    """Return the clockwise rotation of `view` in which most characters are upright.

    Args:
        engine: The recognizer and the channel.
        view: The whole image.
        rows: The lines that were detected in `view`.
        columns: The lines that were detected in `view` rotated by COLUMN_DEGREES.
    """
    row_length, column_length = (
        count_expected_characters([line.polygon for line in lines]) for lines in (rows, columns)
    )
    density = _measure_density(engine, view, rows)
    if density > _CONCLUSIVE_DENSITY and row_length > column_length:
        return 0
    column_view = view.rotate(COLUMN_DEGREES)
    column_density = _measure_density(build_column_engine(engine), column_view, columns)
    # Squared, because a cut across lines has as many characters as they do, but further apart.
    upright_score = max(row_length * density**2, column_length * column_density**2)
    scores = {0: _MIN_IMPROVEMENT_RATIO * upright_score + _MIN_IMPROVEMENT} | {
        degrees: length * _measure_density(engine, target, lines) ** 2
        for degrees, length, (target, lines) in (
            (180, row_length, flip_lines(view, rows)),
            (COLUMN_DEGREES, column_length, (column_view, columns)),
            (90, column_length, flip_lines(column_view, columns)),
        )
    }
    return max(scores, key=scores.__getitem__)
