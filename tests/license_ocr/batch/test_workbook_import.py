import io
import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from license_ocr.batch.tables import TableError
from license_ocr.batch.workbook_import import read_workbook
from license_ocr.batch.writer import ResultWriter
from license_ocr.output.file_result import FileResult
from license_ocr.output.messages import get_messages
from license_ocr.output.rows import COLUMNS
from license_ocr.output.text_formats import format_header, format_record
from license_ocr.output.workbook import build_workbook
from license_ocr.schema.issues import Issue
from license_ocr.validation.edits import validate_edits

DATA_DIRECTORY = Path(__file__).with_name("data")
READ_AS_CELL = "D2"


@pytest.fixture
def records(build_page):
    page = build_page(
        reasons={"name": Issue.LOW_CONFIDENCE.value},
        credit_code="91110100MA43E9L44N",
        name="甲乙有跟公司",
        registered_capital="1.6万美元",
        established="二〇一五年五月十八日",
        term="2015年05月18日至2035年05月17日",
    )
    error_record = {"file": "c.jpg", "error": "the file is empty"}
    return [page.to_dict(), page.to_dict() | {"file": "b.jpg"}, error_record]


@pytest.fixture(params=["en", "zh"])
def workbook(request, records):
    results = [FileResult(record["file"], [record], [{}]) for record in records]
    return openpyxl.load_workbook(io.BytesIO(build_workbook(results, get_messages(request.param))))


@pytest.fixture
def import_workbook(tmp_path):
    def save_and_import(workbook):
        workbook.save(path := tmp_path / "edited.xlsx")
        return [validate_edits(record) for record in read_workbook(path)]

    return save_and_import


def set_cells(workbook, row_number=2, **cells):
    for column, value in cells.items():
        workbook.worksheets[0].cell(row_number, list(COLUMNS).index(column) + 1).value = value


@pytest.mark.parametrize("column_count", [len(COLUMNS), len(COLUMNS) + 1])
def test_rows_may_be_sorted_filtered_and_deleted(workbook, records, import_workbook, column_count):
    sheet = workbook.worksheets[0]
    for first, last in zip(sheet[2][:column_count], sheet[4], strict=False):
        first.value, last.value = last.value, first.value
    sheet.delete_rows(3)
    sheet.row_dimensions[2].hidden = True
    assert import_workbook(workbook) == [records[2], records[0]]


def test_edits_are_validated_and_marked(workbook, records, import_workbook):
    set_cells(
        workbook, name="甲乙有限公司", established=datetime(2016, 1, 2), term=None, issued=20200304
    )
    set_cells(workbook, 3, credit_code=9.14403e17, status="ok")
    corrected, invalid, _ = import_workbook(workbook)
    edits = {key: field["value"] for key, field in corrected["fields"].items() if "edited" in field}
    assert edits == {"name": "甲乙有限公司", "established": "2016-01-02", "issued": "2020-03-04"}
    assert corrected["status"] == "ok" and "term" not in corrected["fields"]
    assert corrected["fields"]["credit_code"] == records[0]["fields"]["credit_code"]
    assert invalid["status"] == "review"
    assert invalid["fields"]["credit_code"]["reason"] == Issue.INVALID_CREDIT_CODE


@pytest.mark.parametrize("cells", [{"review": None}, {"status": "OK"}, {"status": "通过"}])
def test_a_flagged_field_can_be_confirmed(workbook, import_workbook, cells):
    set_cells(workbook, **cells)
    confirmed, unchanged, _ = import_workbook(workbook)
    assert (confirmed["status"], unchanged["status"]) == ("ok", "review")
    assert "edited" not in confirmed["fields"]["name"]


def test_value_columns_and_the_second_sheet_take_edits(workbook, import_workbook):
    set_cells(workbook, capital_amount=20000, term_end=datetime(2020, 1, 1))
    workbook.worksheets[1][READ_AS_CELL] = "甲乙有限公司"
    record = import_workbook(workbook)[0]
    assert record["fields"]["registered_capital"]["value"] == {"amount": "20000", "currency": "USD"}
    assert (record["fields"]["name"]["text"], record["expired"]) == ("甲乙有限公司", True)
    set_cells(workbook, name="丙丁有限公司")
    with pytest.raises(TableError, match="row 2: name was changed in two cells"):
        import_workbook(workbook)


def test_a_renamed_file_keeps_its_record(workbook, records, import_workbook):
    set_cells(workbook, file="renamed.jpg")
    assert import_workbook(workbook)[0] == records[0] | {"file": "renamed.jpg"}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_csv_output_survives_an_import(records, tmp_path, language):
    messages, path = get_messages(language), tmp_path / "a.csv"
    line = format_record("csv", records[0] | {"has_seal": True, "has_emblem": False}, messages)
    path.write_bytes((format_header("csv", messages) + line).encode())
    assert format_record("csv", validate_edits(read_workbook(path)[0]), messages) == line


def test_a_failed_file_can_be_filled_in(workbook, import_workbook):
    set_cells(workbook, 4, name="丙丁有限公司")
    record = import_workbook(workbook)[2]
    assert (record["is_license"], record["fields"]["name"]["edited"]) == (True, True)


def test_a_workbook_from_version_0_1_is_imported(import_workbook):
    workbook = openpyxl.load_workbook(DATA_DIRECTORY / "release_0_1_0.xlsx")
    stored = json.loads((DATA_DIRECTORY / "release_0_1_0.jsonl").read_bytes())
    records = import_workbook(workbook)
    assert [record.get("status") for record in records] == ["ok", "review", "not_license", None]
    assert records[1]["warnings"] == stored["warnings"]
    for key, field in stored["fields"].items():
        for name in ("value", "review", "reason", "alternatives", "edited"):
            assert records[1]["fields"][key].get(name) == field.get(name)

    workbook = openpyxl.load_workbook(DATA_DIRECTORY / "release_0_1_0.xlsx")
    set_cells(workbook, credit_code="91110100MA43E9L44A")
    set_cells(workbook, 3, address="甲路1号")
    mistyped, corrected, *_ = import_workbook(workbook)
    assert mistyped["fields"]["credit_code"]["reason"] == Issue.INVALID_CREDIT_CODE
    assert corrected["fields"]["address"]["edited"] and not corrected["fields"]["address"]["review"]


def test_text_of_another_document_is_written_and_imported(tmp_path, records):
    texts = ["=1+1", "人民广场"]
    lines = [{"text": text, "confidence": 0.9, "box": []} for text in texts]
    record = records[0] | {"is_license": False, "fields": {}, "lines": lines}
    writer = ResultWriter("xlsx", "en", path := tmp_path / "a.xlsx")
    writer.write(FileResult("a.jpg", [record], [{}]))
    writer.finish()
    assert [line["text"] for line in read_workbook(path)[0]["lines"]] == texts
