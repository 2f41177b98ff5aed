"""A small network that learns to rebuild rows, and to disregard those that it cannot."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oddrow.kernels.product import product
from oddrow.support.arrays import Floats, Singles
from oddrow.support.pool import Pace

BATCH = 128
# A row's weight in the loss halves when its error is this many times the batch's median.
TOLERATED_ERROR = 4.0
MOMENTUM, MEMORY = 0.9, 0.99


@dataclass(frozen=True)
class Network:
    """Four layers, as (inputs + 1, outputs) with the bias last. The first and third end in tanh."""

    layers: tuple[Floats, ...]

    def rebuild(self, rows: Floats) -> Floats:
        for depth, layer in enumerate(self.layers):
            rows = product(rows, layer[:-1]) + layer[-1]
            if depth % 2 == 0:
                np.tanh(rows, out=rows)
        return rows


def train(
    rows: Singles,
    hidden: int,
    bottleneck: int,
    steps: int,
    rate: float,
    noise: float,
    rng: np.random.Generator,
) -> Network:
    """Adam on a Cauchy loss, under which a row's pull fades as its error grows.

    Inputs are shaken by `noise`, fading as it goes, so that no lone row is learnt by heart.
    """
    width = rows.shape[1]
    shapes = [(a + 1, b) for a, b in pairwise((width, hidden, bottleneck, hidden, width))]
    ends = np.cumsum([a * b for a, b in shapes])
    # One flat vector each, so that an update costs a few array operations whatever the depth.
    weights, gradient, velocity, power = np.zeros((4, ends[-1]), np.float32)
    layers, slopes = (
        [part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)]
        for flat in (weights, gradient)
    )
    for depth, layer in enumerate(layers):
        layer[:-1] = rng.normal(size=layer[:-1].shape) / np.sqrt(len(layer)) * (depth < 3)
        layer[-1] = rng.normal(size=layer.shape[1]) * (depth % 2 == 0) * 0.7
    shakes = rng.standard_normal((4096 + BATCH, width), np.float32)
    batches, offsets = rng.integers(len(rows), size=(steps, BATCH)), rng.integers(4096, size=steps)
    pace = Pace("Training the network", steps)
    for step in range(steps):
        targets, left = rows.take(batches[step], axis=0), 1 - step / steps
        shaken = targets + shakes[offsets[step] : offsets[step] + BATCH] * (noise * left)
        _backpropagate(layers, shaken, targets, slopes)
        velocity += (1 - MOMENTUM) * (gradient - velocity)
        power += (1 - MEMORY) * (gradient * gradient - power)
        stride = rate * min(1, 2 * left) * (1 - MEMORY ** (step + 1)) ** 0.5
        weights -= stride * velocity / (np.sqrt(power) + 1e-6)
        if step % 100 == 0 or step == steps - 1:
            pace.reach(step + 1)
    return Network(tuple(layer.astype(np.float64) for layer in layers))


def _backpropagate(
    layers: list[Singles], inputs: Singles, targets: Singles, slopes: list[Singles]
) -> None:
    outputs = [inputs]
    for depth, layer in enumerate(layers):
        output = outputs[-1] @ layer[:-1]
        output += layer[-1]
        outputs.append(np.tanh(output, out=output) if depth % 2 == 0 else output)
    pull = outputs.pop() - targets
    errors = np.einsum("rc,rc->r", pull, pull)
    tolerance = TOLERATED_ERROR * np.sort(errors)[BATCH // 2] + 0.01 * targets.shape[1]
    pull *= (tolerance / (tolerance + errors))[:, None]
    for depth in reversed(range(len(layers))):
        np.matmul(outputs[depth].T, pull, out=slopes[depth][:-1])
        np.add.reduce(pull, axis=0, out=slopes[depth][-1])
        if depth:
            pull = pull @ layers[depth][:-1].T
        if depth % 2:
            pull *= 1 - outputs[depth] * outputs[depth]
