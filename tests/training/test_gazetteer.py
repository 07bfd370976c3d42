import zipfile

import pytest

from license_ocr.extraction.gazetteer import TABLE_ENCODING
from training.gazetteer import main

TABLES = {
    "provinces": 'code,name\n11,"北京市"\n',
    "cities": 'code,name\n1101,"市辖区"\n',
    "areas": 'code,name\n110118,"密云区"\n',
    "streets": 'code,name\n110118101,"古北口镇"\n110118001,"鼓楼街道"\n',
    "villages": (
        "name,streetCode\n司马台村委会,110118101\n河西村村民委员会,110118101\n"
        "白檀社区居委会,110118001\n工业区虚拟社区,110118001\n"
    ),
    "history": (
        "代码,名称,变更/弃用时间,新代码\n110110,燕山区,1986,110111\n"
        "110228,密云县,2015,110105[2001];110118\n110229,旧县,2000,110228\n"
    ),
}


def run_command(directory, tables, encoding="utf-8"):
    for name, text in tables.items():
        (directory / f"{name}.csv").write_text(text, encoding)
    path = directory / "gazetteer.zip"
    main([f"--divisions={directory}", f"--history={directory}/history.csv", f"--out={path}"])
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_archive_has_the_divisions_and_a_table_per_prefecture(tmp_path, encoding):
    with zipfile.ZipFile(run_command(tmp_path, TABLES, encoding)) as archive:
        tables = {
            name: archive.read(name).decode(TABLE_ENCODING).splitlines()
            for name in archive.namelist()
        }
    assert tables == {
        "divisions": [
            "11\t北京市\t",
            "110118\t密云区\t",
            "110228\t密云县\t110118",
            "110229\t旧县\t110118 110228",
        ],
        "1101": ["110118\t古北口\t司马台 河西", "110118\t鼓楼\t白檀"],
    }


@pytest.mark.parametrize(
    ("tables", "encoding", "message"),
    [
        (TABLES | {"history": "代码\n"}, "utf-8", "history.csv lacks the columns"),
        (TABLES | {"areas": "code,name\nn/a,密云区\n"}, "utf-8", "line 2: invalid code 'n/a'"),
        ({}, "utf-8", "provinces.csv"),
        (TABLES, "gbk", "UTF-8"),
    ],
)
def test_invalid_input_is_a_usage_error(tmp_path, capsys, tables, encoding, message):
    with pytest.raises(SystemExit, match="2"):
        run_command(tmp_path, tables, encoding)
    assert message in capsys.readouterr().err and not (tmp_path / "gazetteer.zip").exists()
