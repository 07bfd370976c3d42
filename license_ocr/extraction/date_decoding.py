"""Decoding of a date whose numerals are not aligned with the form's preprinted 年, 月 and 日.

Numerals are grouped by their spacing. A constant that ends in `_PITCHES` is a multiple of the
distance between the digits of the year.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crnn_tf.decoding import decode_beam_search
from license_ocr.ocr.spans import Span
from license_ocr.schema.formats import CHINESE_DATE_NUMERALS, DIGIT_MAP, is_past_date

_YEAR = re.compile(f"(?:19|20)[0-9]{{2}}|(?:一九|二[〇零0])[0{CHINESE_DATE_NUMERALS}]{{2}}")
_IGNORED_UNITS = dict.fromkeys("年月日", "")
_ARABIC_MAP = DIGIT_MAP | _IGNORED_UNITS
_CHINESE_MAP = (
    {numeral: numeral for numeral in CHINESE_DATE_NUMERALS}
    | dict.fromkeys("0O", "〇")
    | _IGNORED_UNITS
)
_BEAM_WIDTH, _PRUNE_THRESHOLD = 3, 5e-3
# The prior odds of a date whose month has a leading zero while its one-digit day has none.
_INCONSISTENT_PADDING_ODDS = 0.03

# The 日 that ends the date is at least this far after the year, and numerals at most this far after it.
_MIN_DAY_UNIT_OFFSET_PITCHES, _MAX_DAY_OVERRUN_PITCHES = 4, 3
# A smaller gap has no space for 月, so the numerals belong to one number.
_MIN_MONTH_GAP_PITCHES = 1.3
_MAX_ARABIC_DAY_PITCHES, _MAX_CHINESE_DAY_PITCHES = 1.6, 2.6
_END_MARGIN_PITCHES = 1.5


@dataclass(frozen=True)
class DateSegments:
    """The four x coordinates that delimit the year, the month and the day, and their script."""

    boundaries: tuple[float, ...]
    is_chinese: bool


def segment_date(spans: Sequence[Span]) -> DateSegments | None:
    """Return the segments of the date in the `spans` of one row, or None if there is none."""
    characters = [pair for span in spans for pair in zip(span.text, span.character_xs, strict=True)]
    numerals = [
        (text, x) for text, x in characters if text.isdigit() or text in CHINESE_DATE_NUMERALS
    ]
    if not (year := _YEAR.search("".join(text for text, _ in numerals))):
        return None
    is_chinese = not year[0].isascii()
    year_left, year_right = numerals[year.start()][1], numerals[year.end() - 1][1]
    pitch = (year_right - year_left) / (len(year[0]) - 1)
    day_unit_xs = [
        x
        for text, x in characters
        if text == "日" and x > year_right + _MIN_DAY_UNIT_OFFSET_PITCHES * pitch
    ]
    limit = min(day_unit_xs, default=np.inf) + _MAX_DAY_OVERRUN_PITCHES * pitch
    xs = [x for text, x in numerals[year.end() :] if text.isascii() != is_chinese and x < limit]
    if len(xs) < 2:
        return None

    month_unit_xs = [x for text, x in characters if text == "月"]
    gaps = [
        right - left + pitch * any(left < x < right for x in month_unit_xs)
        for left, right in itertools.pairwise(xs)
    ]
    month_end = int(np.argmax(gaps[: 2 + is_chinese]))
    if gaps[month_end] < _MIN_MONTH_GAP_PITCHES * pitch:
        return None
    day_left = xs[month_end + 1]
    day_width = (_MAX_CHINESE_DAY_PITCHES if is_chinese else _MAX_ARABIC_DAY_PITCHES) * pitch
    day_xs = [x for x in xs[month_end + 1 :] if x < day_left + day_width]
    if not day_xs:  # Overlapping spans can put the year's digits in reverse order.
        return None
    boundaries = (
        year_left - pitch,
        (year_right + xs[0]) / 2,
        (xs[month_end] + day_left) / 2,
        day_xs[-1] + _END_MARGIN_PITCHES * pitch,
    )
    return DateSegments(boundaries, is_chinese)


def decode_date(spans: Sequence[Span]) -> dict[str, float]:
    """Return the probability of each valid date that the `spans` of one row may contain."""
    if not (segments := segment_date(spans)):
        return {}
    character_map = _CHINESE_MAP if segments.is_chinese else _ARABIC_MAP
    candidates = [
        decode_beam_search(
            [span.slice_frames(left, right) for span in spans],
            _BEAM_WIDTH,
            _PRUNE_THRESHOLD,
            character_map,
        )
        for left, right in itertools.pairwise(segments.boundaries)
    ]
    dates: dict[str, float] = defaultdict(float)
    for (year, p_year), (month, p_month), (day, p_day) in itertools.product(*candidates):
        if is_past_date(text := f"{year}年{month}月{day}日"):
            odds = _INCONSISTENT_PADDING_ODDS if month[0] == "0" and len(day) == 1 else 1
            dates[text] += p_year * p_month * p_day * odds
    return dict(dates)
