from datetime import datetime

import openpyxl
import pytest

from license_ocr.batch.expected_file import load_expected_file
from license_ocr.batch.tables import TableError

FILES = ["in/a.jpg", "in/x/b.jpg", "in/y/b.jpg"]
VALUES = {"name": "甲公司", "established": "2015-05-18"}


def load_text(directory, text, encoding="utf-8"):
    (path := directory / "expected.csv").write_bytes(text.encode(encoding))
    return load_expected_file(path, FILES)


@pytest.mark.parametrize(
    "text",
    [
        "file,name,established\nin/a.jpg,甲公司,2015-05-18",
        "\ufeffFile;Name;Established;\r\n\r\n;;;\r\nA.JPG; 甲公司 ;2015-05-18;\r\n",
        '商户名单\n\n文件名\t企业名称\t成立日期\t住所\nin\\a.jpg\t"甲公司"\t="2015-05-18"\n',
        "序号,file,name,established,#phone\n1,a.jpg,甲公司,42142,123",
        "name,established,file\n甲公司,2015-05-18,a\nname,established,file\n甲公司,2015-05-18,a\n",
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text):
    assert load_text(tmp_path, text) == {"in/a.jpg": VALUES}


@pytest.mark.parametrize("cell", [datetime(2015, 5, 18), 42142])
def test_workbook_cells_keep_their_types(tmp_path, cell):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet()
    sheet.append(["file", "established", "registered_capital"])
    sheet.append(["x/b.jpg", cell, 5e6])
    workbook.save(path := tmp_path / "expected.xlsx")
    values = {"registered_capital": "5000000", "established": "2015-05-18"}
    assert load_expected_file(path, FILES) == {"in/x/b.jpg": values}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\n甲", 'no "file" column'),
        ("file,company\na.jpg,甲", "unknown field 'company'"),
        ("file,name\na.jpg,甲,乙", "no header, column 3, row 2"),
        ("file,name,名称\na.jpg,甲,乙", "two columns for name"),
        ("file,name\nb.jpg,甲", "row 2: 'b.jpg' fits both"),
        ("file,name\na.jpg,甲\na.jpg,乙", "row 3: an earlier row has other values"),
        ("file,name\nc.jpg,甲", "no values for any input"),
        ("file,name\na.jpg,#N/A", "spreadsheet error #N/A"),
        ("file,credit_code\na.jpg,9.14403E+17", "row 2: credit_code was rounded"),
        ("file,issued\na.jpg,01/02/2024", "row 2: expected issued: 01/02/2024 is ambiguous"),
        ("PK", "is not an XLSX workbook"),
    ],
)
def test_an_invalid_table_is_rejected_with_its_cause(tmp_path, text, message):
    with pytest.raises(TableError, match=message):
        load_text(tmp_path, text)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    with pytest.raises(TableError, match="not UTF-8"):
        load_text(tmp_path, "file,name\na.jpg,甲公司", encoding)


def test_unused_rows_and_invalid_values_are_reported(tmp_path, capsys):
    load_text(tmp_path, "file,issued\na.jpg,2015-02-30\nc.jpg,2015-02-28")
    warnings = capsys.readouterr().err
    assert "row 2: issued '2015-02-30' is not a valid date" in warnings
    assert "row 3: 'c.jpg' is not among the inputs" in warnings
