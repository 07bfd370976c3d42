import pytest

from license_ocr import Field, Page
from license_ocr.schema.fields import FIELD_SPECS

BOX = [[20, 20], [120, 20], [120, 40], [20, 40]]


@pytest.fixture
def build_page():
    """Build a license page from field texts. `reasons` maps the keys under review to reasons."""

    def build(warnings=(), reasons=None, **texts):
        reasons = reasons or {}
        fields = {
            key: Field(
                text,
                FIELD_SPECS[key].parse_value(text),
                0.99,
                key in reasons,
                BOX,
                reasons.get(key),
            )
            for key, text in texts.items()
        }
        return Page("a.jpg", 1, True, "营业执照", "duplicate", 0, list(warnings), {}, fields, [])

    return build
