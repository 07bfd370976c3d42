"""Classification of the character errors in a recognized line."""

from collections import Counter

from rapidfuzz.distance import Levenshtein

from license_ocr.ocr.word_model import is_ideograph


def _classify_character(character: str) -> str:
    if is_ideograph(character):
        return "Chinese character"
    if character.isdigit():
        return "digit"
    return "letter" if character.isalpha() else "punctuation or symbol"


def classify_errors(expected: str, predicted: str) -> Counter[str]:
    """Return the edits from `expected` to `predicted` by kind. They sum to the edit distance."""
    if not predicted:
        return Counter("in a line with no output" for _ in expected)
    errors: Counter[str] = Counter()
    for operation in Levenshtein.editops(expected, predicted):
        if operation.tag == "insert":
            errors[f"inserted {_classify_character(predicted[operation.dest_pos])}"] += 1
        else:
            verb = "omitted" if operation.tag == "delete" else "misread"
            errors[f"{verb} {_classify_character(expected[operation.src_pos])}"] += 1
    return errors
