import pytest
from span_helpers import FORM_LINES, assign_text, build_line

ADDRESS = "某某市某某区某某路十八号"
NOTICE = "3.营业执照正本应当置于住所的醒目位置。"


@pytest.mark.parametrize(
    "row",
    [
        [build_line(ADDRESS, 210, 200), build_line(NOTICE, 460, 200)],
        [build_line(ADDRESS + NOTICE, 210, 200)],
        [build_line(ADDRESS, 210, 200), build_line("人营业执照》。", 480, 200)],
    ],
    ids=["adjacent", "fused", "wrapped"],
)
def test_notices_stay_out_of_the_address(row):
    notices = [
        build_line("1.《企业法人营业执照》是合法经营的凭证。", 460, 110),
        build_line("5.登记事项发生变化,应当申请变更登记。", 460, 170),
    ]
    lines = [*FORM_LINES, *notices, build_line("住所", 100, 200, 100), *row]
    assert assign_text(lines)["address"] == ADDRESS
