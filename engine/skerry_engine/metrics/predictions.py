"""What a metric is computed from: the true targets of some rows, and a model's outputs on them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from skerry_engine.indicators.envelopes import Strips
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.kernels.counting import sum_by_decision
from skerry_engine.metrics.confusion import ClassCounts, Confusions
from skerry_engine.metrics.evidence import (
    design_effect,
    heavy_weights,
    sides_of_thresholds,
    weight_below_classes,
)

_BY_ROW = ("y", "weights", "amounts", "groups", "units", "outputs")
_MOST_CLASSES_COMPARED = 10
_REFIT_EFFECT = 1.5  # on the variance: one fit flatters itself more than the next, by chance


@dataclass(frozen=True)
class Refit:
    """Corrects cross-validated counts for the fit that is shipped (Burman, 1989).

    A model with coarse scores, such as a tree, has other levels once it is fitted on all rows. So
    the shipped fit's counts on its own rows are added, and those of the folds' fits on their own
    rows are taken away, which cancels the flattery. Each array has an entry for each such output.
    """

    rows: np.ndarray  # (M,): positions among the N cross-validated rows
    outputs: np.ndarray  # (M, Q)
    signs: np.ndarray  # (M,): 1 for the shipped fit; a row's folds share −1

    @classmethod
    def of(cls, shipped: np.ndarray, folds: list[tuple[np.ndarray, np.ndarray]]) -> "Refit":
        """From the shipped fit's outputs (N, Q), and each fold's training rows and its outputs on
        them. A row that no fold was fitted on is left as cross-validation has it."""
        rows, outputs = (np.concatenate(each) for each in zip(*folds, strict=True))
        seen, inverse, counts = np.unique(rows, return_inverse=True, return_counts=True)
        return cls(
            np.concatenate([seen, rows]),
            np.concatenate([shipped[seen], outputs]),
            np.concatenate([np.ones(len(seen)), -1 / counts[inverse]]),
        )

    @staticmethod
    def is_needed(shipped: np.ndarray, out_of_fold: np.ndarray | None = None) -> bool:
        """Whether a fit's outputs (n, k) are coarse: short of certainty, over one pair of rows in
        300 ties. Not if the folds gave the same levels, as they do for a count of votes."""
        is_certain = np.isin(shipped.round(9), (0, 1)).all(axis=1)
        counts = np.unique(shipped[~is_certain], axis=0, return_counts=True)[1]
        if out_of_fold is not None and np.isin(shipped[:, 0], out_of_fold[:, 0]).mean() > 0.9:
            return False
        return bool(300 * (counts @ (counts - 1)) > len(shipped) ** 2)


@dataclass(frozen=True)
class Targets:
    """The truth about the N rows of one split."""

    y: np.ndarray  # (N,): class indices, or a regression's values
    layout: CellLayout | None  # None for regression
    copies: int = 1  # how many times each independent row appears, with different noise
    priors: np.ndarray | None = None  # (Q,): the classes' shares in use, if they differ
    weights: np.ndarray | None = None  # (N,), all above 0
    amounts: np.ndarray | None = None  # (N, T − 1): the columns that costs depend on
    # (N,): codes below `n_groups`, or `n_groups` for a row that is in none of the groups.
    groups: np.ndarray | None = None
    n_groups: int = 0
    units: np.ndarray | None = None  # (N,): equal for rows that belong together
    # A model's outputs, which show how alike a unit's rows are. Without them they count as copies.
    outputs: np.ndarray | None = None
    least_heavy: float = 0  # a weight that a row of any class is known to be able to have
    sets_rule: bool = False  # a rule is being set on these rows, and not judged by them

    @property
    def n_rows(self) -> int:
        """The number of rows, without their noisy copies."""
        return len(self.y) // self.copies

    @property
    def effective_rows(self) -> int:
        """How many independent rows of equal weight these are worth (Kish)."""
        weights = self.terms[:, 0]
        return int(weights.sum() ** 2 / (weights @ weights or 1) / self.effect + 1e-9)

    @cached_property
    def effect(self) -> float:
        """The design effect of a figure over all rows: how many count for one independent row."""
        if self.layout is not None:
            return self.classes.effect()
        if self.units is None or self.outputs is None or not len(self.y):
            return self._effect(np.ones(len(self.y), bool), None)
        errors, everywhere = self.outputs - self.y, np.ones(len(self.y), bool)
        return max(self._effect(everywhere, each) for each in (errors, np.abs(errors)))

    def take(self, rows: np.ndarray) -> "Targets":
        """The rows at these positions, or under this mask."""
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: a[rows] for name, a in arrays.items() if a is not None})

    def scored(self, outputs: np.ndarray) -> "Targets":
        """With a model's outputs, if the bounds have a use for them."""
        return replace(self, outputs=outputs) if self.reads_outputs else self

    @property
    def reads_outputs(self) -> bool:
        return self.units is not None or self.weights is not None

    @property
    def is_plain(self) -> bool:
        """Whether counts by true and predicted class are all there is to know of a rule."""
        has_actions = self.layout is not None and self.layout.n_actions > 0
        return not has_actions and all(a is None for a in (self.weights, self.amounts, self.groups))

    @cached_property
    def terms(self) -> np.ndarray:
        """(N, T): each row's weight, then its weight × each amount."""
        amounts = () if self.amounts is None else self.amounts.T
        terms = np.column_stack([np.ones(len(self.y)), *amounts])
        return terms if self.weights is None else terms * self.weights[:, None]

    @cached_property
    def classes(self) -> ClassCounts:
        assert self.layout is not None
        y, weights, q = self.y, self.weights, self.layout.n_classes
        squares = largest = heavy = below = None
        if weights is not None or self.amounts is not None:
            largest = np.array([self.terms[y == k].max(axis=0, initial=0) for k in range(q)]).T
        if weights is not None and largest is not None:
            squares = np.bincount(y, weights**2, q)
            heavy = heavy_weights(y, weights, q).clip(min=self.least_heavy)
            largest[0] = np.maximum(largest[0], heavy)
            if self.sets_rule and self.outputs is not None:
                below = weight_below_classes(y, weights, self.outputs)
        sizes, effects = np.bincount(y, weights, q), self._class_effects(q)
        return ClassCounts(self.layout, sizes, effects, self.priors, squares, largest, heavy, below)

    def _class_effects(self, n_classes: int) -> np.ndarray:
        """(Q + 1,): the design effect within each class, and the largest of any figure."""
        if self.units is None or not len(self.y):
            return np.full(n_classes + 1, float(self.copies))
        within = [
            self._effect(self.y == k, None if self.outputs is None else self.outputs[:, k])
            for k in range(n_classes)
        ]
        commonest = np.argsort(-np.bincount(self.y))[:_MOST_CLASSES_COMPARED]
        of_mix = design_effect(self.units, self.terms[:, 0], 1.0 * (self.y[:, None] == commonest))
        return np.array([*within, max(*within, of_mix)])

    def _effect(self, chosen: np.ndarray, scores: np.ndarray | None) -> float:
        """The design effect on the rows in the mask (N,), of any threshold on the scores (N,)."""
        if self.units is None or not chosen.any():
            return self.copies
        terms = self.terms[chosen]
        sides = np.empty((len(terms), 0)) if scores is None else sides_of_thresholds(scores[chosen])
        values = np.hstack([sides * (term / terms[:, 0])[:, None] for term in terms.T])
        return max(self.copies, design_effect(self.units[chosen], terms[:, 0], values))

    @cached_property
    def by_group(self) -> "list[Targets]":
        """The rows of each group."""
        return [self._of_group(group) for group in range(self.n_groups)]

    def ungrouped(self) -> "Targets":
        return self if self.groups is None else replace(self, groups=None, n_groups=0)

    def confusions(
        self, decisions: np.ndarray, refit: tuple[Refit, np.ndarray] | None = None
    ) -> Confusions:
        """The confusion matrices of one rule's decisions (N,), or of n rules' (N, n).

        `refit` corrects them, given the same rules' decisions on its own outputs.
        """
        layout, n_slots = self.classes.layout, self.n_groups + 1
        strata = self.y if self.groups is None else self.groups * layout.n_classes + self.y

        def summed(decided: np.ndarray, strata: np.ndarray, values: np.ndarray) -> np.ndarray:
            return sum_by_decision(
                np.ascontiguousarray(decided if decided.ndim > 1 else decided[:, None], np.uint8),
                np.ascontiguousarray(strata, np.int64),
                values,
                n_slots * layout.n_classes,
                layout.n_decisions,
            )

        sums = summed(decisions, strata, self._summands)
        if refit is not None:
            rows, signs, totals = refit[0].rows, refit[0].signs, sums.sum(axis=2, keepdims=True)
            sums += summed(refit[1], strata[rows], self._summands[rows] * signs[:, None])
            sums = sums.clip(min=0)
            sums *= totals / sums.sum(axis=2, keepdims=True).clip(min=1e-300)
            if self.weights is None:  # whole rows, which still add up to their class
                sums[..., 0] = np.diff(np.rint(sums[..., 0].cumsum(axis=2)), axis=2, prepend=0)
        # (group, rule, summand, cell)
        sums = layout.flatten(sums.reshape(n_slots, -1, *sums.shape[1:]).transpose(0, 2, 4, 1, 3))
        groups = tuple(rows._unpacked(own) for rows, own in zip(self.by_group, sums, strict=False))
        whole = self._unpacked(sums.sum(axis=0))
        if refit is not None:
            whole, groups = (
                whole.widened(_REFIT_EFFECT),
                tuple(g.widened(_REFIT_EFFECT) for g in groups),
            )
        return replace(whole, groups=groups)

    @cached_property
    def _summands(self) -> np.ndarray:
        """(N, V): the terms, then their products unless those are all 1."""
        terms = self.terms
        if self.weights is None and self.amounts is None:
            return terms
        products = (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), terms.shape[1] ** 2)
        return np.hstack([terms, products])

    def _unpacked(self, sums: np.ndarray) -> Confusions:
        """From the sums of the summands, (n, V, n_cells)."""
        t = 1 if self.amounts is None else 1 + self.amounts.shape[1]
        products = sums[:, t:].reshape(len(sums), t, t, -1) if sums.shape[1] > t else None
        return Confusions(self.classes, sums[:, 0], sums[:, 1:t] if t > 1 else None, products)

    def _of_group(self, group: int) -> "Targets":
        rows = replace(self.take(np.asarray(self.groups == group)).ungrouped(), priors=None)
        if self.priors is None:
            return rows
        # Priors reweight each class alike in every group.
        shares = rows.classes.sizes * self.priors / self.classes.divisors
        return replace(rows, priors=shares / shares.sum()) if shares.any() else rows


