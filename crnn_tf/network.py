"""The CRNN: convolutions, BiLSTM, and a classifier for each frame.

A frame's distribution is factored: one logit for non-blank against the CTC blank, and a softmax over
the characters. About 80% of frames are blank and the softmax is the most expensive layer, so training
and inference evaluate it only on the frames most likely to be non-blank.

Model files store the non-blank output and its layers under the name `ink`.
"""

import keras
from keras import layers, ops

from crnn_tf.config import RecognizerConfig
from crnn_tf.convnext import apply_convnext
from ocr_core.config import Tensor
from ocr_core.layers import BATCH_NORM_MOMENTUM, apply_bilstm, apply_convolutions, to_float32

CANDIDATE_COUNT = 8
# Frames with a non-blank probability below 1/400 are treated as blank.
MIN_NONBLANK_LOGIT = -6.0
# Matches the prior: about one frame in five is not blank.
INITIAL_NONBLANK_LOGIT = -1.5


def build_network(config: RecognizerConfig, portable: bool = False) -> keras.Model:
    """Build a recognizer network with initial weights.

    Args:
        config: The architecture.
        portable: If True, use only operations that can be exported.

    Returns:
        A model from (batch, height, width, 1) to the non-blank logits `ink` (batch, frames, 1) and
        the character `logits` (batch, frames, characters).
    """
    image = keras.Input((config.height, None, 1), name="image")
    if config.convnext_depths:
        x = apply_convnext(image, config.convolutions, config.convnext_depths)
    else:
        x = apply_convolutions(image, config.convolutions, portable)
    x = layers.Permute((2, 1, 3), name="by_column")(x)
    x = layers.Reshape((-1, x.shape[2] * x.shape[3]), name="columns")(x)
    if config.column_size:
        x = layers.Dense(config.column_size, use_bias=False, name="project")(x)
        x = layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM, name="project_norm")(x)
        x = layers.ReLU(name="project_relu")(x)
    columns = x
    for index, units in enumerate(config.lstm_units, 1):
        x = apply_bilstm(x, units, f"bilstm{index}", portable)
    if config.skip_connection:
        x = layers.Concatenate(name="shortcut")([columns, x])
    # Repeated digits need narrow frames. Upsampling here keeps the preceding layers cheap.
    frames_per_column = config.stride[1] // config.frame_width
    nonblank_logits = layers.Dense(
        frames_per_column,
        name="head_ink",
        bias_initializer=keras.initializers.Constant(INITIAL_NONBLANK_LOGIT),
    )(x)
    nonblank_logits = layers.Reshape((-1, 1), name="ink")(nonblank_logits)
    if config.bottleneck_size:
        x = layers.Dense(frames_per_column * config.bottleneck_size, name="bottleneck")(x)
    x = layers.Reshape((-1, x.shape[-1] // frames_per_column), name="frames")(x)
    logits = layers.Dense(len(config.charset), name="head_characters")(x)
    return keras.Model(image, {"ink": nonblank_logits, "logits": logits}, name=config.name)


def split_classifier(network: keras.Model) -> tuple[keras.Model, layers.Dense]:
    """Return a model that outputs (non-blank logits, frame features), and the classifier layer."""
    outputs = [network.get_layer(name).output for name in ("ink", "frames")]
    return keras.Model(network.input, outputs), network.get_layer("head_characters")


class InferenceModel(keras.Model):
    """The exported model, which returns the top characters of each possibly non-blank frame.

    Outputs, for n such frames: `frames` (n,), their index in the flattened batch; `ink` (n,), the
    non-blank probability; `characters` and `probabilities` (n, CANDIDATE_COUNT), given non-blank.
    With `keep_all_frames`, n is the number of all frames, so the shapes are static, as XLA requires.
    """

    def __init__(self, network: keras.Model, keep_all_frames: bool = False) -> None:
        super().__init__(dtype="float32")
        self.body, self.classifier = split_classifier(network)
        self.keep_all_frames = keep_all_frames
        self.built = True

    def call(self, image: Tensor) -> dict[str, Tensor]:
        nonblank_logits, features = self.body(image)
        nonblank_logits = ops.reshape(nonblank_logits, (-1,))
        if self.keep_all_frames:
            frame_count = ops.shape(nonblank_logits)[0]
        else:
            is_candidate = ops.cast(nonblank_logits > MIN_NONBLANK_LOGIT, "int32")
            # At least one frame, because some runtimes reject empty tensors.
            frame_count = ops.maximum(ops.sum(is_candidate), 1)
        nonblank_logits, frames = ops.top_k(nonblank_logits, frame_count)
        features = ops.take(ops.reshape(features, (-1, features.shape[-1])), frames, axis=0)
        probabilities, characters = ops.top_k(
            ops.softmax(to_float32(self.classifier(features))),
            min(CANDIDATE_COUNT, self.classifier.units),
        )
        return {
            "characters": characters,
            "frames": frames,
            "ink": ops.sigmoid(nonblank_logits),
            "probabilities": probabilities,
        }
