import pytest

from evaluate import speed, timers


def parse_table(table):
    rows = (line.strip("| ").split(" | ") for line in table.splitlines()[2:])
    return {description: float(cell.split()[0].replace(",", "")) for description, cell in rows}


def test_latency_table_has_the_stages(sample, capsys):
    speed.main([str(sample), "--alone"])
    rows = parse_table(capsys.readouterr().out)
    stage_ms = [value for description, value in rows.items() if description.startswith("Stage")]
    assert rows["Stage mean: CTPN"] > 0
    assert sum(stage_ms) <= rows["License, median"] + 1


def test_batch_table_has_the_throughput(sample, capsys):
    speed.main([str(sample), "--alone", "--folder"])
    rows = parse_table(capsys.readouterr().out)
    assert list(rows) == ["A directory, with startup", "Peak memory on that directory"]


def test_failed_command_is_not_timed(tmp_path):
    with pytest.raises(ChildProcessError, match="no such file"):
        timers.time_command("license-ocr", [tmp_path / "missing.jpg"])
