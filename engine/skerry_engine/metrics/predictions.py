"""What a metric is computed from: the true targets of some rows, and a model's outputs on them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from skerry_engine.indicators.envelopes import Strips
from skerry_engine.kernels.bayes_rule import Ranking
from skerry_engine.kernels.cells import MOST_IN_A_MATRIX, CellLayout, ListedCells
from skerry_engine.kernels.counting import sum_by_decision, sum_by_threshold
from skerry_engine.metrics.confusion import ClassCounts, Confusions
from skerry_engine.metrics.evidence import (
    design_effect,
    heavy_weights,
    sides_of_thresholds,
    weight_below_classes,
)

_BY_ROW = ("y", "weights", "amounts", "groups", "units", "outputs", "answers")
_MOST_CLASSES_COMPARED = 10
_REFIT_EFFECT = 2.0  # on the variance: one fit flatters itself more than the next, by chance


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
    units: np.ndarray | None = None  # (N,): codes from 0, equal for rows that belong together
    # A model's outputs, which show how alike a unit's rows are. Without them they count as copies.
    outputs: np.ndarray | None = None
    least_heavy: float = 0  # a weight that a row of any class is known to be able to have
    sets_rule: bool = False  # a rule is being set on these rows, and not judged by them
    # (N, n_actions): the class that each action leads to, or the action itself if it has none.
    answers: np.ndarray | None = None
    lists_cells: bool | None = None  # see `is_listed`
    in_order: bool = False  # a regression's rows follow time, so neighbours may err alike
    has_negatives: bool = False  # a regression's target is below 0 on some row, here or elsewhere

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
        if self.in_order and self.outputs is not None and (n := len(self.y)):
            apart = replace(self, in_order=False)  # √n blocks of √n rows, as for batch means
            return max(apart.effect, replace(apart, units=np.arange(n) // math.isqrt(n)).effect)
        if self.units is None or self.outputs is None or not len(self.y):
            return self._effect(np.ones(len(self.y), bool), None)
        errors, everywhere = self.outputs - self.y, np.ones(len(self.y), bool)
        return max(self._effect(everywhere, each) for each in (errors, np.abs(errors)))

    @cached_property
    def heavy(self) -> np.ndarray:
        """(1,): the weight that any row could have, though no such row was drawn."""
        return heavy_weights(np.zeros(len(self.y), np.int64), self.terms[:, 0], 1)

    def take(self, rows: np.ndarray) -> "Targets":
        """The rows at these positions, or under this mask."""
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: a[rows] for name, a in arrays.items() if a is not None})

    def scored(self, outputs: np.ndarray) -> "Targets":
        """With a model's outputs, if the bounds have a use for them."""
        return replace(self, outputs=outputs) if self.reads_outputs else self

    @property
    def reads_outputs(self) -> bool:
        return self.units is not None or self.weights is not None or self.in_order

    @property
    def is_plain(self) -> bool:
        """Whether counts by true and predicted class are all there is to know of a rule."""
        has_actions = self.layout is not None and self.layout.n_actions > 0
        is_bare = all(a is None for a in (self.weights, self.amounts, self.groups))
        return is_bare and not has_actions and not self.lists_cells

    @property
    def is_listed(self) -> bool:
        """Whether counts are kept only for the cells that rows fall in, and not as a matrix."""
        if self.lists_cells is None:
            return self.layout is not None and self.layout.n_classes > MOST_IN_A_MATRIX
        return self.lists_cells

    def final(self, decisions: np.ndarray) -> np.ndarray:
        """The decisions (N,) or (N, n), with each action that has an answer replaced by it."""
        if self.answers is None:
            return decisions
        actions = np.atleast_2d(decisions.T).T.astype(np.int64) - self.classes.layout.n_classes
        answered = np.take_along_axis(self.answers, actions.clip(min=0), axis=1)
        return np.where(actions >= 0, answered, np.atleast_2d(decisions.T).T).reshape(
            decisions.shape
        )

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
        of_mix = design_effect(self.units, self.terms[:, 0], (self.y == k for k in commonest))
        return np.array([*within, max(*within, of_mix)])

    def _effect(self, chosen: np.ndarray, scores: np.ndarray | None) -> float:
        """The design effect on the rows in the mask (N,), of any threshold on the scores (N,)."""
        if self.units is None or not chosen.any():
            return self.copies
        amounts = None if self.amounts is None else self.amounts[chosen]
        sides = () if scores is None else sides_of_thresholds(scores[chosen], amounts)
        return max(self.copies, design_effect(self.units[chosen], self.terms[:, 0][chosen], sides))

    @cached_property
    def group_rows(self) -> list[np.ndarray]:
        """The positions of each group's rows."""
        return [np.flatnonzero(self.groups == group) for group in range(self.n_groups)]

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
        decisions = np.atleast_2d(decisions.T).T
        again = refit and (refit[0], np.atleast_2d(refit[1].T).T)
        if self.is_listed:
            return Tally(self, decisions, again).count()
        layout, n_slots = self.classes.layout, self.n_groups + 1
        strata = self.y if self.groups is None else self.groups * layout.n_classes + self.y

        def summed(decided: np.ndarray, strata: np.ndarray, values: np.ndarray) -> np.ndarray:
            sums = sum_by_decision(
                np.ascontiguousarray(decided, np.uint8),
                np.ascontiguousarray(strata, np.int64),
                values,
                n_slots * layout.n_classes,
                layout.n_decisions,
            )
            sums = sums.reshape(n_slots, -1, *sums.shape[1:]).transpose(0, 2, 4, 1, 3)
            return sums[..., layout.true, layout.decision]

        sums, change = summed(decisions, strata, self.summands), None
        if again:
            rows, signs = again[0].rows, again[0].signs
            change = summed(again[1], strata[rows], self.summands[rows] * signs[:, None])
        return self.unpacked(layout, sums, change)

    def unpacked(
        self, layout: CellLayout, sums: np.ndarray, change: np.ndarray | None
    ) -> Confusions:
        """From the summands' sums (G + 1, n, V, Q + n_cells), and a refit's change to them."""
        if change is not None:
            sums = self._corrected(layout, sums, change)
        sums, t = sums[..., layout.n_classes :], self.terms.shape[1]

        def of(rows: Targets, sums: np.ndarray) -> Confusions:
            products = sums[:, t:].reshape(len(sums), t, t, -1) if sums.shape[1] > t else None
            classes = replace(rows.classes, layout=layout) if self.is_listed else rows.classes
            found = Confusions(classes, sums[:, 0], sums[:, 1:t] if t > 1 else None, products)
            return found if change is None else found.widened(_REFIT_EFFECT)

        return replace(of(self, sums.sum(axis=0)), groups=tuple(map(of, self.by_group, sums)))

    def _corrected(self, layout: CellLayout, sums: np.ndarray, change: np.ndarray) -> np.ndarray:
        """The changed sums, with none below 0 and each class's total as it was."""

        def totals(cells: np.ndarray) -> np.ndarray:
            q = layout.n_classes
            return (cells[..., :q] + layout.row_sums(cells[..., q:]))[..., layout.true]

        changed = (sums + change).clip(min=0)
        changed *= totals(sums) / totals(changed).clip(min=1e-300)
        if self.weights is None:  # whole rows, which still add up to their class
            order = np.lexsort((layout.decision, layout.true))
            running = np.rint(changed[..., 0, order].cumsum(axis=-1))
            changed[..., 0, order] = np.diff(running, axis=-1, prepend=0)
        return changed

    @cached_property
    def summands(self) -> np.ndarray:
        """(N, V): the terms, then their products unless those are all 1."""
        terms = self.terms
        if self.weights is None and self.amounts is None:
            return terms
        products = (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), terms.shape[1] ** 2)
        return np.hstack([terms, products])

    def _of_group(self, group: int) -> "Targets":
        rows = replace(self.take(self.group_rows[group]).ungrouped(), priors=None)
        if self.priors is None:
            return rows
        # Priors reweight each class alike in every group.
        shares = rows.classes.sizes * self.priors / self.classes.divisors
        return replace(rows, priors=shares / shares.sum()) if shares.any() else rows


