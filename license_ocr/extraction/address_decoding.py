"""The gazetteer as a prior for an address.

It replaces an unclear character by a recognizer's candidate that completes a real name. It never
replaces a clear one, because the gazetteer is incomplete and licenses have misprints.
"""

from collections.abc import Sequence
from dataclasses import replace

from crnn_tf.decoding import Frames
from license_ocr.extraction.address_matching import match_address
from license_ocr.extraction.alignment import Aligner, collect_slots
from license_ocr.extraction.predictions import MAX_ALTERNATIVE_COUNT, Hypothesis

# The prior odds of a real name against an unknown one that differs from it in one character.
_REAL_NAME_ODDS = 100.0
_CLEAR_PROBABILITY = 0.9
# A character looks like the printed one if the recognizer gives it this probability.
_MIN_LOOKALIKE_PROBABILITY = 1e-5
# The confidence of an unknown name that looks like a real one. A crop that reads the real name
# then outvotes it.
_MAX_CONTRADICTED_CONFIDENCE = 0.5


def discount_unknown_names(
    candidates: Sequence[tuple[str, float]], region_code: str
) -> list[tuple[str, float]]:
    """Return `candidates`, discounting those that have fewer real names than the first one."""
    if len(candidates) == 1:
        return list(candidates)
    counts = [match_address(text, region_code).name_count for text, _ in candidates]
    return [
        (text, probability / _REAL_NAME_ODDS if count < counts[0] else probability)
        for (text, probability), count in zip(candidates, counts, strict=True)
    ]


def correct_address(
    hypothesis: Hypothesis, lines: Sequence[Frames], region_code: str
) -> Hypothesis:
    """Compare the unknown place names in an address with the real ones that look like them.

    Args:
        hypothesis: The decoded address.
        lines: The frames that it was decoded from.
        region_code: The division code in the credit code, or "".

    Returns:
        `hypothesis` if there is no such name. Otherwise the result is prior-dependent, and has the
        real name either in its text or in its first alternative.
    """
    text = hypothesis.text
    corrections = match_address(text, region_code).corrections
    if not corrections:
        return hypothesis
    aligner = Aligner([slot for frames in lines for slot in collect_slots(frames)])
    slot_indices = aligner.align_text(text)
    options = [
        (probabilities.get(character, 0), probabilities.get(text[index], 0), index, character)
        for index, character in corrections
        if (slot_index := slot_indices[index]) is not None
        and (probabilities := aligner.slots[slot_index].probabilities)
    ]
    real_probability, printed_probability, index, character = max(options, default=(0, 0, 0, ""))
    if real_probability < _MIN_LOOKALIKE_PROBABILITY:
        return hypothesis
    real_text = text[:index] + character + text[index + 1 :]
    real_weight = real_probability * _REAL_NAME_ODDS
    is_replaced = printed_probability < min(_CLEAR_PROBABILITY, real_weight)
    if is_replaced:
        text, alternative = real_text, text
        confidence = hypothesis.confidence * real_weight / (real_weight + printed_probability)
    else:
        alternative = real_text
        confidence = min(hypothesis.confidence, _MAX_CONTRADICTED_CONFIDENCE)
    alternatives = dict.fromkeys([alternative, *hypothesis.alternatives])
    result = replace(
        hypothesis,
        text=text,
        confidence=confidence,
        alternatives=tuple(other for other in alternatives if other != text)[
            :MAX_ALTERNATIVE_COUNT
        ],
        is_prior_dependent=True,
    )
    if is_replaced and (
        match_address(text, region_code).name_count
        > match_address(hypothesis.text, region_code).name_count
    ):
        # The corrected name narrows the search for the levels below it.
        return correct_address(result, lines, region_code)
    return result
