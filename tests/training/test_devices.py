"""Training on two logical CPU devices, and on two hosts."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, start_process

from training.loop.optimizers import SGD_CLIP_NORM


def start_training(mode, directory, **environment):
    directory.mkdir(exist_ok=True)
    # A batch worker would import a script, and TensorFlow with it, but not the code of -c.
    command = (sys.executable, "-c", "import replica_runs; replica_runs.main()", mode, directory)
    environment["PYTHONPATH"] = os.pathsep.join(map(str, (ROOT, ROOT / "tests")))
    return start_process(*command, cwd=ROOT, stdout=subprocess.PIPE, env=os.environ | environment)


def read_result(process):
    return json.loads(process.communicate(timeout=240)[0])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with start_training("devices", tmp_path_factory.mktemp("replicas")) as process:
        return read_result(process)


def test_two_devices_converge(results):
    assert "2 replicas" in results["description"]
    assert results["loss"] < 0.2


def test_clipping_applies_to_the_mean_gradient(results):
    assert results["unclipped"] == pytest.approx([3, 4])
    assert results["clipped"] == pytest.approx(np.array([0.6, 0.8]) * SGD_CLIP_NORM)


def test_loss_scaling_leaves_the_update_unchanged(results):
    assert results["scaled"] == pytest.approx(results["clipped"])


def test_overflow_on_second_replica_skips_the_step(results):
    assert results["overflow"] == [0, 0]


def test_command_raises_batch_size_to_replica_count(results):
    assert results["returncode"] == 0, results["stderr"]
    assert "The batch size is 2, not 1" in results["stderr"]


def test_two_hosts_converge_to_identical_weights(tmp_path):
    with socket.socket() as first_socket, socket.socket() as second_socket:
        cluster = {"worker": []}
        for listener in (first_socket, second_socket):
            listener.bind(("127.0.0.1", 0))
            cluster["worker"].append(f"127.0.0.1:{listener.getsockname()[1]}")
    hosts = [
        start_training(
            "host",
            tmp_path / str(index),
            TF_CONFIG=json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}}),
        )
        for index in (0, 1)
    ]
    with hosts[0] as first_process, hosts[1] as second_process:
        first, second = read_result(first_process), read_result(second_process)
    assert max(first.pop("loss"), second.pop("loss")) < 0.2
    assert first == second
    assert "2 replicas" in first["description"]
