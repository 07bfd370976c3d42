"""Training runs on several replicas, which need a new process to configure TensorFlow's devices.

`main` takes `devices|host DIRECTORY` from the command line, and prints the results as JSON.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from command_helpers import run_trainer
from helpers import ROOT
from training_helpers import (
    OPTIMIZER_CONFIG,
    TINY_DETECTOR,
    build_detector_task,
    build_task,
)

from ctpn_tf.network import build_network
from ocr_core.model_files import save_keras_model
from training import export
from training.loop import devices
from training.loop.runs import Run
from training.loop.schedule import OptimizerConfig
from training.loop.trainer import RunLimits, train_model


class LinearLoss(keras.Model):
    """A loss whose gradient is the mean row of its batch."""

    loss_names = ("linear",)

    def __init__(self):
        super().__init__(dtype="float32")
        self.vector = self.add_weight((2,), "zeros")
        self.built = True

    def call(self, batch, training=False):
        return {"linear": keras.ops.mean(keras.ops.sum(batch["image"] * self.vector, -1))}


def compute_update(directory, policy, gradients):
    """Return the update of one SGD step, with one row of `gradients` on each replica."""
    keras.config.set_dtype_policy(policy)
    loss_model = LinearLoss()
    task = build_task(loss_model, lambda step: {"image": np.float32(gradients)})
    run = Run(Path(tempfile.mkdtemp(dir=directory)))
    train_model(task, OptimizerConfig("sgd", 1.0, 1, 0, 0, "step"), RunLimits(1), run)
    return (-loss_model.vector.numpy()).tolist()


def train_detector(directory, description):
    network, task = build_detector_task()
    limits = RunLimits(60, checkpoint_minutes=0.05)
    history = train_model(task, OPTIMIZER_CONFIG, limits, Run(directory)).history
    return {
        "description": description,
        "mean_pid": devices.average_over_hosts(os.getpid()),
        "weight_sum": float(network.get_weights()[0].sum()),
        "loss": history[-2]["classification"],
    }


def run_command(directory):
    save_keras_model(
        build_network(TINY_DETECTOR, portable=True), TINY_DETECTOR, directory / "tiny.keras"
    )
    export.export_model = lambda *args: None
    options = "--recipe tian --init tiny.keras --pages 0 --long-side 256 --steps 2 --workers 1"
    data_options = ("--data", ROOT / "datasets/samples")
    process = run_trainer(
        "train_ctpn.py", *options.split(), "--float32", *data_options, cwd=directory
    )
    return {"returncode": process.returncode, "stderr": process.stderr}


def run_on_two_devices(directory):
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    scope, description = devices.configure_devices(True, None, False)
    with scope:
        results = train_detector(directory, description)
        results |= {
            "unclipped": compute_update(directory, "float32", [[100, 0], [-94, 8]]),
            "clipped": compute_update(directory, "float32", [[60, 0], [0, 80]]),
            "scaled": compute_update(directory, "mixed_float16", [[60, 0], [0, 80]]),
            "overflow": compute_update(directory, "mixed_float16", [[1, 1], [1e36, 1]]),
        }
    keras.config.set_dtype_policy("float32")
    return results | run_command(directory)


def run_as_host(directory):
    scope, description = devices.configure_devices(True, None, False)
    with scope:
        return train_detector(directory, description)


def main():
    Run.plot_history = lambda *args: None
    run_mode = {"devices": run_on_two_devices, "host": run_as_host}[sys.argv[1]]
    print(json.dumps(run_mode(Path(sys.argv[2]))))
