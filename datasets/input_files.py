"""Reading of user-supplied text files, with errors that name the file and the line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ENCODING_REMEDY = (
    'save it as UTF-8 (in Notepad: File > Save as > Encoding). To convert GBK ("ANSI") text, '
    "run: iconv -f GB18030 -t UTF-8 FILE > NEW_FILE"
)


class DatasetError(ValueError):
    """An input file is invalid. The message names the file and, where known, the line."""


@contextmanager
def report_errors_at(location: str | Path) -> Iterator[None]:
    """Convert parsing errors to an `DatasetError` whose message starts with `location`."""
    try:
        yield
    except DatasetError:
        raise
    except UnicodeDecodeError as error:
        raise DatasetError(f"{location}: the file is not UTF-8; {ENCODING_REMEDY}") from error
    except KeyError as error:
        raise DatasetError(f"{location}: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise DatasetError(f"{location}: {error}") from error


def read_rows(path: Path) -> list[tuple[str, str]]:
    """Return the location ("path:line") and the content of each non-blank line.

    Raises:
        DatasetError: The file is not UTF-8.
    """
    with report_errors_at(path):
        text = path.read_text("utf-8-sig")
    if "\0" in text:
        raise DatasetError(f"{path}: the file is not UTF-8; {ENCODING_REMEDY}")
    # Concatenated files have a byte order mark at the start of each part.
    lines = text.replace("\ufeff", "").split("\n")
    return [(f"{path}:{number}", line) for number, line in enumerate(lines, 1) if line.strip()]
