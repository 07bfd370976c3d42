from datetime import date
from decimal import Decimal

import pytest

from license_ocr.output.messages import get_messages
from license_ocr.output.rows import COLUMNS, build_row
from license_ocr.schema.fields import FIELD_KEYS

MESSAGES = get_messages("en")
# Programs may read the CSV by position.
RELEASED_COLUMNS = (
    "file page status marks credit_code registration_number name type legal_representative "
    "registered_capital capital_amount currency established term term_end address business_scope "
    "paid_in_capital composition issued title copy review error"
)


def test_every_field_has_a_column_and_released_columns_keep_their_order():
    assert set(FIELD_KEYS) <= set(COLUMNS)
    released = RELEASED_COLUMNS.split()
    assert [column for column in COLUMNS if column in released] == released


def test_dates_and_amounts_are_typed(build_page):
    page = build_page(
        registered_capital="1.6万美元",
        established="2001年02月03日",
        term="2001年02月03日至2011年02月02日",
        issued="2001年02月30日",
    )
    row = build_row(page.to_dict(), MESSAGES, has_repeated_code=True)
    assert list(row) == list(COLUMNS)
    assert (row["capital_amount"], row["currency"]) == (Decimal(16000), "USD")
    assert (row["established"], row["term_end"]) == (date(2001, 2, 3), date(2011, 2, 2))
    assert row["issued"] == "2001年02月30日"
    assert row["marks"] == "repeated code; expired"


@pytest.mark.parametrize(
    ("warning", "status", "marks"),
    [
        ("black_and_white", "ok", "black and white"),
        ("blurred", "review", "retake the photo; blurred"),
        ("damaged_pages", "review", "damaged pages"),
    ],
)
def test_warnings_set_the_status_and_the_marks(build_page, warning, status, marks):
    row = build_row(build_page([warning], term="2001年02月03日至长期").to_dict(), MESSAGES)
    assert (row["status"], row["marks"]) == (status, marks)
