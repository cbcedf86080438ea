"""A family at work on one job's rows."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from skerry_engine import calibration
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import MemoryFamily, Outputs, Params, State
from skerry_engine.families.registry import family_class
from skerry_engine.fitted import Fitted, finished, only
from skerry_engine.learning.exam import Exam, Part
from skerry_engine.learning.genomes import (
    Genome,
    HyperGenome,
    PaperHyperGenome,
    WeightGenome,
    evolves_weights,
)
from skerry_engine.learning.subsets import SubsetGenome
from skerry_schema.base import Split
from skerry_schema.specs import JobSpec

_CACHED_JUDGEMENTS = 48
_CACHED_CELLS = 20_000_000


class Judged(NamedTuple):
    """A model's predictions on the exam: probabilities, or a regression's values."""

    outputs: Outputs
    calibration: np.ndarray


class Learner:
    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        self.spec, self.dataset = spec, dataset
        n_classes = None if dataset.classes is None else len(dataset.classes)
        self.family = family_class(spec.family.name)(n_classes)
        self.genome = self._genome()
        self._memory = self.family if isinstance(self.family, MemoryFamily) else None
        self._weights = self.genome if isinstance(self.genome, WeightGenome) else None
        # Whether a model needs an optimiser's run, so that its fit is worth storing.
        self.is_optimised = not (self._memory or self._weights or self.family.precalibrated)
        self._calibrates = bool(n_classes and spec.search.folds)
        self._bound: dict[object, tuple[bytes, Callable[[Params], Outputs]]] = {}
        # The ES often returns to the same hyperparameters; to the same weights, never.
        # A subset is met once, but the front's are wanted again at the end.
        room = _CACHED_CELLS // (len(dataset.search) * (n_classes or 1))
        size = max(_CACHED_JUDGEMENTS, room * spec.problem.select_features)
        self._judge_again = lru_cache(size)(self._judge)
        self._fit_again = lru_cache(2)(self._fit)

    @cached_property
    def exam(self) -> Exam:
        return Exam.of(self.spec, self.dataset.search, self.family)

    def judge(self, genes: np.ndarray) -> Judged | None:
        """None for a model that has diverged."""
        return self._judge_again(genes.tobytes())

    def fit(self, genes: np.ndarray) -> State:
        """On all the search rows."""
        return self._fit_again(genes.tobytes())

    def fitted(self, genes: np.ndarray, scaling: np.ndarray, state: State | None = None) -> Fitted:
        state = self.fit(genes) if state is None else state
        return Fitted(self.family, state, scaling, self._columns(genes))

    def predict(self, genes: np.ndarray, scaling: np.ndarray, split: Split) -> Outputs:
        """What `fitted` predicts for a held-out split, sharing work between models."""
        rows = self.dataset.split(split)
        assert rows is not None
        raw = self._raw_outputs(genes, split, Part(slice(None), rows.x))
        return Outputs(finished(self.family, raw.values, scaling), raw.index)

    def parameters(self, genes: np.ndarray) -> dict[str, Any]:
        params, used = self.genome.params(genes), self.genome.features(genes)
        if used is None:
            return params
        return params | {"features": np.array(self.dataset.encoder.features, object)[used].tolist()}

    def bulk(self, genes: np.ndarray) -> float:
        """Lower for a simpler model. Fewer features come first."""
        if self._weights:
            return float(genes @ genes)
        bulk, used = self.family.bulk(self.genome.params(genes)), self.genome.features(genes)
        return bulk if used is None else used.sum() + bulk / (1 + bulk)

    def _genome(self) -> Genome:
        kind: type[Genome] = HyperGenome
        if self.spec.problem.select_features:
            kind = SubsetGenome
        elif evolves_weights(self.spec, type(self.family)):
            kind = WeightGenome
        elif self.spec.search.preset == "paper" and isinstance(self.family, MemoryFamily):
            kind = PaperHyperGenome
        return kind(self.spec, self.dataset, self.family)

    def _judge(self, key: bytes) -> Judged | None:
        genes = np.frombuffer(key)
        parts = [self._raw_outputs(genes, i, part) for i, part in enumerate(self.exam.parts)]
        raw = parts[0] if len(parts) == 1 else Outputs(np.concatenate([p.by_row() for p in parts]))
        if not np.isfinite(raw.values).all():
            return None
        scaling = calibration.NONE
        if self._calibrates:
            scaling = calibration.calibrate(raw.values, raw.tallies(self.exam.y))
        return Judged(Outputs(finished(self.family, raw.values, scaling), raw.index), scaling)

    def _raw_outputs(self, genes: np.ndarray, name: object, part: Part) -> Outputs:
        columns = self._columns(genes)
        if self._memory is None:
            on_all = isinstance(part.fit, slice)
            state = self.fit(genes) if on_all else self._fit(genes.tobytes(), part.fit)
            return Outputs(self.family.outputs(state, only(columns, part.queries)))
        subset = b"" if columns is None else columns.tobytes()
        if name not in self._bound or self._bound[name][0] != subset:
            rows = self.dataset.search
            x, queries = only(columns, rows.x[part.fit]), only(columns, part.queries)
            self._bound[name] = subset, self._memory.bind(x, rows.y[part.fit], queries, part.groups)
        return self._bound[name][1](self.genome.params(genes))

    def _fit(self, key: bytes, chosen: np.ndarray | slice = slice(None)) -> State:
        genes, rows = np.frombuffer(key), self.dataset.search
        if self._weights:
            return self._weights.family.state_of(genes, rows.x.shape[1], self._weights.hidden)
        x = only(self._columns(genes), rows.x[chosen])
        return self.family.fit(self.genome.params(genes), x, rows.y[chosen], self.spec.search.seed)

    def _columns(self, genes: np.ndarray) -> np.ndarray | None:
        used = self.genome.features(genes)
        return None if used is None else np.flatnonzero(used[self.dataset.encoder.owner])
