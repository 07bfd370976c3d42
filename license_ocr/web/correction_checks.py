"""Decide whether a corrected text can be a transcription of the print that was recognized.

A label that differs from its crop trains the recognizer to output text that is not there. A
rejected correction costs one training line, so the rules reject ambiguous cases.
"""

import math
import re

from rapidfuzz.distance import Levenshtein

from license_ocr.schema.parsers import parse_capital, parse_date, parse_term

# Fractions of the recognized text's length.
MAX_EDIT_FRACTION = 0.5
# The recognizer seldom confuses a Chinese character with a digit, a letter or a symbol.
MAX_SCRIPT_CHANGE_FRACTION = 0.1

_CHINESE_CHARACTER = re.compile("[〇\u3400-\u9fff\U00020000-\U0003ffff]")
_NUMBER_UNIT = re.compile(r"(?<=[\d万亿])[年月日万亿元]")
_PADDED_DATE_PART = re.compile(r"(?<=[年月])0\d[月日]")
_UNPADDED_DATE_PART = re.compile(r"(?<=[年月])[1-9][月日]")


class CorrectionError(ValueError):
    """The corrected text cannot be the label of its line crops.

    Attributes:
        chinese: The message in Chinese.
    """

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(english)
        self.chinese = chinese


def _count_script_changes(source: str, target: str) -> int:
    """Count the substitutions between a Chinese character and any other kind."""
    return sum(
        bool(_CHINESE_CHARACTER.match(source[edit.src_pos]))
        != bool(_CHINESE_CHARACTER.match(target[edit.dest_pos]))
        for edit in Levenshtein.editops(source, target)
        if edit.tag == "replace"
    )


def _get_date_padding(text: str) -> tuple[bool, bool]:
    return bool(_PADDED_DATE_PART.search(text)), bool(_UNPADDED_DATE_PART.search(text))


def _has_other_notation(source: str, target: str) -> bool:
    """Return True if `target` writes the numbers of `source` in another format."""
    has_same_value = source != target and any(
        (value := parse(source)) and value == parse(target)
        for parse in (parse_date, parse_term, parse_capital)
    )
    source_units, target_units = (set(_NUMBER_UNIT.findall(text)) for text in (source, target))
    # A unit that was corrected to another character, as in 5万 to 5号, is not a dropped unit.
    drops_unit = bool(source_units - target_units) and (
        len(_CHINESE_CHARACTER.findall(target)) < len(_CHINESE_CHARACTER.findall(source))
    )
    paddings = {_get_date_padding(source), _get_date_padding(target)}
    return has_same_value or drops_unit or paddings == {(True, False), (False, True)}


def check_resemblance(recognized_text: str, corrected_text: str) -> None:
    """Check that two normalized texts can be readings of the same print.

    Raises:
        CorrectionError: `corrected_text` is empty, needs too many edits, or changes the script or
            the notation of a date or an amount.
    """
    max_distance = math.ceil(len(recognized_text) * MAX_EDIT_FRACTION)
    distance = Levenshtein.distance(recognized_text, corrected_text, score_cutoff=max_distance)
    if not corrected_text or distance > max_distance:
        raise CorrectionError(
            f"the text must be non-empty and within {max_distance} edits of the recognized text",
            f"未保存：更正内容不能为空，且与识别结果最多相差 {max_distance} 个字",
        )
    max_script_changes = len(recognized_text) * MAX_SCRIPT_CHANGE_FRACTION
    if (
        _has_other_notation(recognized_text, corrected_text)
        or _count_script_changes(recognized_text, corrected_text) > max_script_changes
    ):
        raise CorrectionError(
            "the text must be typed as printed, with the same script, digits and units",
            "未保存：用于训练的更正必须照原样输入，数字写法和单位都要与原件一致",
        )
