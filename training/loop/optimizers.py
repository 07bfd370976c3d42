"""Build the Keras optimizer of a recipe."""

import keras
from keras import ops

from ocr_core.config import Tensor
from ocr_core.fused import get_compute_dtype, should_use_fused_kernels
from training.loop.keras_internals import get_momentum, get_variable_path
from training.loop.schedule import OptimizerConfig

SGD_MOMENTUM = 0.9
MUON_MOMENTUM = 0.95
ADAM_BETA_2 = 0.99
SGD_CLIP_NORM, ADAM_CLIP_NORM = 10, 5
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5
# Muon's update is scaled to this RMS, which is typical of Adam, so both share one learning rate.
MUON_UPDATE_RMS = 0.2
# Under Muon, AdamW updates the output layers, the first convolution and the depthwise kernels.
ADAM_PATH_PARTS = ("head_", "conv1/", "_depthwise/")
_EPSILON = 1e-7


def _orthogonalize(matrix: Tensor) -> Tensor:
    """Approximate the nearest semi-orthogonal matrix. `matrix` has no more rows than columns."""
    x = matrix / (ops.sqrt(ops.sum(matrix * matrix)) + _EPSILON)
    x = ops.cast(x, get_compute_dtype() if should_use_fused_kernels() else "float32")
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = ops.matmul(x, ops.transpose(x))
        x = linear * x + ops.matmul(cubic * gram + quintic * ops.matmul(gram, gram), x)
    return ops.cast(x, "float32")


class ConvMuon(keras.optimizers.AdamW):
    """Muon (Jordan et al. 2024) for hidden kernels, and AdamW for all other variables.

    `keras.optimizers.Muon` uses AdamW for convolutions, which hold most of these networks' weights.
    """

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        path = get_variable_path(self, variable)
        if len(variable.shape) < 2 or any(part in path for part in ADAM_PATH_PARTS):
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = get_momentum(self, variable)
        self.assign(momentum, MUON_MOMENTUM * momentum + gradient)
        update = ops.reshape(gradient + MUON_MOMENTUM * momentum, (-1, variable.shape[-1]))
        is_tall = update.shape[0] > update.shape[1]
        update = _orthogonalize(ops.transpose(update) if is_tall else update)
        update *= MUON_UPDATE_RMS * update.shape[1] ** 0.5 * learning_rate
        update = ops.transpose(update) if is_tall else update
        self.assign_sub(variable, ops.reshape(update, variable.shape))


def build_optimizer(config: OptimizerConfig, replica_count: int = 1) -> keras.optimizers.Optimizer:
    """Return the optimizer for `config.method`, with gradient clipping and weight decay.

    Under a float16 dtype policy it is wrapped in a LossScaleOptimizer.
    The clip norm applies to each replica's fraction of the gradient: see `TrainingModel.train_step`.
    """
    if config.method == "sgd":
        # Keras decouples weight decay from the momentum. This factor matches classic L2 decay.
        weight_decay = config.weight_decay / (1 - SGD_MOMENTUM)
        optimizer = keras.optimizers.SGD(
            config.learning_rate,
            SGD_MOMENTUM,
            weight_decay=weight_decay,
            global_clipnorm=SGD_CLIP_NORM / replica_count,
        )
    else:
        optimizer_class = ConvMuon if config.method == "muon" else keras.optimizers.AdamW
        optimizer = optimizer_class(
            config.learning_rate,
            weight_decay=config.weight_decay,
            beta_2=ADAM_BETA_2,
            global_clipnorm=ADAM_CLIP_NORM / replica_count,
        )
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    # `compile` would not add loss scaling, because the compiled `TrainingModel` is float32.
    if keras.config.dtype_policy().compute_dtype == "float16":
        return keras.optimizers.LossScaleOptimizer(optimizer)
    return optimizer
