"""Decoding of an authority's name under its grammar, from one or more readings of the same text.

The grammar supplies a few illegible characters and the local region is a prior, but neither can
pass a name unflagged that the readings do not support. Costs are in nats.
"""

import itertools
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from crnn_tf.decoding import NONBLANK_THRESHOLD
from license_ocr.extraction import authority_names, gazetteer
from license_ocr.extraction.address_matching import match_address
from license_ocr.extraction.alignment import Aligner
from license_ocr.extraction.authority_names import AGENCY_COSTS, BRANCH_SUFFIX, Costs
from license_ocr.extraction.predictions import MAX_ALTERNATIVE_COUNT, Hypothesis
from license_ocr.schema.issues import Issue

_REGION_BEAM_WIDTH, _AGENCY_BEAM_WIDTH = 8, 4
# A distant division is considered if its first two characters are this probable together.
_MIN_BIGRAM_PROBABILITY = 1e-3
# The best name must explain the readings better than the empty text does, by this margin.
_MAX_LEGIBLE_COST_NATS = -4.0
# Alternatives within this cost of the best name are offered.
_MAX_ALTERNATIVE_COST_NATS = 8.0

# A character is supported if some reading gives it this probability.
_MIN_SUPPORT_PROBABILITY = 0.05
# The fraction of a known agency's characters that may be unsupported. A region's all need support.
_MAX_UNSUPPORTED_AGENCY_FRACTION = 0.3
# The expected number of ideographs outside the name, in the reading that has the fewest.
_MAX_UNEXPLAINED_IDEOGRAPHS = 0.7
# A character is clear if every reading gives it this probability.
_CLEAR_PROBABILITY = 0.9
_MIN_POSTERIOR = 0.95
_MAX_UNCERTAIN_CONFIDENCE = 0.4

_AUTHORITY_SHAPE = re.compile(r"(?![年月日])[\u3400-\u9fff()]{3,}(?:局|委员会|管委会|办公室)")
_AGENCY = re.compile("|".join(sorted(AGENCY_COSTS, key=len, reverse=True)))
# Generic characters, which cannot tell one region from another.
_GENERIC_CHARACTERS = "省市区县()"


def _compute_costs(aligners: Sequence[Aligner], prior_costs: Mapping[str, float]) -> Costs:
    """Return the sum of the prior cost and the mean alignment cost of each text, best first."""
    texts = list(prior_costs)
    costs = np.mean([aligner.compute_costs(texts) for aligner in aligners], 0)
    costs = costs + list(prior_costs.values())
    return {texts[index]: float(costs[index]) for index in np.argsort(costs, kind="stable")}


def _collect_bigrams(aligners: Sequence[Aligner]) -> set[str]:
    return {
        first + second
        for aligner in aligners
        for left, right in itertools.pairwise(aligner.slots)
        for first, first_probability in left.probabilities.items()
        for second, second_probability in right.probabilities.items()
        if first_probability * second_probability > _MIN_BIGRAM_PROBABILITY
    }


def _rank_names(aligners: Sequence[Aligner], local_codes: Collection[str]) -> Costs:
    """Return the costs of the grammar's best names, best first, by a beam search over its parts."""
    regions = authority_names.list_regions(local_codes, _collect_bigrams(aligners))
    if not regions:
        return {}
    # With the best agency after it, a region cannot match the characters of that agency.
    agency = next(iter(_compute_costs(aligners, AGENCY_COSTS)))
    costs = _compute_costs(aligners, {text + agency: cost for text, (cost, _) in regions.items()})
    names = {
        region + name: (regions[region][0] + cost, regions[region][1])
        for region in (text.removesuffix(agency) for text in list(costs)[:_REGION_BEAM_WIDTH])
        for name, cost in AGENCY_COSTS.items()
    }
    costs = _compute_costs(aligners, {text: cost for text, (cost, _) in names.items()})
    prior_costs = {text: names[text][0] for text in list(costs)[:_REGION_BEAM_WIDTH]}
    for text in list(costs)[:_AGENCY_BEAM_WIDTH]:
        prior_cost, division = names[text]
        branches = authority_names.list_branches(division, local_codes)
        prior_costs |= {text + branch: prior_cost + cost for branch, cost in branches.items()}
    return _compute_costs(aligners, prior_costs)


