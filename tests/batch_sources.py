"""Batch sources that worker processes can import without Keras."""

import os

import numpy as np


def build_growing_batch(step):
    return {"image": np.full((step + 1, 16), step), "lengths": np.arange(step, dtype=np.int32)}


def exit_process(step):
    os._exit(1)
