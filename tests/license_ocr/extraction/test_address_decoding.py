from dataclasses import replace

from helpers import build_frames

from license_ocr.extraction.address_decoding import discount_unknown_names
from license_ocr.extraction.decoding import decode_field
from license_ocr.schema.fields import FieldKey

TOWN = "北京市密云区古北口镇"


def decode_address(*slots, region_code=""):
    spec = replace(FieldKey.ADDRESS.spec, region_code=region_code, ngram_table=None)
    return decode_field(spec, [build_frames(*slots)])


def test_unclear_character_completes_a_real_village():
    hypothesis = decode_address(*TOWN, *"司马", {"合": 0.8, "台": 0.2}, "村")
    assert (hypothesis.text, hypothesis.alternatives) == (f"{TOWN}司马台村", (f"{TOWN}司马合村",))
    assert hypothesis.is_prior_dependent


def test_clear_character_is_kept_and_the_real_name_is_offered():
    hypothesis = decode_address(*TOWN, *"司马", {"合": 0.9995, "台": 0.0005}, "村")
    assert (hypothesis.text, hypothesis.alternatives) == (f"{TOWN}司马合村", (f"{TOWN}司马台村",))
    assert hypothesis.is_prior_dependent and hypothesis.confidence <= 0.5


def test_clear_character_is_kept_when_another_one_is_unclear():
    slots = (*TOWN, *"司马", {"合": 0.95, "台": 0.05}, "村", {"3": 0.6, "8": 0.4}, "号")
    assert decode_address(*slots).text == f"{TOWN}司马合村3号"


def test_unlisted_name_that_resembles_no_real_one_passes():
    hypothesis = decode_address(*TOWN, *"司马河村")
    assert (hypothesis.confidence, hypothesis.is_prior_dependent) == (1, False)


def test_corrected_town_selects_the_villages():
    slots = ("密云区古", {"比": 0.7, "北": 0.3}, "口镇司马", {"合": 0.7, "台": 0.3}, "村")
    hypothesis = decode_address(*slots[0], slots[1], *slots[2], *slots[3:])
    assert hypothesis.text == "密云区古北口镇司马台村"


def test_region_code_replaces_omitted_levels():
    slots = ("古", {"比": 0.7, "北": 0.3}, *"口镇1号")
    assert decode_address(*slots).text == "古比口镇1号"
    assert decode_address(*slots, region_code="110228").text == "古北口镇1号"


def test_candidate_that_breaks_a_real_name_is_discounted():
    candidates = [(f"{TOWN}1号", 1.0), ("北京市密云区古比口镇1号", 0.5), (f"{TOWN}7号", 0.2)]
    assert [weight for _, weight in discount_unknown_names(candidates, "")] == [1, 0.005, 0.2]