def _is_supported(text: str, aligners: Sequence[Aligner]) -> bool:
    """Return True if the readings show the distinctive characters of `text`, and no others."""
    supports = np.zeros(len(text))
    is_contradicted, is_absent = np.ones((2, len(text)), bool)
    unexplained_counts = []
    for aligner in aligners:
        indices = aligner.align_text(text)
        for position, (character, index) in enumerate(zip(text, indices, strict=True)):
            others = {} if index is None else dict(aligner.slots[index].probabilities)
            supports[position] = max(supports[position], others.pop(character, 0))
            is_contradicted[position] &= max(others.values(), default=0) > _CLEAR_PROBABILITY
        is_absent &= [index is None for index in indices]
        unexplained_counts.append(
            sum(
                slot.ideograph_probability
                for index, slot in enumerate(aligner.slots)
                if index not in indices
            )
        )
    is_unsupported = supports < _MIN_SUPPORT_PROBABILITY
    is_distinctive = np.array([character not in _GENERIC_CHARACTERS for character in text])
    if agency := _AGENCY.search(text):
        is_distinctive[slice(*agency.span())] = False
        if is_unsupported[slice(*agency.span())].mean() > _MAX_UNSUPPORTED_AGENCY_FRACTION:
            return False
    return not (
        (is_unsupported & is_distinctive).any()
        or is_contradicted.any()
        # An illegible character leaves a slot. Without one, the printed name may be shorter.
        or is_absent.any()
        or min(unexplained_counts) > _MAX_UNEXPLAINED_IDEOGRAPHS
    )


def _find_clear_name(aligners: Sequence[Aligner]) -> str | None:
    """Return the name that every reading shows clearly, whether or not the grammar has it."""
    names = set()
    for aligner in aligners:
        slots = [slot for slot in aligner.slots if slot.nonblank_probability > NONBLANK_THRESHOLD]
        match = _AUTHORITY_SHAPE.search("".join(slot.character for slot in slots))
        if not match or any(
            slot.probabilities[slot.character] < _CLEAR_PROBABILITY
            for slot in slots[slice(*match.span())]
        ):
            return None
        names.add(match[0])
    return names.pop() if len(names) == 1 else None


def _select_best(costs: Costs, aligners: Sequence[Aligner]) -> Hypothesis | None:
    text, best_cost = next(iter(costs.items()), ("", 0.0))
    if best_cost > _MAX_LEGIBLE_COST_NATS:
        return None
    posterior = 1 / sum(math.exp(best_cost - cost) for cost in costs.values())
    alternatives = tuple(
        other
        for other, cost in itertools.islice(costs.items(), 1, MAX_ALTERNATIVE_COUNT + 1)
        if cost < best_cost + _MAX_ALTERNATIVE_COST_NATS
    )
    hypothesis = Hypothesis(text, posterior, alternatives)
    is_certain = posterior > _MIN_POSTERIOR and _is_supported(text, aligners)
    return hypothesis if is_certain else mark_uncertain(hypothesis)


def _select_name(costs: Costs, aligners: Sequence[Aligner]) -> Hypothesis | None:
    """Return the best of `costs`, unless the readings clearly show another name."""
    best, clear_name = _select_best(costs, aligners), _find_clear_name(aligners)
    # A clear part of a longer name is no contradiction: the remainder may be illegible.
    if clear_name and not (best and clear_name in best.text):
        alternatives = (best.text,) if best else ()
        return mark_uncertain(Hypothesis(clear_name, 1, alternatives, Issue.UNKNOWN_AUTHORITY))
    return best


def mark_uncertain(hypothesis: Hypothesis) -> Hypothesis:
    """Return a copy of `hypothesis` that needs review."""
    return replace(
        hypothesis,
        confidence=min(hypothesis.confidence, _MAX_UNCERTAIN_CONFIDENCE),
        issue=hypothesis.issue or Issue.LOW_CONFIDENCE,
    )


def decode_authority(
    aligners: Sequence[Aligner], local_codes: Collection[str]
) -> Hypothesis | None:
    """Decode an authority's name.

    Args:
        aligners: One or more readings of the same print.
        local_codes: The division codes that the address and the credit code imply, if any.

    Returns:
        The name, with an issue if it is uncertain, or None if it is illegible. A clear name that
        the grammar lacks is returned as printed, with `Issue.UNKNOWN_AUTHORITY`.
    """
    return _select_name(_rank_names(aligners, local_codes), aligners)


def list_missing_branches(name: str, local_codes: Collection[str]) -> Costs:
    """Return the branches that may complete `name`. There are none if it already has one."""
    if name.endswith(BRANCH_SUFFIX):
        return {}
    return {
        branch: cost
        for code in match_address(name).codes
        for division in gazetteer.get_divisions(code)
        for branch, cost in authority_names.list_branches(division, local_codes).items()
    }


def append_branch(hypothesis: Hypothesis, aligner: Aligner, branches: Costs) -> Hypothesis:
    """Return `hypothesis` extended by the one of `branches` that `aligner` reads, if any."""
    if not any(
        slot.probabilities.get(character, 0) > _MIN_SUPPORT_PROBABILITY
        for slot in aligner.slots
        for character in BRANCH_SUFFIX
    ):
        return hypothesis
    branch = _select_name(_compute_costs([aligner], branches), [aligner])
    if branch is None:
        return mark_uncertain(hypothesis)
    return Hypothesis(
        hypothesis.text + branch.text,
        hypothesis.confidence * branch.confidence,
        (hypothesis.text,),
        hypothesis.issue or branch.issue,
    )
