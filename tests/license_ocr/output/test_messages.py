from license_ocr.output.messages import get_messages
from license_ocr.output.rows import COLUMNS
from license_ocr.schema.fields import FIELD_KEYS
from license_ocr.schema.issues import Issue, PageWarning
from license_ocr.schema.status import PageStatus


def test_every_key_has_english_and_chinese_text():
    english, chinese = get_messages("en"), get_messages("zh")
    for key in [*COLUMNS, *FIELD_KEYS, *Issue, *PageWarning, *(f"status_{s}" for s in PageStatus)]:
        assert english[key] and english[key].isascii(), key
        assert not chinese[key].isascii(), key
