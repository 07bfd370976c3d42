"""The optimizer configuration and its learning rate schedule."""

import math
from dataclasses import dataclass
from typing import Literal

# The lowest factors on the learning rate at the start of warmup and at the end of linear decay.
MIN_WARMUP_FACTOR, MIN_LINEAR_FACTOR = 0.01, 0.005
# Step decay applies STEP_DECAY_FACTOR after this fraction of the steps that follow warmup.
STEP_DECAY_START, STEP_DECAY_FACTOR = 0.8, 0.1
# Linear decay covers this last fraction of the steps that follow warmup.
LINEAR_DECAY_FRACTION = 0.8


@dataclass(frozen=True)
class OptimizerConfig:
    """The optimizer, its peak learning rate and the default length of a run."""

    method: Literal["sgd", "adam", "muon"]
    learning_rate: float
    steps: int
    weight_decay: float
    # The fraction of the run over which the learning rate rises to its peak.
    warmup_fraction: float
    decay: Literal["cosine", "linear", "step"]

    def get_learning_rate(self, completed_fraction: float) -> float:
        """Return the learning rate after `completed_fraction`, from 0 to 1, of the run."""
        warmup = self.warmup_fraction
        if completed_fraction < warmup:
            return self.learning_rate * max(completed_fraction / warmup, MIN_WARMUP_FACTOR)
        decay_progress = min((completed_fraction - warmup) / (1 - warmup), 1)
        if self.decay == "step":
            factor = 1 if decay_progress < STEP_DECAY_START else STEP_DECAY_FACTOR
        elif self.decay == "linear":
            factor = max(min(1, (1 - decay_progress) / LINEAR_DECAY_FRACTION), MIN_LINEAR_FACTOR)
        else:
            factor = (1 + math.cos(math.pi * decay_progress)) / 2
        return self.learning_rate * factor
