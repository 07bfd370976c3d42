"""The Keras model that `fit` trains."""

from typing import Any

import keras

from ocr_core.config import Tensor
from training.loop import devices
from training.loop.keras_internals import PrebuiltModel
from training.loop.runs import CheckpointVariables


class TrainingModel(PrebuiltModel):
    """Minimizes the sum of the losses that `loss_model` returns, and logs the mean of each."""

    def __init__(self, loss_model: keras.Model) -> None:
        super().__init__(dtype="float32")
        self.loss_model = loss_model
        self.loss_means = {name: keras.metrics.Mean(name=name) for name in loss_model.loss_names}
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        return self.loss_model(batch, training=training)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        for name, mean in self.loss_means.items():
            mean.update_state(y_pred[name])
        return sum(y_pred.values()) / devices.get_replica_count()

    def train_step(self, *args: Any) -> Any:
        """With several replicas, synchronize the gradients before the optimizer sees them.

        Keras clips and checks each replica's gradients, and only then sums them. Here each replica
        gets the same 1/n of the total, which `build_optimizer` clips at 1/n of the limit.
        """
        if devices.get_replica_count() == 1:
            return super().train_step(*args)
        import tensorflow as tf

        (batch,) = args
        with tf.GradientTape() as tape:
            losses = self(batch, training=True)
            loss = self.optimizer.scale_loss(self.compute_loss(y_pred=losses))
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, self.trainable_weights))
        gradients = tf.distribute.get_replica_context().all_reduce("MEAN", list(gradients))
        self.optimizer.apply(gradients, self.trainable_weights)
        # Over several hosts, Keras can reduce vectors but not scalars.
        shape = (1,) if devices.is_multi_host() else ()
        return {name: tf.reshape(mean.result(), shape) for name, mean in self.loss_means.items()}

    def get_checkpoint_variables(self) -> CheckpointVariables:
        """Return the weights and the optimizer state.

        The loss scale is optional, so that a run can resume under another dtype policy.
        """
        optimizer, loss_scale_variables = self.optimizer, {}
        if isinstance(optimizer, keras.optimizers.LossScaleOptimizer):
            loss_scale_variables = {
                "loss_scale": optimizer.dynamic_scale,
                "loss_scale_steps": optimizer.step_counter,
            }
            optimizer = optimizer.inner_optimizer
        return CheckpointVariables(
            [*self.loss_model.weights, *optimizer.variables], loss_scale_variables
        )
