"""Regenerate the tables in docs/reproduction.md from the stored results."""

import argparse
import re
from collections.abc import Sequence

from datasets.annotations.loader import DatasetError
from evaluate import records
from evaluate.cli import exit_on_input_error
from evaluate.records import Results
from evaluate.report import claims, tables
from ocr_core.files import write_atomically

DOCUMENT_PATH = records.ROOT / "docs/reproduction.md"
_GENERATED_BLOCK = re.compile(r"<!-- table: (.+?) -->\n.*?<!-- end -->", re.DOTALL)


def update_tables(document: str, results: Results) -> str:
    """Return `document` with the table between each `<!-- table: TITLE -->` and `<!-- end -->`.

    Raises:
        DatasetError: A title is unknown, or `results` has nothing for its table.
    """
    tables_by_title = tables.format_comparison_tables(results) | {
        "Verdicts": claims.format_findings(claims.check_stored_claims(results))
    }

    def format_block(match: re.Match[str]) -> str:
        if not (table := tables_by_title.get(match[1])):
            raise DatasetError(f"there are no results for the table {match[1]!r}")
        return f"<!-- table: {match[1]} -->\n\n{table}\n\n<!-- end -->"

    return _GENERATED_BLOCK.sub(format_block, document)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.report", description=__doc__)
    parser.parse_args(argv)
    with exit_on_input_error(parser):
        results = records.load_results(records.RESULTS_DIRECTORY)
        document = update_tables(DOCUMENT_PATH.read_text("utf-8"), results)
        with write_atomically(DOCUMENT_PATH) as temporary_path:
            temporary_path.write_text(document, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
