"""Small trees that are made for one selection, so that their splits serve its costs.

Each is a job of one model, cross-validated on the job's own folds, and is then chosen from beside
the job's front like any other.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.methods import SOLVED
from skerry_engine.decisions.solve import Solution
from skerry_engine.families.trees import Tree
from skerry_engine.kernels.calibration import NONE
from skerry_engine.learning.learner import Learner
from skerry_engine.learning.small_trees import SmallTrees
from skerry_engine.learning.subsets import SubsetGenome
from skerry_engine.learning.tree_genome import MOST_LEAVES, TreeGenome, can_search
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_engine.models.fitted import Fitted
from skerry_engine.problems import make_problem
from skerry_engine.search.in_process import InProcessExecutor
from skerry_engine.search.loop import SearchLoop
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection.points import Points
from skerry_engine.selection.sizes import leaf_caps
from skerry_schema.selections import Selection

_FEW_LEAVES = 8  # a looser cap may leave room to fit noise, so half of it is tried as well
_HALVINGS = 4
_FLATTERY = 20  # a tree on its own rows is held to this much less of the chance of error
_COST_SAMPLES = 50  # the rule is solved for, so a surface's members are hardly needed

Solve = Callable[[list[Outcome], Selection], Solution]


def tailored_trees(outcome: Outcome, selection: Selection, solve: Solve) -> list[Outcome]:
    """None, unless the job is of trees, their leaves are capped, and a rule is solved for."""
    family = outcome.problem.learner.family
    if type(family) is not Tree or not can_search(outcome.spec, family):
        return []
    caps = [min(cap, MOST_LEAVES) for cap in leaf_caps(selection.limits)]
    if (
        not 2
        <= (cap := int(min([*caps, np.max(outcome.spec.family.ranges["leaves"])])))
        <= MOST_LEAVES
    ):
        return []
    stored = solve([outcome], selection)
    criteria, sizes = stored.criteria, [cap, cap // 2] if cap > _FEW_LEAVES else [cap]
    if criteria.selection.method not in SOLVED:
        return []
    assert isinstance(stored.point, Points)
    model = outcome.model_of(stored.point.sources[0])
    genes = outcome.members.models.genes[model]
    moves_rule = criteria.rule_aim or criteria.constraints.on_rule
    is_plain = not (moves_rule or selection.costs or selection.actions or selection.priors)
    is_searched = _tree_genome(outcome.problem.learner).has_size or not caps
    if is_searched and (is_plain or criteria.classes is None or criteria.against_matrix):
        return []  # the front has what is asked for
    if criteria.classes is None or criteria.against_matrix:  # its rule has no costs to serve
        return _grown(outcome, genes, sizes, None)
    rows = outcome.dataset.search
    targets = Targets(rows.y, outcome.problem.layout, weights=rows.weights)
    targets = criteria.targets_of(targets, rows.column)
    given = criteria.cost.bayes_costs(criteria.targets.classes)[None]
    first = _grown(outcome, genes, sizes, _costs_by_row(targets, given))
    is_priced = not moves_rule and selection.method != "farthest"
    if is_priced or (found := solve(first, selection).point.costs) is None:
        return first
    # The limits and the aim have now been given prices, which the splits can serve in turn.
    if criteria.constraints.on_rule and criteria.selection.method == "min_cost":
        found = _mildest(
            outcome, outcome.fitted(model).columns, cap, criteria, targets, (given, found)
        )
    return _grown(outcome, genes, sizes, _costs_by_row(targets, found))


def _mildest(
    outcome: Outcome,
    columns: np.ndarray | None,
    leaves: int,
    criteria: Criteria,
    targets: Targets,
    ends: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """Of the costs from the given ones to some that meet the limits, the first whose own tree does.

    A rule can only turn whole leaves, so the prices that it finds are often far too high. These
    trees are tried on their own rows, which is why the one that is kept is cross-validated after.
    """
    learner, constraints = outcome.problem.learner, criteria.constraints
    genome, x = _tree_genome(learner), outcome.dataset.search.features
    params = genome.params(genome.searched(leaves)) | {"smoothing": 0}
    alpha = constraints.alpha and constraints.alpha / _FLATTERY
    mild, strict = (each / each.sum(axis=(1, 2)).mean() for each in ends)
    for _ in range(_HALVINGS):
        costs = (mild + strict) / 2
        trees = SmallTrees(outcome.spec, outcome.dataset, _costs_by_row(targets, costs))
        tree = Fitted(trees.family, trees.fit(params, columns, slice(None)), NONE, columns)
        observed = Observed.of(Predictions(targets, tree.predict(x)), targets, criteria.rule(costs))
        is_met = all(each.violation(observed, alpha)[0] <= 0 for each in constraints.on_rule)
        mild, strict = (mild, costs) if is_met else (costs, strict)
    return strict


def _tree_genome(learner: Learner) -> TreeGenome:
    genome = learner.genome.hypers if isinstance(learner.genome, SubsetGenome) else learner.genome
    assert isinstance(genome, TreeGenome)
    return genome


def _costs_by_row(targets: Targets, costs: np.ndarray) -> np.ndarray:
    """(N, A) for the search rows, from a rule's costs (1 or G + 1, T, n_cells)."""
    groups = targets.groups if len(costs) > 1 else 0
    matrices = targets.classes.layout.matrices(costs)[groups, :, targets.y]
    unweighted = targets.terms / targets.terms[:, :1]  # the search applies the weights
    by_row = np.einsum("it,ita->ia", unweighted, matrices)
    return by_row - by_row.min(axis=1, keepdims=True)


def _grown(
    outcome: Outcome, like: np.ndarray, sizes: list[int], costs: np.ndarray | None
) -> list[Outcome]:
    """A job for each size, of one tree on the columns of the genes `like`."""
    spec = outcome.spec.model_copy(deep=True)
    search = spec.search
    search.generations, search.islands, search.max_seconds, search.plateau = 1, 1, None, None
    search.cost_samples = search.cost_samples and _COST_SAMPLES
    trees, grown = SmallTrees(spec, outcome.dataset, costs), []
    for leaves in sizes:
        problem = make_problem(spec, replace(outcome.dataset, sample=None))  # its model is settled
        own = _tree_genome(problem.learner).searched(leaves)
        problem.learner.small_trees = trees
        problem.learner.genome.starts = np.append(own, like[len(own) :])[None]
        grown.append(SearchLoop(problem, InProcessExecutor(problem)).run())
    return grown
