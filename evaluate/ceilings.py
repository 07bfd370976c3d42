"""Compute each peer's ceiling: the accuracy that an ideal field parser would get from its lines."""

import argparse
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tqdm import tqdm

from datasets.annotations.loader import load_ground_truth
from evaluate import engines
from evaluate.cli import exit_on_input_error
from evaluate.metrics import AccuracyCounter, normalize_field_text
from license_ocr.schema.fields import KEY_FIELDS


def can_assemble_text(text: str, lines: Sequence[str]) -> bool:
    """Return True if `text` is a substring of a concatenation of `lines`, in any order."""

    @cache
    def can_assemble_suffix(suffix: str) -> bool:
        return any(
            line.startswith(suffix)
            or (suffix.startswith(line) and can_assemble_suffix(suffix[len(line) :]))
            for line in filter(None, lines)
        )

    return any(text in line for line in lines) or any(
        line.endswith(text[:split_index]) and can_assemble_suffix(text[split_index:])
        for line in lines
        for split_index in range(1, len(text))
    )


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.ceilings", description=__doc__)
    parser.add_argument("directory", type=Path, help="images with a fields.jsonl")
    with exit_on_input_error(parser):
        ground_truth = load_ground_truth(parser.parse_args(argv).directory)
    peers = {name: engines.load_peer(name) for name in engines.PEER_MODULES}
    counters = {name: AccuracyCounter() for name in peers}
    for path, record in tqdm(ground_truth.items(), disable=None, leave=False):
        for name, read_lines in peers.items():
            lines = read_lines(str(path))
            for key in KEY_FIELDS:
                if expected := record["fields"].get(key):
                    normalized = [normalize_field_text(key, line) for line in lines]
                    counters[name].add(
                        key, can_assemble_text(normalize_field_text(key, expected), normalized)
                    )
    print(f"{'field':22}" + "".join(f"{name:>20}" for name in counters))
    for title, keys in [*((key, [key]) for key in KEY_FIELDS), ("key fields", KEY_FIELDS)]:
        cells = ("{}/{}".format(*counter.get_counts(*keys)) for counter in counters.values())
        print(f"{title:22}" + "".join(f"{cell:>20}" for cell in cells))


if __name__ == "__main__":
    main()
