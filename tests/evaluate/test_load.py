import os
import re

import pytest

from evaluate import load


@pytest.mark.skipif(os.name == "nt", reason="memory is sampled with ps")
def test_table_has_matching_responses_and_memory(sample, capsys):
    load.main([str(sample), "--clients", "2", "--seconds", "0.01", "--count", "1"])
    table = capsys.readouterr().out
    assert re.search(r"equal to one client's \| ([1-9]\d*) of \1 \|", table)
    for unit in ("requests", "files"):
        assert re.search(rf"memory by quarter of 1 {unit} \| [\d, ]+ MB \|", table)
