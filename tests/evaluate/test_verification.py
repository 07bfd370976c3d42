from collections import Counter
from random import Random

from evaluate.marks import format_mark
from evaluate.verification import TRUE_VALUE, alter_text, count_verdicts, format_counts


def test_an_alteration_changes_one_alphanumeric_character():
    texts = {alter_text(Random(seed), "name", "(A)", lambda *_: "AB") for seed in range(9)}
    assert texts == {"(B)"}


def test_verdicts_are_counted_by_kind(reader, samples, sample):
    true_texts = {"credit_code": samples[sample]["credit_code"]}
    counts = count_verdicts(reader, sample, true_texts, {"changed": lambda *_: "12"}, 1)
    assert counts == Counter({(TRUE_VALUE, "match"): 1, ("changed", "mismatch"): 1})
    assert format_counts(counts).splitlines()[2].split()[:6] == "changed 1 0 0.0% 1 100.0%".split()


def test_a_mark_lists_the_files_of_its_rarer_outcome():
    assert format_mark("has_seal", {"a": True, "b": False, "c": True}).endswith("2/3  all but b")
