from evaluate.report.tables import format_field_table


def build_scores(**hits):
    return {"hits": hits, "fields": {}, "key_fields": [1, 2]}


def test_low_rates_and_regressions_are_highlighted():
    scores = build_scores(name=[9, 10], address=[6, 10])
    baseline = build_scores(name=[10, 10], address=[5, 10])
    assert format_field_table(scores, baseline).splitlines()[2:4] == [
        "| `name` | 9/10, 90.0% **worse: was 100.0%** |  |",
        "| `address` | 6/10, 60.0% **under 70%** |  |",
    ]
