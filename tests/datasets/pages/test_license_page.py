import pytest
import zxingcpp

from datasets.pages.layouts import LAYOUTS


@pytest.mark.parametrize("layout_name", LAYOUTS)
def test_every_field_has_boxes_with_its_text(make_page, layout_name):
    page = make_page(layout_name)
    assert {"name", "address", "established", "issued"} <= page.fields.keys()
    for key in page.fields.keys() - {"issued"}:
        text = "".join(box.text for box in page.boxes if box.key == key)
        assert text.replace(" ", "") == page.fields[key].replace(" ", "")


def test_qr_code_has_the_credit_code_and_an_unresolvable_host(make_page):
    page = make_page()
    expected = f"https://license.invalid/?uniscid={page.fields['credit_code']}"
    assert zxingcpp.read_barcode(page.image).text.startswith(expected)
