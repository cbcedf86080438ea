"""G while a `roc` search runs, on samples of its own, so that the reported ones steer nothing."""

import math
from collections.abc import Callable

import numpy as np

from skerry_engine.archive.population import Population
from skerry_engine.indicators import coverage
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.problems.monitor import LazyFront, Monitor, MonitorState, Reading, with_log10

_SAMPLES = 4_096
_FEWEST_HITS = 20  # below this, G is too coarse to read from uniform samples


class RunningG(Monitor):
    """Follows G. `rates_of` turns archive points (n, n_cells) into rates."""

    def __init__(self, layout: CellLayout, rates_of: Callable[[np.ndarray], np.ndarray]) -> None:
        self._layout, self._rates_of = layout, rates_of

    def covered(self, points: np.ndarray) -> np.ndarray:
        count = min(_SAMPLES, 400_000 // self._layout.n_cells)
        samples = coverage.region_samples(self._layout.n_classes, count, coverage.RUNNING)
        return coverage.reached(self._rates_of(points), samples)

    def update(
        self, state: MonitorState, covered: np.ndarray, added: Population, front: LazyFront
    ) -> Reading:
        state.covered = covered if state.covered is None else covered | state.covered
        if state.covered.sum() >= _FEWEST_HITS:
            return with_log10(float(state.covered.mean()))
        return self._update_while_small(state, self._rates_of(added.points), front)

    def thinning_loss(
        self, state: MonitorState, front: Population, value: float | None
    ) -> float | None:
        """The covered samples include those of the members that were dropped."""
        if state.covered is None or state.covered.sum() < _FEWEST_HITS:
            kept = coverage.g_of(self._rates_of(front.points), stream=coverage.RUNNING).value
            return max(0, (value or 0) - (kept or 0))
        return float(state.covered.mean() - self.covered(front.points).mean())

    def _update_while_small(
        self, state: MonitorState, rates: np.ndarray, front: LazyFront
    ) -> Reading:
        """Measure G each time the members have doubled; in between, follow their summed corners."""
        corners = coverage.log_sum(coverage.log_corner_shares(rates))
        state.log_corners = float(np.logaddexp(state.log_corners, corners))
        state.members += len(rates)
        if not np.isfinite(state.log_corners):
            return 0, None
        log10_corners = state.log_corners / math.log(10)
        if state.members >= 2 * state.measured_at:
            sampling = {"uniform": _SAMPLES, "aimed": 500, "stream": coverage.RUNNING}
            log10 = coverage.g_of(self._rates_of(front().points), **sampling).log10
            state.log10_overlap = 0 if log10 is None else log10 - log10_corners
            state.measured_at = state.members
        log10 = min(0, log10_corners + state.log10_overlap)
        return 10**log10, log10
