"""Store corrected lines in the rec_gt.txt format that `train_crnn.py --data` reads."""

import hashlib
import re
import shutil
import threading
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from crnn_tf.charset import normalize_text
from license_ocr.web.correction_checks import CorrectionError, check_resemblance
from ocr_core.files import write_atomically

# Hexadecimal digits of the crops' SHA-256 in the directory name.
DIGEST_LENGTH = 16
ID_PATTERN = re.compile(f"[0-9a-f]{{{DIGEST_LENGTH}}}")
LABEL_FILE_NAME = "rec_gt.txt"

_WRITE_LOCK = threading.Lock()


class StoredCorrection(NamedTuple):
    """The name of a correction's subdirectory, and its number of non-empty lines."""

    id: str
    line_count: int


def split_correction(recognized_lines: Sequence[str], corrected_text: str) -> list[str]:
    """Normalize `corrected_text` and split it at the line breaks of `recognized_lines`.

    Raises:
        CorrectionError: The text fails `check_resemblance`, or inserts text at a line break.
    """
    lines = [normalize_text(line) for line in recognized_lines]
    source, target = "".join(lines), normalize_text(corrected_text)
    check_resemblance(source, target)
    opcodes = Levenshtein.opcodes(source, target)
    split_indices = []
    for line_end in accumulate(map(len, lines[:-1])):
        if any(
            opcode.src_start <= line_end <= opcode.src_end
            and opcode.src_end - opcode.src_start < opcode.dest_end - opcode.dest_start
            for opcode in opcodes
        ):
            raise CorrectionError(
                "text inserted at a line break could belong to either line",
                "未保存：在换行处插入的文字无法确定属于哪一行",
            )
        mapped_indices = (
            min(opcode.dest_start + line_end - opcode.src_start, opcode.dest_end)
            for opcode in opcodes
            if opcode.src_start <= line_end < opcode.src_end
        )
        split_indices.append(next(mapped_indices, len(target)))
    return [target[start:end] for start, end in pairwise([0, *split_indices, len(target)])]


def save_correction(
    feedback_directory: Path,
    images: Sequence[bytes],
    recognized_lines: Sequence[str],
    corrected_text: str,
) -> StoredCorrection:
    """Atomically store one field's correction in a subdirectory of `feedback_directory`.

    The subdirectory is named by the digest of `images`, so a second correction of the same field
    replaces the first.

    Args:
        feedback_directory: An existing directory.
        images: The PNG crop of each line.
        recognized_lines: The recognized text of each line.
        corrected_text: The corrected text of the whole field.

    Raises:
        CorrectionError: See `split_correction`.
    """
    texts = split_correction(recognized_lines, corrected_text)
    digest = hashlib.sha256(b"".join(images)).hexdigest()[:DIGEST_LENGTH]
    file_names = [f"{digest}-{index}.png" for index in range(len(images))]
    labels = [f"{name}\t{text}\n" for name, text in zip(file_names, texts, strict=True) if text]
    directory = feedback_directory / digest
    with _WRITE_LOCK:
        if (directory / LABEL_FILE_NAME).exists():
            with write_atomically(directory / LABEL_FILE_NAME) as temporary_path:
                temporary_path.write_text("".join(labels), "utf-8")
        else:
            with write_atomically(directory) as temporary_path:
                temporary_path.mkdir(0o700)
                for name, image in zip(file_names, images, strict=True):
                    (temporary_path / name).write_bytes(image)
                (temporary_path / LABEL_FILE_NAME).write_text("".join(labels), "utf-8")
    return StoredCorrection(digest, len(labels))


def delete_correction(feedback_directory: Path, correction_id: str) -> None:
    """Delete the crops and the text of a correction. One that is not stored is ignored.

    Raises:
        ValueError: `correction_id` does not match ID_PATTERN.
    """
    if not ID_PATTERN.fullmatch(correction_id):
        raise ValueError(f"correction_id must be {DIGEST_LENGTH} lower-case hexadecimal digits")
    label_path = feedback_directory / correction_id / LABEL_FILE_NAME
    with _WRITE_LOCK:
        if label_path.exists():
            # The label file is deleted first, so that it never lists a missing crop.
            label_path.unlink()
            shutil.rmtree(label_path.parent)
