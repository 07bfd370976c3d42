"""Conversion of Chinese numerals, in everyday and financial forms, to integers.

The input comes from OCR, so a malformed numeral must be rejected. The cn2an library is not used
because it accepts some (伍拾佰万伍 gives 505000) and adds about 0.1 s to the start-up time.
"""

_DIGIT_FORMS = ("0〇零○O", "1一壹", "2二贰貳两", "3三叁參", "4四肆", "5五伍", "6六陆陸", "7七柒", "8八捌", "9九玖")  # fmt: skip
DIGIT_VALUES = {form: value for value, forms in enumerate(_DIGIT_FORMS) for form in forms}
# Multipliers of a whole group of digits, in descending order.
GROUP_UNITS = {"亿": 10**8, "万": 10**4, "萬": 10**4}
_DIGIT_UNITS = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
_UNITS = GROUP_UNITS | _DIGIT_UNITS


def _parse_group(text: str) -> int | None:
    """Return the value of a numeral under 10,000 whose units descend, or None."""
    total, digit, previous_unit = 0, 0, 10**4
    for character in text:
        unit = _DIGIT_UNITS.get(character)
        if character in DIGIT_VALUES and not digit:
            digit = DIGIT_VALUES[character]
        elif unit and unit < previous_unit and (digit or unit == 10):
            total, digit, previous_unit = total + (digit or 1) * unit, 0, unit
        else:
            return None
    return total + digit


def _get_implied_unit(text: str) -> int:
    """Return the unit of the last digit: 1000 in 一万五, and 1 in 一万零五."""
    if len(text) > 1 and DIGIT_VALUES.get(text[-1]) and text[-2] in _UNITS:
        return _UNITS[text[-2]] // 10
    return 1


def _parse_groups(text: str) -> int | None:
    """Return the value of `text` with its last digit in the ones position, or None."""
    for character, unit in GROUP_UNITS.items():
        high_text, separator, low_text = text.partition(character)
        if separator:
            high, low = _parse_groups(high_text), _parse_groups(low_text)
            # 壹仟伍万 is ambiguous: it lacks either 零 (10,050,000) or 佰 (15,000,000).
            if not high or low is None or low >= unit or _get_implied_unit(high_text) > 1:
                return None
            return high * unit + low
    return _parse_group(text)


def parse_numeral(text: str) -> int | None:
    """Return the value of a numeral with units, such as 壹仟零伍拾万, or None if it is malformed.

    A last digit that directly follows a unit has the next lower unit, so 一万五 is 15000.
    """
    value = _parse_groups(text.replace("廿", "二十").replace("卅", "三十"))
    if value is None:
        return None
    return value + DIGIT_VALUES.get(text[-1:], 0) * (_get_implied_unit(text) - 1)


def to_arabic_digits(text: str) -> str:
    """Return `text`, which consists of keys of `DIGIT_VALUES`, in Arabic digits."""
    return "".join(str(DIGIT_VALUES[character]) for character in text)
