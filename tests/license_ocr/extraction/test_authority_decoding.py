import pytest
from helpers import build_frames

from license_ocr.extraction.alignment import Aligner, collect_slots
from license_ocr.extraction.authority_decoding import (
    append_branch,
    decode_authority,
    list_missing_branches,
)
from license_ocr.extraction.predictions import Hypothesis
from license_ocr.schema.issues import Issue

GULOU = ["350102"]
ILLEGIBLE = {"品": 0.3, "吕": 0.3, "召": 0.3}


def build_aligner(*slots):
    return Aligner(collect_slots(build_frames(*slots)))


def decode_slots(*slots, local_codes=GULOU):
    return decode_authority([build_aligner(*slots)], local_codes)


@pytest.mark.parametrize(
    "name",
    [
        "福建省市场监督管理局",
        "福州市市场监督管理局",
        "福州市鼓楼区行政审批局",
        "闽侯县工商行政管理局",
        "福州市工商行政管理局台江分局",
        "福州高新技术产业开发区市场监督管理局",
        "福州高新技术产业开发区(鼓楼区)行政审批局",
    ],
)
def test_clear_name_passes_between_the_seal_number_and_the_date(name):
    hypothesis = decode_slots(*"35年", *name, *"日1")
    assert (hypothesis.text, hypothesis.issue) == (name, None)


@pytest.mark.parametrize("local_codes", [[], GULOU])
def test_distant_region_is_read_as_printed(local_codes):
    hypothesis = decode_slots(*"沈阳市和平区市场监督管理局", local_codes=local_codes)
    assert (hypothesis.text, hypothesis.issue) == ("沈阳市和平区市场监督管理局", None)


def test_illegible_character_of_the_agency_is_supplied():
    hypothesis = decode_slots(*"福州市市场监", ILLEGIBLE, *"管理局")
    assert (hypothesis.text, hypothesis.issue) == ("福州市市场监督管理局", None)


def test_region_that_only_the_prior_supplies_is_flagged():
    hypothesis = decode_slots(*"福州市", ILLEGIBLE, ILLEGIBLE, *"区市场监督管理局")
    assert (hypothesis.text, hypothesis.issue) == (
        "福州市鼓楼区市场监督管理局",
        Issue.LOW_CONFIDENCE,
    )


def test_illegible_branch_is_flagged():
    assert decode_slots(*"福州市工商行政管理局", *[ILLEGIBLE] * 4).issue is Issue.LOW_CONFIDENCE


@pytest.mark.parametrize("name", ["福州市鼓楼区营商环境建设局", "福州市海峡新区市场监督管理局"])
def test_clear_name_outside_the_grammar_is_kept_and_flagged(name):
    hypothesis = decode_slots(*name)
    assert (hypothesis.text, hypothesis.issue) == (name, Issue.UNKNOWN_AUTHORITY)


@pytest.mark.parametrize("text", ["", "年月日", "宏远建筑装饰材料有限公司"])
def test_other_text_is_no_authority(text):
    assert decode_slots(*text) is None


def test_readings_complete_each_other():
    aligners = [
        build_aligner(*"福州市", ILLEGIBLE, *"江区市场监督管理局"),
        build_aligner(*"福州市台", ILLEGIBLE, *"区市场监督管理局"),
    ]
    hypothesis = decode_authority(aligners, GULOU)
    assert (hypothesis.text, hypothesis.issue) == ("福州市台江区市场监督管理局", None)


@pytest.mark.parametrize(
    ("inscription", "branch", "issue"),
    [
        ("鼓楼分局", "鼓楼分局", None),
        ("登记专用章", "", None),
        ("海峡分局", "海峡分局", Issue.UNKNOWN_AUTHORITY),
        ("1分2", "", Issue.LOW_CONFIDENCE),
    ],
)
def test_branch_below_the_star_is_appended(inscription, branch, issue):
    name = "福州市工商行政管理局"
    branches = list_missing_branches(name, GULOU)
    hypothesis = append_branch(Hypothesis(name, 1), build_aligner(*inscription), branches)
    assert (hypothesis.text, hypothesis.issue) == (name + branch, issue)


def test_characters_that_leave_no_trace_are_not_supplied_unflagged():
    slots = (*"福州市食品", {"工": 0.8, "土": 0.2}, *"商质量监督管理局")
    assert decode_slots(*slots).issue is Issue.LOW_CONFIDENCE
