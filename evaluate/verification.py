"""Measure the verdicts on true names, credit codes and addresses, and on altered ones."""

import argparse
import re
import string
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random

from tqdm import tqdm

from crnn_tf.charset import load_default_charset, normalize_text
from datasets.annotations.loader import load_ground_truth
from datasets.rendering.fonts import FontCollection
from datasets.text.confusables import ConfusableIndex
from evaluate.cli import exit_on_input_error
from license_ocr import Reader
from license_ocr.schema.checksums import CODE_ALPHABET
from license_ocr.schema.fields import FieldKey
from license_ocr.schema.status import Verdict
from license_ocr.validation.expected import parse_expected

VERIFIED_KEYS = (FieldKey.NAME.value, FieldKey.CREDIT_CODE.value, FieldKey.ADDRESS.value)
TRUE_VALUE, MISREADING = "true value", "the reader's misreading"
_HANZI = re.compile("[\u4e00-\u9fff]")
_LOOK_ALIKE_COUNT = 2

# Returns the replacements for one character of the field with the given key.
type Substitution = Callable[[str, str], Sequence[str]]


def build_substitutions() -> dict[str, Substitution]:
    """Return each kind of one-character change, by its name in the report."""
    hanzi = _HANZI.findall(load_default_charset())
    alphanumerics = string.digits + string.ascii_uppercase
    face = FontCollection().sample_face(Random(0), "song")
    hanzi_index, code_index, alphanumeric_index = (
        ConfusableIndex(face, alphabet) for alphabet in (hanzi, CODE_ALPHABET, alphanumerics)
    )

    def find_others(key: str, character: str) -> Sequence[str]:
        if key == FieldKey.CREDIT_CODE:
            return CODE_ALPHABET
        return alphanumerics if character.isascii() else hanzi

    def find_look_alikes(key: str, character: str) -> Sequence[str]:
        index = alphanumeric_index if character.isascii() else hanzi_index
        index = code_index if key == FieldKey.CREDIT_CODE else index
        return index.find_similar(character)[:_LOOK_ALIKE_COUNT]

    return {
        "one character changed": find_others,
        "one character omitted": lambda key, character: [""],
        "look-alike character": find_look_alikes,
    }


def alter_text(rng: Random, key: str, text: str, substitution: Substitution) -> str:
    """Return `text` with one random letter, digit or Chinese character substituted."""
    index = rng.choice([index for index, character in enumerate(text) if character.isalnum()])
    others = [other for other in substitution(key, text[index]) if other != text[index].upper()]
    return text[:index] + rng.choice(others) + text[index + 1 :]


def count_verdicts(
    reader: Reader,
    path: Path,
    true_texts: Mapping[str, str],
    substitutions: Mapping[str, Substitution],
    trial_count: int,
) -> Counter[tuple[str, str]]:
    """Return the number of each (kind of expected value, verdict) on the image at `path`."""
    page = reader.read(path, expected=true_texts)[0]
    counts = Counter((TRUE_VALUE, verdict) for verdict in (page.verification or {}).values())
    misreadings = {
        key: field.text
        for key, value in parse_expected(true_texts).items()
        if (field := page.fields.get(key)) and field.text and not value.matches(field.value)
    }
    trials = [(MISREADING, misreadings)] if misreadings else []
    rng = Random(path.name)
    for kind, substitution in list(substitutions.items()) * trial_count:
        texts = {key: alter_text(rng, key, text, substitution) for key, text in true_texts.items()}
        trials.append((kind, texts))
    for kind, expected in trials:
        verdicts = reader.read(path, expected=expected)[0].verification or {}
        counts.update((kind, verdict) for verdict in verdicts.values())
    return counts


def format_counts(counts: Counter[tuple[str, str]]) -> str:
    """Return a table with a row for each kind of expected value."""
    lines = [f"{'expected value':26}{'count':>6}" + "".join(f"{item:>15}" for item in Verdict)]
    for kind in dict.fromkeys(kind for kind, _ in counts):
        row = [counts[kind, verdict] for verdict in Verdict]
        cells = "".join(f"{count:8}{count / sum(row):7.1%}" for count in row)
        lines.append(f"{kind:26}{sum(row):6}{cells}")
    return "\n".join(lines)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.verification", description=__doc__)
    parser.add_argument("directory", type=Path, help="images with a fields.jsonl")
    parser.add_argument("--detector", type=Path)
    parser.add_argument("--recognizer", type=Path)
    parser.add_argument(
        "--trials", type=int, default=1, metavar="N", help="changes of each kind per value"
    )
    args = parser.parse_args(argv)
    counts: Counter[tuple[str, str]] = Counter()
    with exit_on_input_error(parser):
        reader, substitutions = Reader(args.detector, args.recognizer), build_substitutions()
        for path, record in tqdm(
            load_ground_truth(args.directory).items(), disable=None, leave=False
        ):
            texts = {key: normalize_text(record["fields"].get(key) or "") for key in VERIFIED_KEYS}
            if texts := {key: text for key, text in texts.items() if any(map(str.isalnum, text))}:
                counts += count_verdicts(reader, path, texts, substitutions, args.trials)
    print(format_counts(counts))


if __name__ == "__main__":
    main()
