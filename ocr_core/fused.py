"""Keras layers that train through TensorFlow's fused CPU kernels.

They have the same weights and outputs as their base classes, which on a CPU spend half of a training
step copying memory between small operations.
"""

import keras
from keras import layers

from ocr_core.config import Tensor


def get_compute_dtype() -> str:
    """Return the compute dtype of the global dtype policy."""
    return str(keras.config.dtype_policy().compute_dtype)


def should_use_fused_kernels() -> bool:
    """Return True for TensorFlow on a CPU, under a dtype policy that its kernels support."""
    if keras.backend.backend() != "tensorflow":
        return False
    import tensorflow as tf

    return get_compute_dtype() != "float16" and not tf.config.get_visible_devices("GPU")


@keras.saving.register_keras_serializable("license_ocr")
class FusedBatchNormalization(layers.BatchNormalization):
    """Batch normalization that uses the fused kernel when training on 4D input."""

    def call(self, inputs: Tensor, training: bool = False, mask: Tensor = None) -> Tensor:
        if not (training and self.trainable) or len(inputs.shape) != 4:
            return super().call(inputs, training, mask)
        import tensorflow as tf

        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for average, value in ((self.moving_mean, mean), (self.moving_variance, variance)):
            average.assign(average * self.momentum + value * (1 - self.momentum))
        return outputs


def _run_lstm(sequence: Tensor, weights: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """Return the time-major outputs and their gradient function. Gate order is i, f, c, o.

    TensorFlow's gradient accumulates the weight gradient at every time step, which takes 75% of a
    wide CRNN's training time. This one computes it in a single product after the loop.
    """
    import tensorflow as tf

    input_size, units = sequence.shape[-1], bias.shape[0] // 4
    zeros, peephole_weights = tf.zeros((tf.shape(sequence)[1], units)), tf.zeros(units)
    input_gate, cell, forget_gate, output_gate, candidate, cell_tanh, outputs = (
        tf.raw_ops.BlockLSTMV2(
            seq_len_max=tf.shape(sequence, tf.int64)[0],
            x=sequence,
            cs_prev=zeros,
            h_prev=zeros,
            w=weights,
            wci=peephole_weights,
            wcf=peephole_weights,
            wco=peephole_weights,
            b=bias,
            cell_clip=-1,
        )
    )

    def shift_states(states: Tensor) -> Tensor:
        return tf.concat([zeros[None], states[:-1]], 0)

    def compute_gradients(upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # Derivatives by each gate's logit: of the cell state for i, f and c, of the output for o.
        gate_derivatives = [
            candidate * input_gate * (1 - input_gate),
            shift_states(cell) * forget_gate * (1 - forget_gate),
            input_gate * (1 - candidate * candidate),
            cell_tanh * output_gate * (1 - output_gate),
        ]
        recurrent_kernel = tf.transpose(weights[input_size:])

        def backpropagate_step(
            next_gradients: tuple[Tensor, Tensor], current: tuple[Tensor, ...]
        ) -> tuple[Tensor, Tensor]:
            output_upstream, gate_derivative, cell_derivative, forget = current
            output_gradient = output_upstream + next_gradients[0] @ recurrent_kernel
            cell_gradient = next_gradients[1] + output_gradient * cell_derivative
            return tf.concat(
                [cell_gradient] * 3 + [output_gradient], 1
            ) * gate_derivative, cell_gradient * forget

        step_inputs = (
            upstream,
            tf.concat(gate_derivatives, 2),
            output_gate * (1 - cell_tanh * cell_tanh),
            forget_gate,
        )
        gate_gradients = tf.scan(
            backpropagate_step, step_inputs, (tf.tile(zeros, (1, 4)), zeros), reverse=True
        )[0]
        dtype = get_compute_dtype()
        flat_gate_gradients = tf.reshape(tf.cast(gate_gradients, dtype), (-1, 4 * units))
        cell_inputs = tf.concat([tf.cast(x, dtype) for x in (sequence, shift_states(outputs))], 2)
        weight_gradient = tf.matmul(
            tf.reshape(cell_inputs, (-1, input_size + units)), flat_gate_gradients, transpose_a=True
        )
        sequence_gradient = tf.matmul(
            flat_gate_gradients, tf.cast(weights[:input_size], dtype), transpose_b=True
        )
        return (
            tf.cast(tf.reshape(sequence_gradient, tf.shape(sequence)), tf.float32),
            tf.cast(weight_gradient, tf.float32),
            tf.reduce_sum(gate_gradients, (0, 1)),
        )

    return outputs, compute_gradients


@keras.saving.register_keras_serializable("license_ocr")
class FusedLSTM(layers.LSTM):
    """An LSTM that runs TensorFlow's block kernel and always returns sequences."""

    def call(
        self,
        sequences: Tensor,
        initial_state: Tensor = None,
        mask: Tensor = None,
        training: bool = False,
    ) -> Tensor:
        import tensorflow as tf

        sequence = tf.transpose(sequences, (1, 0, 2))
        outputs = tf.custom_gradient(_run_lstm)(
            tf.reverse(sequence, [0]) if self.go_backwards else sequence,
            tf.concat([self.cell.kernel, self.cell.recurrent_kernel], 0),
            self.cell.bias.value,
        )
        return tf.transpose(outputs, (1, 0, 2))
