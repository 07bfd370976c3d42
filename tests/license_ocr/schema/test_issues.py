import json
import re

import pytest

from license_ocr.schema.issues import Issue


@pytest.mark.parametrize("issue", Issue)
def test_issue_has_english_and_chinese_text(issue):
    assert issue.isascii() and json.dumps(issue) == f'"{issue.value}"'
    assert re.fullmatch("[\u4e00-\u9fff，]+", issue.chinese)
    assert Issue(issue.value) is issue


def test_issue_texts_are_unique():
    assert len({issue.chinese for issue in Issue}) == len(Issue.__members__)
