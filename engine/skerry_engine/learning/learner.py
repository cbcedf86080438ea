"""Fits and cross-validates one family's models on one job's rows."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.data.packed import Features
from skerry_engine.data.units import numbered, row_hashes
from skerry_engine.families.base import MemoryFamily, Outputs, Params, State, weight_argument
from skerry_engine.families.registry import family_class
from skerry_engine.families.trees import RandomForest
from skerry_engine.kernels import calibration
from skerry_engine.learning.cross_validation import CrossValidation, Fold, can_use_out_of_bag
from skerry_engine.learning.genomes import (
    Genome,
    PaperHyperGenome,
    PaperSampling,
    WeightGenome,
    evolves_weights,
    selects_stepwise,
)
from skerry_engine.learning.small_trees import SmallTrees
from skerry_engine.learning.stepwise import StepwiseGenome
from skerry_engine.learning.subsets import SubsetGenome
from skerry_engine.learning.tree_genome import hyper_genome, is_searched
from skerry_engine.metrics.predictions import Refit
from skerry_engine.models.fitted import Fitted, postprocess, select_columns
from skerry_schema.base import Split
from skerry_schema.specs import JobSpec

_CACHED_MODELS = 48
_CACHED_FORESTS = 8
_SAMPLED_ROWS = 1_000
_LAG = 1  # in standard errors. A model that lags by less often has a good part of the front
_CACHED_CELLS = 20_000_000

# One run of an optimiser. It can be pickled, and gives the same on any learner of the same job.
Fit = Callable[["Learner"], Any]


class OutOfFold(NamedTuple):
    """A model's cross-validated probabilities or predictions, and the calibration behind them."""

    outputs: Outputs
    calibration: np.ndarray


