import pytest
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.extraction.address_matching import get_local_codes, match_address


@pytest.mark.parametrize(
    ("text", "region_code", "codes", "name_count"),
    [
        ("浙江省湖州市安吉县天荒坪镇余村村1号", "", ("330523",), 5),
        ("浙江安吉天荒坪镇余村1号", "", ("330523",), 4),
        ("北京市密云县古北口镇司马台村", "", ("110228",), 4),
        ("东莞市长安镇乌沙社区1号", "", ("4419",), 3),
        ("鼓楼区五四路158号", "350100", ("350102",), 1),
        ("天荒坪镇余村村1号", "330523", (), 2),
        ("福州市鼓楼区五四路158号", "110108", ("350102",), 2),
        ("南京路1号", "", (), 0),
        ("金牛大厦1号", "140200", (), 0),
    ],
)
def test_names_are_matched_within_their_parents(text, region_code, codes, name_count):
    match = match_address(text, region_code)
    assert (match.codes, match.name_count, match.corrections) == (codes, name_count, [])


@pytest.mark.parametrize(
    ("text", "correction"),
    [
        ("深训市南山区1号", (1, "圳")),
        ("福州市鼓搂区五四路", (4, "楼")),
        ("安吉县夭荒坪镇1号", (3, "天")),
        ("北京市密云区古北口镇司马合村", (12, "台")),
    ],
)
def test_name_with_one_wrong_character_has_a_correction(text, correction):
    assert correction in match_address(text).corrections


def test_local_codes_come_from_the_address_and_the_credit_code():
    assert get_local_codes("福州市鼓楼区五四路", "350100") == ["350102", "3501"]
    assert get_local_codes("", "") == []


@given(
    st.text("北京市密云县区镇村街道社东莞1(", max_size=20),
    st.sampled_from(["", "110228", "999999"]),
)
def test_corrections_index_the_text(text, region_code):
    match = match_address(text, region_code)
    assert match.position <= len(text)
    assert all(text[index] != character for index, character in match.corrections)
