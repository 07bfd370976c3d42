"""Pairing of annotations with image files.

Datasets reuse file names across directories. The image directory is therefore chosen first, for
a whole group of annotations, and an image that is absent there is never taken from another one.
"""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from datasets.annotations.formats import Annotation
from datasets.input_files import DatasetError

IMAGE_SUFFIXES = {
    ".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".heic", ".heif",
    ".avif",
}  # fmt: skip
# ICDAR names the annotation of NAME.jpg gt_NAME.txt.
GROUND_TRUTH_PREFIX = "gt_"


def _normalize_name(name: str) -> str:
    """Return a key under which names are equal if Windows or macOS treats them as equal."""
    return unicodedata.normalize("NFC", name).casefold()


def _measure_proximity(first: Path, second: Path) -> tuple[int, int]:
    """Return the depth of the common ancestor, and the number of shared directory names."""
    common_ancestor = Path(os.path.commonpath([first, second]))
    return len(common_ancestor.parts), len(set(first.parts) & set(second.parts))


class ImageIndex:
    """The image files of a dataset, by directory and by name.

    Args:
        root: The dataset directory.
        files: Every file under `root`.
    """

    def __init__(self, root: Path, files: Iterable[Path]) -> None:
        self._root = root
        self._images_by_stem: dict[str, list[Path]] = defaultdict(list)
        self._image_directories: set[Path] = set()
        for path in files:
            if path.suffix.lower() in IMAGE_SUFFIXES:
                self._images_by_stem[_normalize_name(path.stem)].append(path)
                self._image_directories.add(path.parent)

    def has_stem(self, stem: str) -> bool:
        """Return True if any image is named `stem` plus an image suffix."""
        return _normalize_name(stem) in self._images_by_stem

    def pair_annotations(
        self, listed: Sequence[Annotation], sidecars: Sequence[Annotation]
    ) -> dict[Annotation, Path]:
        """Return the image of each annotation that has one.

        Args:
            listed: Rows of files that list many images, which are paired by their stored path.
            sidecars: Files that annotate one image, which are paired by their own name.

        Raises:
            DatasetError: Several images match an annotation equally well.
        """
        groups: dict[tuple[Path, PurePosixPath], dict[Annotation, list[Path]]] = defaultdict(dict)
        for annotation in listed:
            group = groups[annotation.source.parent, annotation.image_path.parent]
            group[annotation] = self._find_by_name(annotation.image_path)
        for annotation in sidecars:
            group = groups[annotation.source.parent, PurePosixPath()]
            group[annotation] = self._find_by_stem(annotation.source.stem)

        group_counts = Counter(source_directory for source_directory, _ in groups)
        images = {}
        for (source_directory, stored_directory), candidates in groups.items():
            matching = {path.parent for paths in candidates.values() for path in paths}
            directories = self._resolve_stored_directory(
                source_directory, stored_directory, matching
            )
            # In a listing of several directories, one that is absent has not merely been renamed.
            if not directories and (
                not stored_directory.parts or group_counts[source_directory] == 1
            ):
                directories = self._find_nearest_directories(source_directory, set(group_counts))
            for annotation, paths in candidates.items():
                if paths := [path for path in paths if path.parent in directories]:
                    images[annotation] = _select_image(annotation, paths)
        return images

    def _find_by_name(self, stored_path: PurePosixPath) -> list[Path]:
        paths = self._images_by_stem.get(_normalize_name(stored_path.stem), [])
        return [path for path in paths if path.suffix.lower() == stored_path.suffix.lower()]

    def _find_by_stem(self, stem: str) -> list[Path]:
        stem = _normalize_name(stem)
        return [
            path
            for name in dict.fromkeys((stem, stem.removeprefix(GROUND_TRUTH_PREFIX)))
            for path in self._images_by_stem.get(name, [])
        ]

    def _resolve_stored_directory(
        self, source_directory: Path, stored_directory: PurePosixPath, matching: set[Path]
    ) -> set[Path]:
        """Return the one directory that `stored_directory` denotes here, or an empty set.

        Args:
            source_directory: The directory of the annotation file.
            stored_directory: The directory part of the stored image paths. It may start with
                directories of another machine, or with a former name of `source_directory`.
            matching: The directories that have an image with one of the annotated names.
        """
        parts = [part for part in stored_directory.parts if not part.startswith("/")]
        tails = [Path(*parts[start:]) for start in range(len(parts))]
        for tail in tails:
            if directory := self._find_directory(source_directory, tail):
                return {directory}
        # PPOCRLabel saves Label.txt beside the images, and prefixes their directory's name.
        if source_directory in matching or (parts and source_directory in self._image_directories):
            return {source_directory}
        depth = len(source_directory.relative_to(self._root).parts)
        for tail in tails:
            for ancestor in source_directory.parents[:depth]:
                if directory := self._find_directory(ancestor, tail):
                    return {directory}
        return set()

    def _find_directory(self, base: Path, relative_path: Path) -> Path | None:
        path = Path(os.path.normpath(base / relative_path))
        if not os.path.isdir(path):
            return None
        if path in self._image_directories:
            return path
        # The same directory may be spelled in another letter case, or through a symbolic link.
        return next((known for known in self._image_directories if known.samefile(path)), path)

    def _find_nearest_directories(
        self, source_directory: Path, source_directories: set[Path]
    ) -> set[Path]:
        """Return the nearest image directories, except those nearer to other annotations."""
        proximities = {
            directory: _measure_proximity(source_directory, directory)
            for directory in self._image_directories
        }
        max_proximity = max(proximities.values(), default=None)
        return {
            directory
            for directory, proximity in proximities.items()
            if proximity == max_proximity
            and all(
                _measure_proximity(other, directory) <= proximity for other in source_directories
            )
        }


def _select_image(annotation: Annotation, paths: list[Path]) -> Path:
    """Return the image whose name matches best: the stated name first, then the exact stem."""
    stem = annotation.source.stem
    is_icdar_file = annotation.source.suffix.lower() == ".txt"
    expected_stem = stem.removeprefix(GROUND_TRUTH_PREFIX) if is_icdar_file else stem
    ranks = [
        (path.name == annotation.image_path.name, path.stem == expected_stem) for path in paths
    ]
    best_paths = [path for path, rank in zip(paths, ranks, strict=True) if rank == max(ranks)]
    if len(best_paths) > 1:
        raise DatasetError(
            f"{annotation.location}: matches both {best_paths[0]} and {best_paths[1]}; "
            "rename one image, or move the annotation beside its image"
        )
    return best_paths[0]
