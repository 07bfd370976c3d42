"""Average the weights of recognizers that were fine-tuned from the same weights."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from crnn_tf.config import RecognizerConfig
from ocr_core.config import ModelError
from ocr_core.model_files import load_keras_config, save_keras_model


def average_checkpoints(checkpoint_paths: Sequence[Path], output_path: Path) -> None:
    """Write the elementwise mean of the weights in `checkpoint_paths` to `output_path`.

    Raises:
        ModelError: The configurations differ, or `output_path` is not a new .keras file.
    """
    config, *other_configs = (
        load_keras_config(path, RecognizerConfig) for path in checkpoint_paths
    )
    if any(other != config for other in other_configs):
        raise ModelError("the checkpoints have different configurations")
    if output_path.suffix != ".keras" or output_path.exists():
        raise ModelError(f"{output_path}: --out must be a new .keras file")
    from crnn_tf.network import build_network

    network, weight_lists = build_network(config, portable=True), []
    for path in checkpoint_paths:
        network.load_weights(path)
        weight_lists.append(network.get_weights())
    network.set_weights([np.mean(weights, 0) for weights in zip(*weight_lists, strict=True)])
    save_keras_model(network, config, output_path)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.average", description=__doc__)
    parser.add_argument("checkpoints", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    args = parser.parse_args(argv)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        average_checkpoints(args.checkpoints, args.out)
    except (ModelError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
