from dataclasses import replace

import numpy as np
import pytest
from helpers import build_frames
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.extraction.alignment import Aligner, collect_slots


def build_aligner(*slots):
    return Aligner(collect_slots(build_frames(*slots)))


def test_adjacent_frames_form_one_slot_per_peak():
    frames = replace(
        build_frames(*"福福州州市"),
        frame_indices=np.array([0, 1, 2, 3, 9]),
        nonblank_probabilities=np.array([0.9, 0.05, 0.6, 0.3, 0.01]),
    )
    slots = collect_slots(frames)
    assert [slot.character for slot in slots] == ["福", "州"]
    assert [slot.nonblank_probability for slot in slots] == pytest.approx([0.95, 0.9])


def test_cost_rises_with_each_error():
    aligner = build_aligner("福", {"州": 0.7, "川": 0.3}, "市")
    costs = aligner.compute_costs(["福州市", "福川市", "福安市", "南安市", "南安县"]).tolist()
    assert costs == sorted(set(costs))


def test_alignment_skips_other_text_and_marks_missing_characters():
    assert build_aligner(*"12福市局日").align_text("福州市局") == [2, None, 3, 4]


def test_line_without_characters_matches_nothing():
    aligner = Aligner([])
    assert aligner.align_text("福州") == [None, None] and aligner.compute_costs(["福州"])[0] > 0


@given(
    st.text("福州市局1", max_size=8),
    st.lists(st.text("福州市南", min_size=1, max_size=6), min_size=1, max_size=4),
)
def test_cost_is_independent_of_the_batch_and_alignment_is_monotonic(printed, texts):
    aligner = build_aligner(*printed)
    assert aligner.compute_costs(texts).tolist() == [aligner.compute_costs([t])[0] for t in texts]
    indices = [index for index in aligner.align_text(texts[0]) if index is not None]
    assert indices == sorted(set(indices))
