import io
from urllib.parse import unquote

import openpyxl
import pytest

from license_ocr.output import workbook
from license_ocr.output.file_result import FileResult
from license_ocr.output.messages import get_messages
from license_ocr.output.rows import COLUMNS
from license_ocr.schema.issues import Issue
from license_ocr.schema.results import Line, Page


def load_sheets(results, base_directory=None, language="en"):
    content = workbook.build_workbook(results, get_messages(language), base_directory)
    return openpyxl.load_workbook(io.BytesIO(content)).worksheets


@pytest.mark.parametrize("name", ["甲", "a", "1", "a b#1%20.jpg", "{=1}", "执照\u3000〔1〕.jpg"])
def test_any_file_name_is_linked(tmp_path, name):
    (tmp_path / name).touch()
    main_sheet, _ = load_sheets([FileResult.from_error(str(tmp_path / name), "empty")], tmp_path)
    assert unquote(main_sheet["A2"].hyperlink.target) == name


def test_a_name_that_xml_cannot_hold_gets_no_link(tmp_path):
    (path := tmp_path / "a\x01.jpg").touch()
    main_sheet, _ = load_sheets([FileResult.from_error(str(path), "empty")], tmp_path)
    assert main_sheet["A2"].hyperlink is None and main_sheet["C2"].value == "failed"


def test_review_rows_link_to_their_cells_up_to_the_link_limit(build_page, monkeypatch):
    monkeypatch.setattr(workbook, "_MAX_LINKS_PER_SHEET", 1)
    page = build_page(reasons={"name": Issue.CHARACTER_GAP.value}, name="=甲")
    results = [FileResult("a.jpg", [page.to_dict()], [{}])] * 2
    main_sheet, review_sheet = load_sheets(results, language="zh")
    cell = main_sheet[review_sheet["C2"].hyperlink.location.partition("!")[2]]
    assert (cell.value, cell.data_type) == ("=甲", "s")
    assert review_sheet["F2"].value == Issue.CHARACTER_GAP.chinese
    assert (review_sheet["C3"].value, review_sheet["C3"].hyperlink) == ("名称", None)


def load_text_cell(*texts):
    lines = [Line(text, 0.9, []) for text in texts]
    record = Page("a.jpg", 1, False, None, None, 0, [], {}, {}, lines).to_dict()
    main_sheet, _ = load_sheets([FileResult("a.jpg", [record], [{}])])
    return main_sheet.cell(2, list(COLUMNS).index("text") + 1)


def test_text_of_another_document_is_never_a_formula():
    cell = load_text_cell("=1+1", "人民广场")
    assert (cell.value, cell.data_type) == ("=1+1\n人民广场", "s")


def test_text_over_the_cell_limit_ends_with_an_ellipsis():
    assert load_text_cell(*["文" * 99] * 400).value[32_765:] == "文…"
