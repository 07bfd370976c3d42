"""Select the devices, the distribution strategy and the dtype policy."""

import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import keras
import numpy as np

from ocr_core.config import Tensor
from ocr_core.runners import get_usable_core_count
from ocr_core.samples import Array
from training.loop.runs import RunError

MAX_DEFAULT_WORKER_COUNT = 12
# NVIDIA's Ampere generation was the first with bfloat16.
MIN_BFLOAT16_COMPUTE_CAPABILITY = 8


def _has_nvidia_gpu() -> bool:
    executable = shutil.which("nvidia-smi")
    return (
        bool(executable)
        and b"GPU 0" in subprocess.run([str(executable), "-L"], capture_output=True).stdout
    )


def _has_bfloat16_cpu() -> bool:
    cpu_info = Path("/proc/cpuinfo")
    return cpu_info.exists() and "avx512_bf16" in cpu_info.read_text()


def select_gpu_precision(compute_capabilities: Sequence[int]) -> str:
    """Return the mixed dtype policy that GPUs of these major compute capabilities all support."""
    has_bfloat16 = min(compute_capabilities) >= MIN_BFLOAT16_COMPUTE_CAPABILITY
    return "mixed_bfloat16" if has_bfloat16 else "mixed_float16"


def _configure_jax(force_cpu: bool, use_mixed_precision: bool) -> str:
    import jax

    if force_cpu:
        jax.config.update("jax_platforms", "cpu")
    device = jax.devices()[0]
    precision = "float32"
    if use_mixed_precision and device.platform == "gpu":
        # "8.0" on an NVIDIA GPU, but an architecture name on others.
        major = str(device.compute_capability).partition(".")[0]
        precision = select_gpu_precision([int(major) if major.isdigit() else 0])
    keras.config.set_dtype_policy(precision)
    return f"{device.device_kind} in {precision}, through JAX"


def configure_devices(
    force_cpu: bool, thread_count: int | None, use_mixed_precision: bool
) -> tuple[AbstractContextManager[Any], str]:
    """Configure the backend and set the global dtype policy.

    Args:
        force_cpu: If True, use no GPU.
        thread_count: TensorFlow's thread count, or None for every core.
        use_mixed_precision: If True, compute in 16 bits where the device supports it.

    Returns:
        The scope in which to build and train, and a description of the devices.

    Raises:
        RunError: An NVIDIA GPU is present but TensorFlow cannot use it.
    """
    if (backend := keras.backend.backend()) == "jax":
        return nullcontext(), _configure_jax(force_cpu, use_mixed_precision)
    if backend != "tensorflow":
        return nullcontext(), f"the default device of {backend}"
    import tensorflow as tf

    if thread_count:
        tf.config.threading.set_intra_op_parallelism_threads(thread_count)
        tf.config.threading.set_inter_op_parallelism_threads(thread_count)
    if force_cpu:
        tf.config.set_visible_devices([], "GPU")
    gpus = tf.config.get_visible_devices("GPU")
    if not gpus and not force_cpu and _has_nvidia_gpu():
        raise RunError(
            "an NVIDIA GPU is present but TensorFlow cannot use it: "
            'run pip install "tensorflow[and-cuda]", or add --cpu'
        )
    gpu_details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
    precision = "float32"
    if use_mixed_precision and gpus:
        capabilities = [details.get("compute_capability", (0, 0))[0] for details in gpu_details]
        precision = select_gpu_precision(capabilities)
    elif use_mixed_precision and _has_bfloat16_cpu():
        precision = "mixed_bfloat16"
    keras.config.set_dtype_policy(precision)

    names = [details.get("device_name", "GPU") for details in gpu_details]
    description = f"{', '.join(names) or 'the CPU'} in {precision}"
    if is_multi_host():
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    elif len(devices := tf.config.list_logical_devices("GPU" if gpus else "CPU")) > 1:
        strategy = tf.distribute.MirroredStrategy(devices)
    else:
        return nullcontext(), description
    return strategy.scope(), f"{description}, {strategy.num_replicas_in_sync} replicas"


def has_accelerator() -> bool:
    """Return True if the backend trains on a device other than the CPU."""
    if keras.backend.backend() == "jax":
        import jax

        return bool(jax.default_backend() != "cpu")
    if keras.backend.backend() == "torch":
        import torch

        return bool(torch.cuda.is_available())
    import tensorflow as tf

    return bool(tf.config.get_visible_devices("GPU"))


def get_worker_count(requested_count: int | None) -> int:
    """Return the number of batch workers: `requested_count`, or the default if it is None."""
    if requested_count is not None:
        return requested_count
    # On a CPU, workers would compete with training for the same cores.
    return (
        min(max(get_usable_core_count() - 1, 1), MAX_DEFAULT_WORKER_COUNT)
        if has_accelerator()
        else 0
    )


def is_multi_host() -> bool:
    """Return True if TF_CONFIG makes this process one worker of a TensorFlow cluster."""
    return keras.backend.backend() == "tensorflow" and "TF_CONFIG" in os.environ


def get_replica_count() -> int:
    """Return the number of replicas of the current distribution strategy."""
    if keras.backend.backend() != "tensorflow":
        return 1
    import tensorflow as tf

    return int(tf.distribute.get_strategy().num_replicas_in_sync)


@cache
def _build_host_mean() -> Callable[[Array], Tensor]:
    """Return a compiled all-reduce; an eager one takes about 0.5 seconds."""
    import tensorflow as tf

    strategy = tf.distribute.get_strategy()
    return tf.function(
        lambda value: strategy.reduce("MEAN", strategy.run(tf.identity, [value]), axis=None),
        autograph=False,
    )


def average_over_hosts(value: float) -> float:
    """Return the mean of `value` over all hosts, so that time-based decisions agree between them."""
    return float(_build_host_mean()(np.array(value, np.float32))) if is_multi_host() else value