@dataclass
class Predictions:
    """One model on one split."""

    targets: Targets
    outputs: np.ndarray  # (N, Q) probabilities, or (N,) predictions of a regression
    # The price of each column that the model uses.
    prices: np.ndarray = field(default_factory=lambda: np.empty(0))
    # Its `model_size` and `weight_norm`. A function, since they may take a fit to find.
    complexity: Callable[[], Mapping[str, float]] = dict
    refit: Refit | None = None  # if the outputs are cross-validated, and the fit is coarse

    @property
    def y(self) -> np.ndarray:
        return self.targets.y

    @cached_property
    def errors(self) -> np.ndarray:
        """(N,): a regression's absolute errors."""
        return np.abs(self.outputs - self.y)

    @cached_property
    def confusions(self) -> Confusions:
        """The confusion matrix of predicting the most probable class."""
        return self.targets.confusions(self.outputs.argmax(axis=1))

    @cached_property
    def pair_aucs(self) -> np.ndarray:
        """(n_cells,): for each pair of classes, the AUC of the first one's probability."""
        q = self.outputs.shape[1]
        strips = Strips(np.bincount(self.y, minlength=q))
        class_counts = np.eye(q)[self.y] * self.targets.terms[:, :1]
        return strips.areas(strips.heights(self.outputs, class_counts))

    def of_group(self, group: int) -> "Predictions":
        outputs = self.outputs[self.targets.groups == group]
        return Predictions(self.targets.by_group[group], outputs, self.prices, self.complexity)
