"""Markdown formatting."""

import re
from collections.abc import Iterable, Sequence


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with its Markdown and HTML metacharacters escaped."""
    return re.sub(r"([\\`*\[\]<>|&!~$])", r"\\\1", " ".join(text.split()))


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table, or an empty string if there are no `rows`."""
    if not (body := [f"| {' | '.join(map(str, row))} |" for row in rows]):
        return ""
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *body])