class Learner:
    """Turns genes into fits and predictions, and caches the recent ones."""

    def __init__(self, spec: JobSpec, dataset: Dataset, sampling: PaperSampling) -> None:
        self.spec, self.dataset = spec, dataset
        n_classes = None if dataset.classes is None else len(dataset.classes)
        self.family = family_class(spec.family.name)(n_classes)
        self.genome = self._genome_class()(spec, dataset, self.family, sampling)
        self.small_trees = SmallTrees(spec, dataset)
        self._memory = self.family if isinstance(self.family, MemoryFamily) else None
        self._weights = self.genome if isinstance(self.genome, WeightGenome) else None
        # Whether a model needs an optimiser's run, so that its fit is worth storing.
        self.is_optimised = not (self._memory or self._weights or self.family.precalibrated)
        # Whether a model is so cheap to evaluate that it need be neither stored nor remembered.
        self.is_quick = not (spec.search.folds or self.is_optimised or spec.problem.select_features)
        self._is_out_of_bag = not spec.search.folds and can_use_out_of_bag(
            spec, dataset.search, type(self.family)
        )
        self._calibrates = bool(n_classes and (spec.search.folds or self._is_out_of_bag))
        # Whether a model may be dropped after one fold.
        self.races = bool(self.family.races and self._calibrates and (spec.search.folds or 0) > 2)
        self.races &= spec.data.split != "ordered"  # whose first fold has few rows to fit on
        self._fit_rows = None if self.family.fits_all_rows else dataset.sample
        self._known: dict[bytes, OutOfFold] = {}
        self._bound: dict[object, tuple[bytes, Callable[[Params], Outputs]]] = {}
        # The ES often returns to the same hyperparameters; to the same weights, never.
        # A subset is met once, but the front's are wanted again at the end.
        room = _CACHED_CELLS // (len(dataset.search) * (n_classes or 1))
        size = max(_CACHED_MODELS, room * spec.problem.select_features)
        self._cached_cross_val_predict = lru_cache(size)(self._cross_val_predict)
        self._first_folds: dict[bytes, Outputs] = {}  # replaced, never changed: threads share it
        self._cached_out_of_bag = lru_cache(_CACHED_FORESTS)(self._out_of_bag)
        self._of_thread = threading.local()  # models that are scored at once each keep their fit
        # Gives the results of several fits. A cluster replaces it, to run them side by side.
        self.map_fits: Callable[[Sequence[Fit]], list[Any]] = self._run_fits

    @cached_property
    def cv(self) -> CrossValidation:
        return CrossValidation.of(self.spec, self.dataset.search, self.family, self._fit_rows)

    def cross_val_predict(self, genes: np.ndarray) -> OutOfFold | None:
        """Outputs for the rows of `cv`, or None for a model that has diverged."""
        key = genes.tobytes()
        return self._known.get(key) or self._cached_cross_val_predict(key)

    def lags(self, genes: np.ndarray, rival: np.ndarray) -> bool:
        """Whether a classifier has a clearly higher log loss than its rival on the first fold."""
        if genes.tobytes() == rival.tobytes():
            return False
        own, other = (self._first_losses(each.tobytes()) for each in (genes, rival))
        gaps = (own - other) * (1 if self.cv.weights is None else self.cv.weights[: len(own)])
        return bool(gaps.mean() > _LAG * gaps.std() / np.sqrt(len(gaps)))

    def remember(self, genes: np.ndarray, out_of_fold: OutOfFold) -> None:
        """Takes what `cross_val_predict` gave in another process."""
        self._known[genes.tobytes()] = out_of_fold

    def fit(self, genes: np.ndarray) -> State:
        """The state of a fit on all the search rows."""
        if not hasattr(self._of_thread, "fit"):
            self._of_thread.fit = lru_cache(2)(self._fit_on_all_rows)
        return self._of_thread.fit(genes.tobytes())

    def fitted(self, genes: np.ndarray, scaling: np.ndarray, state: State | None = None) -> Fitted:
        state = self.fit(genes) if state is None else state
        return Fitted(self.family, state, scaling, self._columns(genes))

    def predict(self, genes: np.ndarray, scaling: np.ndarray, split: Split) -> Outputs:
        """What `fitted` predicts for a held-out split, sharing work between models. For `search`,
        what cross-validation does."""
        if split == "search" and (out_of_fold := self.cross_val_predict(genes)):
            return out_of_fold.outputs
        rows = self.dataset.split(split)
        assert rows is not None
        raw = self._raw_outputs(genes, split, Fold(slice(None), rows.features, slice(None)))
        return Outputs(postprocess(self.family, raw.values, scaling), raw.index)

    def own_outputs(
        self, genes: np.ndarray, shipped: Fitted, out_of_fold: np.ndarray
    ) -> Outputs | None:
        """What `refit` needs: the shipped fit's outputs, then each fold's on its own rows.

        None unless the model is a cross-validated classifier whose outputs are coarse, and have
        other levels than the folds gave (N, Q). The folds are fitted again for it.
        """
        if not (self.is_optimised and self.family.n_classes and self.spec.search.folds):
            return None
        sample = shipped.predict(
            self.dataset.search.features[:: 1 + len(self.cv.y) // _SAMPLED_ROWS]
        )
        if not Refit.is_needed(sample, out_of_fold):
            return None
        fits = [
            partial(Learner._predict_own, key=genes.tobytes(), fold=i)
            for i in range(len(self.cv.folds))
        ]
        folds = [postprocess(self.family, raw, shipped.calibration) for raw in self.map_fits(fits)]
        outputs = np.concatenate([shipped.predict(self.cv.queries), *folds])
        index = numbered(
            row_hashes(outputs.T)
        )  # sorting whole rows would take longer than the fits
        values = np.empty((index.max() + 1, outputs.shape[1]), outputs.dtype)
        values[index] = outputs
        return Outputs(values, index.astype(np.min_scalar_type(len(values))))

    def refit(self, own: Outputs) -> Refit:
        """From what `own_outputs` gave."""
        rows = [self.cv.trained_on(fold) for fold in self.cv.folds]
        ends = np.cumsum([len(self.cv.y), *map(len, rows)])
        shipped, *folds = np.split(own.by_row(), ends[:-1])
        return Refit.of(shipped, list(zip(rows, folds, strict=True)))

    def parameters(self, genes: np.ndarray) -> dict[str, Any]:
        params, used = self.genome.params(genes), self.genome.features(genes)
        if used is None:
            return params
        return params | {"features": np.array(self.dataset.encoder.features, object)[used].tolist()}

    def complexity(self, genes: np.ndarray) -> float:
        """Settles ties between equal points: lower for a simpler model, and for fewer features."""
        if self._weights:
            return float(genes @ genes)
        bulk, used = self.family.bulk(self.genome.params(genes)), self.genome.features(genes)
        return bulk if used is None else used.sum() + bulk / (1 + bulk)

    def _genome_class(self) -> type[Genome]:
        if self.spec.problem.select_features:
            return StepwiseGenome if selects_stepwise(self.spec) else SubsetGenome
        if evolves_weights(self.spec, type(self.family)):
            return WeightGenome
        if self.spec.search.preset == "paper" and isinstance(self.family, MemoryFamily):
            return PaperHyperGenome
        return hyper_genome(self.spec, self.family)

    def _cross_val_predict(self, key: bytes) -> OutOfFold | None:
        genes = np.frombuffer(key)
        folds = self.cv.folds
        if self._is_out_of_bag:
            parts = [Outputs(self._cached_out_of_bag(key)[1])]
        elif self.is_optimised and not isinstance(folds[0].train, slice):
            fits = [partial(Learner._predict_fold, key=key, fold=i) for i in range(len(folds))]
            first = self._first_folds.get(key)
            parts = self.map_fits(fits) if first is None else [first, *self.map_fits(fits[1:])]
        else:
            parts = [self._raw_outputs(genes, i, fold) for i, fold in enumerate(folds)]
        raw = parts[0] if len(parts) == 1 else Outputs(np.concatenate([p.by_row() for p in parts]))
        if not np.isfinite(raw.values).all():
            return None
        scaling = calibration.NONE
        if self._calibrates:
            class_counts = raw.class_counts(self.cv.y, self.cv.weights)
            scaling = calibration.calibrate(raw.values, class_counts)
        return OutOfFold(Outputs(postprocess(self.family, raw.values, scaling), raw.index), scaling)

    def _first_losses(self, key: bytes) -> np.ndarray:
        """Each row's log loss in the first fold, once calibrated there. NaN if it diverged."""
        if (raw := self._first_folds.get(key)) is None:
            raw = self.map_fits([partial(Learner._predict_fold, key=key, fold=0)])[0]
            self._first_folds = dict([*self._first_folds.items()][-_CACHED_MODELS:]) | {key: raw}
        rows = np.arange(len(raw.values))
        if not np.isfinite(raw.values).all():
            return np.full(len(rows), np.nan)
        y, weights = self.cv.y[rows], None if self.cv.weights is None else self.cv.weights[rows]
        scaling = calibration.calibrate(raw.values, raw.class_counts(y, weights))
        return -np.log(postprocess(self.family, raw.values, scaling)[rows, y], dtype=np.float64)

    def _run_fits(self, fits: Sequence[Fit]) -> list[Any]:
        return [fit(self) for fit in fits]

    def _predict_fold(self, key: bytes, fold: int) -> Outputs:
        return self._raw_outputs(np.frombuffer(key), fold, self.cv.folds[fold])

    def _predict_own(self, key: bytes, fold: int) -> np.ndarray:
        own = self.cv.folds[fold]
        if not len(rows := self.cv.trained_on(own)):
            return np.empty((0, self.family.n_classes or 0))
        return self._outputs(np.frombuffer(key), self._fit(key, own.train), self.cv.queries[rows])

    def _out_of_bag(self, key: bytes) -> tuple[State, np.ndarray]:
        return self.map_fits([partial(Learner._fit_out_of_bag, key=key)])[0]

    def _fit_on_all_rows(self, key: bytes) -> State:
        if self._is_out_of_bag:
            return self._cached_out_of_bag(key)[0]
        if self.is_optimised:
            return self.map_fits([partial(Learner._fit, key=key)])[0]
        return self._fit(key)

    def _raw_outputs(self, genes: np.ndarray, name: object, fold: Fold) -> Outputs:
        columns = self._columns(genes)
        if self._memory is None:
            on_all = isinstance(fold.train, slice)
            state = self.fit(genes) if on_all else self._fit(genes.tobytes(), fold.train)
            return Outputs(self._outputs(genes, state, fold.queries))
        subset = b"" if columns is None else columns.tobytes()
        if name not in self._bound or self._bound[name][0] != subset:
            x, y, weights = self._training(genes, fold.train)
            queries = np.asarray(select_columns(fold.queries, columns))
            self._bound[name] = subset, self._memory.bind(x, y, queries, fold.groups, **weights)
        return self._bound[name][1](self.genome.params(genes))

    def _fit(self, key: bytes, chosen: np.ndarray | slice = slice(None)) -> State:
        genes, rows = np.frombuffer(key), self.dataset.search
        if self._weights:
            return self._weights.family.state_of(genes, rows.x.shape[1], self._weights.hidden)
        if is_searched(self.genome.params(genes)):
            return self.small_trees.fit(self.genome.params(genes), self._columns(genes), chosen)
        x, y, weights = self._training(genes, chosen)
        params: Params = self.genome.params(genes)
        if isinstance(chosen, slice) and self._calibrates:
            in_a_fold = np.mean([len(rows.y[fold.train]) for fold in self.cv.folds])
            params = self.family.for_more_rows(params, len(y) / in_a_fold)
        return self.family.fit(params, x, y, self.spec.search.seed, **weights)

    def _fit_out_of_bag(self, key: bytes) -> tuple[State, np.ndarray]:
        assert isinstance(self.family, RandomForest)
        genes, seed = np.frombuffer(key), self.spec.search.seed
        x, y, _ = self._training(genes, slice(None))
        params, groups = self.genome.params(genes), self.dataset.search.groups
        units = None if groups is None else numbered(groups)
        state, out_of_bag = self.family.fit_out_of_bag(params, x, y, seed, units)
        if self._fit_rows is None:
            return state, out_of_bag
        outputs = self._outputs(genes, state, self.dataset.search.features)
        outputs[self._fit_rows] = out_of_bag
        return state, outputs

    def _outputs(self, genes: np.ndarray, state: State, x: Features) -> np.ndarray:
        return self.fitted(genes, calibration.NONE, state).raw_outputs(x)

    def _training(
        self, genes: np.ndarray, chosen: np.ndarray | slice
    ) -> tuple[Any, np.ndarray, dict[str, Any]]:
        """The features, targets and weights of some rows. A slice is all that a fit takes."""
        if isinstance(chosen, slice) and self._fit_rows is not None:
            chosen = self._fit_rows
        rows = self.dataset.search
        x = select_columns(rows.features, self._columns(genes))[chosen]
        x = x if self.family.takes_packed else np.asarray(x)
        return x, rows.y[chosen], weight_argument(rows.weights, chosen)

    def _columns(self, genes: np.ndarray) -> np.ndarray | None:
        used = self.genome.features(genes)
        return None if used is None else np.flatnonzero(used[self.dataset.encoder.owner])
