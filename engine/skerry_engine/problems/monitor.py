"""Following a front's indicator while the search runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skerry_engine.archive.population import Population

NO_SAMPLES = np.empty(0, bool)

# The whole front, which takes time to assemble, so a monitor asks for it only if it must.
LazyFront = Callable[[], Population]
# An indicator's value, and its log10, which is None at zero.
Reading = tuple[float | None, float | None]


@dataclass
class MonitorState:
    """What a monitor keeps from round to round, and in a checkpoint."""

    best: float = 0  # the highest value so far
    covered: np.ndarray | None = None  # (n_samples,): those that any member has ever dominated
    # For a G that is too small to read from uniform samples:
    log_corners: float = -np.inf  # the summed volume that the members dominate
    log10_overlap: float = 0  # G over that sum, when G was last measured
    members: int = 0  # how many there have been
    measured_at: int = 0  # and how many when G was last measured


class Monitor(ABC):
    """Computes the running indicator that progress reports and the plateau rule read."""

    @abstractmethod
    def update(
        self, state: MonitorState, covered: np.ndarray, added: Population, front: LazyFront
    ) -> Reading:
        """The indicator after a round that `added` these members, which have `covered` samples."""

    def covered(self, points: np.ndarray) -> np.ndarray:
        """(n_samples,): the running indicator's samples that these points dominate, if any."""
        return NO_SAMPLES

    def front_size(self, n_points: int, front: LazyFront) -> int:
        """The number of members that users would be shown."""
        return n_points

    def thinning_loss(
        self, state: MonitorState, front: Population, value: float | None
    ) -> float | None:
        """What thinning has cost the indicator, whose last reading was `value`."""
        return None


def with_log10(value: float) -> Reading:
    return value, float(np.log10(value)) if value > 0 else None
