import pytest

from license_ocr.web.correction_checks import CorrectionError, check_resemblance


@pytest.mark.parametrize(
    ("recognized_text", "corrected_text"),
    [
        ("董兰", "董岚"),
        ("王", "玉"),
        ("邱景虹", "邱璟红"),
        ("2008年08月13日", "2008年08月18日"),
        ("2008年08月188", "2008年08月18日"),
        ("2008年1月18日", "2008年11月18日"),
        ("2008年08月18", "2008年08月19日"),
        ("伍佰万元整", "陆佰万元整"),
        ("100万元", "1000万元"),
        ("某市某路5万", "某市某路5号"),
        ("某市某区某某路1一2号", "某市某区某某路1-2号"),
        ("91330199MA2K7I237Q", "91330199MA2K71237Q"),
    ],
)
def test_a_misread_character_is_accepted(recognized_text, corrected_text):
    assert check_resemblance(recognized_text, corrected_text) is None


@pytest.mark.parametrize(
    ("recognized_text", "corrected_text"),
    [
        ("董兰", ""),
        ("董兰", "abc"),
        ("董兰", "董a"),
        ("董兰", "李明"),
        ("2008年08月18日", "2008-08-18"),
        ("2008年08月13日", "2008-08-18"),
        ("2008年08月13日", "20080818"),
        ("2008年08月18日", "2008年8月18日"),
        ("2008年08月13日", "2008年8月18日"),
        ("2008年8月13日", "2008年08月18日"),
        ("二〇〇八年八月十三日", "2008年8月18日"),
        ("2008年08月18日至2028年08月13日", "2008-08-18至2028-08-17"),
        ("伍佰万元整", "五百万元整"),
        ("伍佰万元整", "600万元整"),
        ("500万元", "600万"),
        ("500万元人民币", "500万元RMB"),
    ],
)
def test_text_that_is_unlike_the_print_is_rejected(recognized_text, corrected_text):
    with pytest.raises(CorrectionError) as raised:
        check_resemblance(recognized_text, corrected_text)
    assert raised.value.chinese.startswith("未保存")
