"""The TOML file of `--config`, whose keys and tables are the attributes of a recipe."""

import difflib
import json
import tomllib
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from datasets.input_files import DatasetError, report_errors_at
from ocr_core.config import ConvConfig
from training.recipe_checks import check_recipe
from training.recipes import DetectorRecipe, RecognizerRecipe

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

# The parsed content of a file.
Settings = dict[str, Any]


def load_settings(path: Path) -> Settings:
    """Parse the file at `path`.

    Raises:
        DatasetError: The file is not valid TOML in UTF-8.
    """
    with report_errors_at(path):
        text = path.read_text("utf-8-sig")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # The representation reveals invisible characters, such as a no-break space.
        line = text.split("\n")[error.lineno - 1]
        raise DatasetError(f"{path}: not valid TOML: {error}: {line!r}") from error


def _iter_keys(values: Settings, prefix: str = "") -> Iterator[str]:
    """Yield the dotted key of every table and value."""
    for name, value in values.items():
        yield prefix + name
        if isinstance(value, dict):
            yield from _iter_keys(value, f"{prefix}{name}.")


def _merge_settings(defaults: Settings, settings: Settings) -> Settings:
    merged = dict(defaults)
    for name, value in settings.items():
        if isinstance(value, dict) and isinstance(defaults.get(name), dict):
            value = _merge_settings(defaults[name], value)
        # TOML has no null.
        merged[name] = None if name == "crop" and value is False else value
    return merged


def _format_unknown_key(key: str, defaults: Settings) -> str:
    table, _, name = key.rpartition(".")
    known_keys = list(_iter_keys(defaults))
    if table.endswith("]"):
        known_keys += [f"{table}.{field.name}" for field in fields(ConvConfig)]
    # Only the names are compared, so that a key in the wrong table gets a suggestion too.
    keys_by_name = {known_key.rpartition(".")[2]: known_key for known_key in known_keys}
    valid_names = [name for name, key in keys_by_name.items() if key.rpartition(".")[0] == table]
    matches = difflib.get_close_matches(name.lower(), keys_by_name, 1)
    suggestion = f" (did you mean {keys_by_name[matches[0]]}?)" if matches else ""
    return f"unknown key {key}{suggestion}; valid keys there: {', '.join(valid_names)}"


def _format_error(error: ErrorDetails, defaults: Settings) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    key = "".join(parts).removeprefix(".")
    if error["type"] == "unexpected_keyword_argument":
        return _format_unknown_key(key, defaults)
    if error["type"] == "missing":
        return f"{key} is missing"
    requirement = "must be a table" if error["type"] == "dataclass_type" else error["msg"]
    requirement = requirement.replace("Input should be", "must be")
    return f"{key}: {requirement}, got {json.dumps(error['input'], ensure_ascii=False)}"


def apply_settings[Recipe: (DetectorRecipe, RecognizerRecipe)](
    recipe: Recipe, settings: Settings, path: Path
) -> Recipe:
    """Return `recipe` with the values of `settings`. Tables are merged, and arrays are replaced.

    Args:
        recipe: The source of every value that `settings` omits.
        settings: The result of `load_settings`.
        path: The file of `settings`, for error messages.

    Raises:
        DatasetError: A key is unknown, or a value has the wrong type or is out of range.
    """
    defaults = asdict(recipe)
    with report_errors_at(path):
        # In strict mode, only JSON input may have arrays for tuples and objects for dataclasses.
        merged_json = json.dumps(_merge_settings(defaults, settings), default=_reject_date)
        try:
            recipe = TypeAdapter(type(recipe)).validate_json(
                merged_json, strict=True, extra="forbid"
            )
        except ValidationError as error:
            messages = [f"{path}: {_format_error(item, defaults)}" for item in error.errors()]
            raise DatasetError("\n".join(messages)) from error
        check_recipe(recipe)
    return recipe


def _reject_date(value: object) -> None:
    raise ValueError(f"no setting is a date or a time, got {value}")
