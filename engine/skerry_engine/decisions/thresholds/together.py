"""All the thresholds at once, as an integer program: for limits that pull against each other."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from skerry_engine.decisions.candidates import Counted
from skerry_engine.decisions.constraints import Constraint
from skerry_engine.decisions.thresholds.sweep import Part, Sweep
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.groups import InGroup
from skerry_engine.metrics.ratio import Ratio

_MOST_CHOICES, _MOST_NODES, _MOST_LIMITS, _MOST_FOR_A_LIMIT = 2_500, 300, 200, 12
_HOPELESS = 0.25  # of a sampling error
_TRIES = 3  # for the aim, and then as many for the widest margin


def set_together(sweep: Sweep, aim: ConfusionMetric, start: Counted) -> Iterator[Counted]:
    """Rules that may meet the limits, for the caller to check.

    A limit on a ratio is linear in the choice of one threshold for each class: hits − r · among
    ≤ 0. Its confidence bound is taken to lie as far from the estimate as it did for the last rule.
    """
    rows, alpha = sweep.rows, sweep.rows.criteria.constraints.alpha
    has_answers = rows.criteria.targets.answers is not None
    shared = [
        constraint
        for part, own in sweep.own.items()
        for constraint in own
        if isinstance(constraint.limited, Ratio)
        if has_answers
        or part not in sweep.allowed
        or (rows.rule.grouping and constraint.waived_for is None)
    ]
    # Very many thresholds, all fitted to one figure, would meet its confidence bound by luck.
    is_lucky = alpha and np.prod(rows.shape) > _MOST_FOR_A_LIMIT * len(shared)
    if not 0 < len(shared) <= _MOST_LIMITS or is_lucky:
        return
    program, last = _Program(sweep, is_free=has_answers), start
    sums = [program.ratio(each.metric) for each in shared]
    wanted = program.summed(np.ones(len(rows.first))[:, None] * [0, 1])  # the rows passed on
    if isinstance(aim, Ratio):
        wanted = program.ratio(aim)[0] * (1 if aim.direction == "min" else -1)
    for objective in (wanted, None):
        for _ in range(_TRIES if alpha else 1):
            excesses = [_excess(c, *s, last, alpha) for c, s in zip(shared, sums, strict=True)]
            thresholds = program.solve(objective, np.array(excesses), [each[1] for each in sums])
            if thresholds is None:
                break
            last = rows.count(thresholds[None], sweep.measure)
            yield last


def _excess(
    constraint: Constraint, hits: np.ndarray, among: np.ndarray, last: Counted, alpha: float | None
) -> np.ndarray:
    """(n_choices,): what each choice adds to the amount by which the limit is passed."""
    margin = np.nan_to_num(constraint.tested(last, alpha) - constraint.tested(last, None))[0]
    return (hits - (constraint.threshold - margin) * among) * (1 if constraint.is_max else -1)


class _Program:
    """Has one choice for each candidate threshold of each class, and of each group if it reads
    them. Unless it `is_free`, they are those that the class's own limits allow."""

    def __init__(self, sweep: Sweep, is_free: bool) -> None:
        self._rows = rows = sweep.rows
        parts: list[Part] = list(product(range(rows.shape[0]), range(rows.shape[1])))
        all_cuts, most = rows.cuts(parts, sweep.measure), max(4, _MOST_CHOICES // len(parts))
        places = [np.linspace(0, len(cuts) - 1, most).round().astype(np.int64) for cuts in all_cuts]
        wanted = np.column_stack([cuts[at] for cuts, at in zip(all_cuts, places, strict=True)])
        wanted = np.where(rows.rule.ruled_out[: rows.shape[0]].ravel(), np.inf, wanted)
        if not is_free:
            wanted = sweep.settled(wanted.reshape(most, *rows.shape)).reshape(most, -1)
        levels = [np.unique(each) for each in wanted.T]
        self._levels = np.concatenate(levels)
        self._part = np.repeat(np.arange(len(parts)), [len(each) for each in levels])
        of_rows, sureness = rows.group * rows.shape[1] + rows.first, rows.sureness[sweep.measure]
        self._order = np.lexsort((sureness, of_rows))
        starts = np.searchsorted(of_rows[self._order], np.arange(len(parts) + 1))
        passed = [
            start + np.searchsorted(sureness[self._order[start:stop]], each)
            for start, stop, each in zip(starts, starts[1:], levels, strict=False)
        ]
        # In that order, a choice passes on the rows from its start to its cut, and keeps the rest.
        self._spans = starts[self._part], np.concatenate(passed), starts[self._part + 1]

    def summed(self, values: np.ndarray) -> np.ndarray:
        """(n_choices,): over each choice's rows, their values (N, 2) if kept and if passed on."""
        kept, passed = np.vstack([[0, 0], values[self._order].cumsum(axis=0)]).T
        start, cut, stop = self._spans
        return passed[cut] - passed[start] + kept[stop] - kept[cut]

    def ratio(self, metric: Metric) -> tuple[np.ndarray, np.ndarray]:
        """What each choice adds to the numerator and to the denominator, about 1 for a row."""
        tally, weights = self._rows.tally, self._rows.tally.weights
        classes = tally.count().classes
        if isinstance(metric, InGroup):
            weights, metric = weights * (tally.groups == metric.group), metric.metric
        assert isinstance(metric, Ratio)
        cells, counts_for = metric.cells(classes), metric.row_weights(classes)
        values = (counts_for / counts_for.max())[tally.cells] * weights[:, None]
        hits, among = (self.summed(values * c.mask[tally.cells]) for c in (cells.hits, cells.among))
        return hits, among

    def solve(
        self, objective: np.ndarray | None, excesses: np.ndarray, among: list[np.ndarray]
    ) -> np.ndarray | None:
        """The thresholds (1 or G, Q) with the least objective and no excess, and with some row in
        every denominator. With no objective, those whose largest excess is least."""
        from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import
        from scipy.sparse import csr_array

        n, n_parts = len(self._levels), self._part[-1] + 1
        one_each = csr_array((np.ones(n), (self._part, np.arange(n))), (n_parts, n + 1))
        # The last variable is the largest excess, in units of each count's sampling error.
        errors = np.sqrt([[np.bincount(self._part, each).sum() * n_parts / n] for each in among])
        constraints = [
            LinearConstraint(one_each, 1, 1),
            LinearConstraint(np.hstack([excesses, -1 - np.nan_to_num(errors)]), ub=1e-9),
            LinearConstraint(np.pad(among, [(0, 0), (0, 1)]), lb=1e-3),
        ]
        free = np.inf if objective is None else 0
        solved = partial(
            milp,
            np.append(np.zeros(n), 1) if objective is None else np.append(objective, 0),
            constraints=constraints,
            bounds=Bounds(np.append(np.zeros(n), -free), np.append(np.ones(n), free)),
        )
        # Mixtures of thresholds are quick to solve for. If they fall far short, so will any rule.
        if (mixed := solved()).x is None or mixed.x[-1] > _HOPELESS:
            return None
        options = {"node_limit": _MOST_NODES, "mip_rel_gap": 0.05, "presolve": False}
        found = solved(integrality=np.append(np.ones(n), 0), options=options)
        if found.x is None:
            return None
        return self._levels[found.x[:n] > 0.5].reshape(self._rows.shape)
