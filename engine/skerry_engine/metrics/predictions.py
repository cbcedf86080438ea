"""What a metric is computed from: the true targets of some rows, and a model's outputs on them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from skerry_engine.indicators.envelopes import Strips
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.kernels.counting import sum_by_decision
from skerry_engine.metrics.confusion import ClassCounts, Confusions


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

    @property
    def n_rows(self) -> int:
        """The number of independent rows."""
        return len(self.y) // self.copies

    @property
    def effective_rows(self) -> int:
        """How many independent rows of equal weight these are worth (Kish)."""
        if self.weights is None or not len(self.y):
            return self.n_rows
        return int(self.weights.sum() ** 2 / (self.weights @ self.weights) / self.copies + 1e-9)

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
        squares = None if weights is None else np.bincount(y, weights**2, q)
        largest = None
        if weights is not None or self.amounts is not None:
            largest = np.array([self.terms[y == k].max(axis=0, initial=0) for k in range(q)]).T
        sizes = np.bincount(y, weights, q)
        return ClassCounts(self.layout, sizes, self.copies, self.priors, squares, largest)

    @cached_property
    def by_group(self) -> "list[Targets]":
        """The rows of each group."""
        return [self._of_group(group) for group in range(self.n_groups)]

    def ungrouped(self) -> "Targets":
        return self if self.groups is None else replace(self, groups=None, n_groups=0)

    def confusions(self, decisions: np.ndarray) -> Confusions:
        """The confusion matrices of one rule's decisions (N,), or of n rules' (N, n)."""
        layout, n_slots = self.classes.layout, self.n_groups + 1
        strata = self.y if self.groups is None else self.groups * layout.n_classes + self.y
        sums = sum_by_decision(
            np.ascontiguousarray(decisions if decisions.ndim > 1 else decisions[:, None], np.uint8),
            np.ascontiguousarray(strata, np.int64),
            self._summands,
            n_slots * layout.n_classes,
            layout.n_decisions,
        )
        # (group, rule, summand, cell)
        sums = layout.flatten(sums.reshape(n_slots, -1, *sums.shape[1:]).transpose(0, 2, 4, 1, 3))
        groups = tuple(rows._unpacked(own) for rows, own in zip(self.by_group, sums, strict=False))
        return replace(self._unpacked(sums.sum(axis=0)), groups=groups)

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
        chosen = self.groups == group
        weights, amounts = (None if a is None else a[chosen] for a in (self.weights, self.amounts))
        rows = Targets(self.y[chosen], self.layout, self.copies, None, weights, amounts)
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