class Tally:
    """Counts rules that each give every row one of a few options, in time linear in the rows.

    `options` (N, K) are decisions. `refit` has those (M, K) of its own outputs, which follow the
    N rows wherever a rule picks among them.
    """

    def __init__(
        self, targets: Targets, options: np.ndarray, refit: tuple[Refit, np.ndarray] | None = None
    ) -> None:
        self._targets, rows, self._values = targets, targets, targets.summands
        if refit is not None:
            rows = targets.take(np.append(np.arange(len(targets.y)), refit[0].rows))
            options = np.vstack([options, refit[1]])
            self._values = (
                rows.summands * np.append(np.ones(len(targets.y)), refit[0].signs)[:, None]
            )
        cells = np.broadcast_arrays(rows.y[:, None], options.astype(np.int64), rows.final(options))
        self.layout = targets.classes.layout
        if targets.is_listed:
            listed = (np.append(a, b) for a, b in zip(cells, _unseen_cells(targets), strict=True))
            self.layout = ListedCells(self.layout, *listed)
        self.cells = self.layout.find(*cells)  # (N + M, K): places among all cells
        self.groups = np.zeros(len(rows.y), np.int64) if rows.groups is None else rows.groups
        self.weights = self._values[:, 0]
        slots = self.groups + (targets.n_groups + 1) * (np.arange(len(rows.y)) >= len(targets.y))
        self._places = np.ascontiguousarray(self.cells + slots[:, None] * len(self.layout.true))
        self._shape = (1 + (refit is not None), targets.n_groups + 1, len(self.layout.true))

    @property
    def size(self) -> int:
        """How many numbers are kept of each rule."""
        return math.prod(self._shape[1:]) * self._values.shape[1]

    def count(self) -> Confusions:
        """Of the K rules that each give every row the same one of its options."""
        size = math.prod(self._shape)
        sums = [[np.bincount(at, v, size) for v in self._values.T] for at in self._places.T]
        return self._unpacked(np.array(sums).T)

    def cut(self, scores: np.ndarray, parts: np.ndarray, thresholds: np.ndarray) -> Confusions:
        """Of n rules that give a row its second option if its score (N + M,) is below the rule's
        threshold (n, P) for its part (N + M,), and otherwise its first."""
        rows = self._places, np.ascontiguousarray(self._values), math.prod(self._shape)
        return self._unpacked(sum_by_threshold(scores, parts, thresholds.T.copy(), *rows))

    def _unpacked(self, sums: np.ndarray) -> Confusions:
        """From sums (places, V, n)."""
        own, *change = sums.reshape(*self._shape, *sums.shape[1:]).transpose(0, 1, 4, 3, 2).copy()
        return self._targets.unpacked(self.layout, own, change[0] if change else None)


def _unseen_cells(targets: Targets) -> list[np.ndarray]:
    """The true class, decision and final class of cells to list though no row may be in them.

    Bounds leave room for rows that were not drawn, and find their kinds among the cells. So each
    class has a mistake and every action, and the classes whose rows count most have every mistake.
    """
    classes, layout = targets.classes, targets.classes.layout
    q, every = layout.n_classes, np.arange(layout.n_classes)
    counts_for = classes.shares / classes.divisors * (1 if classes.heavy is None else classes.heavy)
    after = (every + 1) % q
    cells: list[tuple[ArrayLike, ...]] = [(every, after, after)]
    cells += [(k, every, every) for k in np.argsort(-counts_for)[:2]]
    for action in range(q, layout.n_decisions):
        has_answer = targets.answers is not None and (targets.answers[:, action - q] < q).any()
        cells += [(every, action, final) for final in ((every, after) if has_answer else [action])]
    return list(np.hstack([np.broadcast_arrays(*each) for each in cells]))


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
    # For two classes: these rows in order, each counted once, if someone keeps them so.
    ranking: Callable[[], Ranking] | None = None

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
        outputs = self.outputs[self.targets.group_rows[group]]
        return Predictions(self.targets.by_group[group], outputs, self.prices, self.complexity)
