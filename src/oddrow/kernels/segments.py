"""Cut a sequence into stretches of one state each, at the least cost (Viterbi's algorithm)."""

from oddrow.kernels.jit import kernel
from oddrow.support.arrays import Floats, Ints


@kernel
def cheapest_states(costs: Floats, entries: Floats, states: Ints) -> float:
    """Fill `states`, one for each step, and return their total cost.

    `costs` is (steps, states) and is overwritten. Changing to a state costs its `entries`.
    """
    steps, width = costs.shape
    for step in range(steps):
        best = 0
        for state in range(width):
            if step:
                changing = costs[step - 1, states[step - 1]] + entries[state]
                costs[step, state] += min(costs[step - 1, state], changing)
            if costs[step, state] < costs[step, best]:
                best = state
        states[step] = best
    total: float = costs[steps - 1, states[steps - 1]]
    for step in range(steps - 2, -1, -1):
        following = states[step + 1]
        if costs[step, following] <= costs[step, states[step]] + entries[following]:
            states[step] = following
    return total
