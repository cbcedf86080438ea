"""What passes between the islands, the hub and whoever drives them."""

from dataclasses import dataclass, field, replace

import numpy as np

from skerry_engine.formats.container import Document
from skerry_engine.search.batch import Batch


def _no_ids() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Round:
    number: int
    generations: range

    def share(self, island: int, n_islands: int) -> range:
        size = len(self.generations)
        return self.generations[size * island // n_islands : size * (island + 1) // n_islands]


@dataclass(frozen=True)
class Sample:
    """A uniform sample of candidates: those that drew the lowest lots."""

    points: np.ndarray
    lots: np.ndarray

    @classmethod
    def of(cls, samples: "list[Sample]") -> "Sample":
        points = np.concatenate([sample.points for sample in samples])
        lots = np.concatenate([sample.lots for sample in samples])
        size = cls.capacity(points.shape[1])
        if len(lots) <= size:
            return cls(points, lots)
        lowest = lots <= np.partition(lots, size - 1)[size - 1]
        return cls(points.compress(lowest, axis=0), lots[lowest])

    @staticmethod
    def capacity(width: int) -> int:
        return min(10_000, 1_000_000 // width)

    def bar(self) -> float:
        """A lot above this cannot get in."""
        return (
            float(self.lots.max()) if len(self.lots) >= self.capacity(self.points.shape[1]) else 1
        )


@dataclass(frozen=True)
class Proposal:
    """From some islands after a round: their candidates that the front they knew does not beat."""

    survivors: Batch
    beaten: np.ndarray
    tried: np.ndarray  # digests of the genes, where no model may be fitted twice
    sample: Sample
    covered: np.ndarray  # which of the running measure's samples the survivors reach
    candidates: int
    models: int
    cpu_seconds: float = 0


@dataclass(frozen=True)
class Delta:
    """From the hub after a round: how the front changed."""

    added: Batch
    ids: np.ndarray = field(default_factory=_no_ids)
    removed: np.ndarray = field(default_factory=_no_ids)
    tried: np.ndarray = field(default_factory=_no_ids)
    sample_bar: float = 1
    first_id: int = 0  # of what the latest round added
    rivals_from: int | None = None  # if set, those have yet to meet the members from this id on

    def to_tree(self) -> Document:
        return vars(self) | {"added": self.added.to_tree()}

    @classmethod
    def from_tree(cls, tree: Document) -> "Delta":
        return replace(cls(**tree), added=Batch.from_tree(tree["added"]))


@dataclass
class Tally:
    """How far a search has come."""

    rounds: int = 0
    generations: int = 0
    candidates: int = 0
    models: int = 0
    front_size: int = 0
    value: float | None = None
    log10: float | None = None
    thinned: int = 0
    plateau_at: int | None = None  # the generation at which the measure stopped rising
    seconds: float = 0
    island_cpu_seconds: float = 0
