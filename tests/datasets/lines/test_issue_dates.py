import re
from random import Random

from datasets.lines.issue_dates import render_issue_date
from datasets.rendering.fonts import EM_PIXELS


def test_label_has_only_the_characters_inside_the_box(fonts):
    def render_label(seed, max_width_ems):
        rng = Random(seed)
        mask, label, _ = render_issue_date(
            rng, fonts, fonts.sample_style(rng), "2019年09月16日", 54, max_width_ems
        )
        assert mask.shape[1] <= max_width_ems * EM_PIXELS
        return label

    labels = {render_label(seed, 30) for seed in range(60)}
    assert {"2019年09月16日", "20190916"} <= labels
    assert {re.sub(r"\D", "", label) for label in labels} == {"20190916"}
    assert "16" not in render_label(0, 4)
