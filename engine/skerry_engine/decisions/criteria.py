"""What a selection asks of a decision rule, with its names resolved against the rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import ColumnReader, magnitudes
from skerry_engine.data.grouping import Groups
from skerry_engine.decisions.candidates import Candidates
from skerry_engine.decisions.constraints import Constraints
from skerry_engine.decisions.costs import (
    amount_columns,
    answer_columns,
    check_actions,
    cost_terms,
    read_answers,
    signed_terms,
)
from skerry_engine.decisions.margins.asking import asks_for_margin, has_signed_costs, opposite_mean
from skerry_engine.decisions.methods import SOLVED
from skerry_engine.decisions.rules import CostMatrixRule, MarginRule, Rule
from skerry_engine.kernels.cells import MOST_IN_A_MATRIX, CellLayout
from skerry_engine.metrics import METRICS, Metric
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.cost import ExpectedCost
from skerry_engine.metrics.groups import Gap, InGroup
from skerry_engine.metrics.naming import DecisionNames, MetricName
from skerry_engine.metrics.pairs import CellRate, ClassError
from skerry_engine.metrics.predictions import Targets
from skerry_engine.metrics.signed import SIGNED, SignedCost
from skerry_schema.base import Label
from skerry_schema.errors import Refusal, choices, quoted, suggestion
from skerry_schema.selections import FigureName, Limit, Selection

_MOST_COUNTS = 30_000


class Criteria:
    """A selection's costs, priors, groups, aim and constraints. Whatever is wrong is refused here.

    `targets` and `columns` are of the rows that the choice is made on, which alone define the
    groups and fill in the priors, unless a kept model's are given as `kept`. A limit or an aim can
    name any metric of the confusion matrix, or one of `objectives`.
    """

    def __init__(
        self,
        selection: Selection,
        classes: Classes | None,
        targets: Targets,
        columns: ColumnReader,
        objectives: Sequence[Metric] = (),
        kept: tuple[Groups | None, np.ndarray | None] | None = None,
    ) -> None:
        self.selection, self.classes, self.objectives = selection, classes, objectives
        self.actions = list(selection.actions)
        if self.actions or selection.costs:
            check_actions(self.actions, self._names("actions" if self.actions else "costs").classes)
        if classes and has_signed_costs(selection):
            field = "over_cost" if selection.under_cost is None else "under_cost"
            detail = f"`{field}` is for a regression, and this model predicts classes. Use `costs`."
            raise Refusal("unsupported_combination", detail, field)
        self.has_margin = not classes and (asks_for_margin(selection) or selection.rule_by_group)
        self._amounts = amount_columns(selection)
        self.amounts, self.never = list(self._amounts), self._read_never()
        self.priors = kept[1] if kept else self._read_priors(targets)
        self.grouping = None
        if (by := selection.by) is not None and kept:
            self.grouping = kept[0]
        elif by is not None:
            self.grouping = Groups.fit(by, columns, "by")
        elif selection.rule_by_group:
            raise _needs_groups("`rule_by_group`", "rule_by_group")
        metrics = [self._metrics(limit, f"limits.{n}") for n, limit in enumerate(selection.limits)]
        self.aim = self._metric(selection.aim, "aim") if selection.aim else None
        group_names, n_classes = self.grouping.names if self.grouping else [], len(classes or ())
        self.constraints = Constraints(
            selection.limits, metrics, selection.confidence, group_names, n_classes
        )
        self._check_never()
        self.named = [*(m[None] for m in metrics if None in m), *([self.aim] if self.aim else [])]
        self.reported = self.targets_of(targets, columns)
        # Groups that are only reported on must not change the choice.
        chosen_on = self.reported if self.reads_groups else self.reported.ungrouped()
        self.targets = replace(chosen_on, sets_rule=True)
        if self.has_margin:
            self.signed_cost.find_side(self.targets.amounts)

    @cached_property
    def cost(self) -> ExpectedCost:
        """The user's costs, in which a mistake that is not named costs 1."""
        return ExpectedCost(cost_terms(self.selection, self._names("costs"), self.amounts))

    @cached_property
    def signed_cost(self) -> SignedCost:
        """The same for a regression."""
        return SignedCost(signed_terms(self.selection, self.amounts))

    @cached_property
    def margin_aim(self) -> Metric:
        """What a regression's margin makes best. A complexity leaves that to the limits."""
        if self.aim and self.aim.task:
            return self.aim
        has_costs = has_signed_costs(self.selection) or self.selection.method == "min_cost"
        mean = None if has_costs else opposite_mean(self.selection)
        return SIGNED[mean]() if mean else self.signed_cost

    @cached_property
    def runs_off(self) -> int:
        """1 if ever higher predictions would serve that aim best, with no limit against them; −1
        if ever lower ones would; and otherwise 0."""
        if not self.has_margin:
            return 0
        aim = self.margin_aim
        ways = [-aim.side]
        if isinstance(aim, Gap):  # it closes where the figure is 0, or 1, in every group
            ways = [1, -1] if aim.is_share else [-aim.metric.side]
        limits = self.constraints.all
        return next((way for way in ways if not any(c.holds_back(way) for c in limits)), 0)

    @property
    def unmoved(self) -> MarginRule | None:
        """The rule of a regression with no margin: a floor, if its target is never negative."""
        if self.classes or self.targets.has_negatives or (self.targets.y < 0).any():
            return None
        return MarginRule(floor=0.0)

    @property
    def rule_aim(self) -> ConfusionMetric | None:
        """The aim, if a decision rule can move it."""
        return self.aim if isinstance(self.aim, ConfusionMetric) else None

    @property
    def reads_groups(self) -> bool:
        """Whether the choice depends on the groups."""
        metrics = [self.aim, *self.objectives, *(each.metric for each in self.constraints.all)]
        is_named = any(isinstance(metric, Gap | InGroup) for metric in metrics)
        return is_named or self.selection.rule_by_group

    @property
    def is_plain_matrix(self) -> bool:
        """Whether the rule is one Q × Q matrix, as those of a front's members are."""
        is_bare = not (self.actions or self._amounts or self.selection.rule_by_group)
        return is_bare and not self.against_matrix

    @cached_property
    def has_rates(self) -> bool:
        """Whether figures are kept for each pair of classes."""
        is_surface = any(isinstance(metric, CellRate) for metric in self.objectives)
        return is_surface or len(self.classes or ()) <= MOST_IN_A_MATRIX

    @cached_property
    def against_matrix(self) -> str | None:
        """What keeps the rule from being a cost matrix, if anything."""
        if self.classes is None:
            return None
        if not self.has_rates:
            return f"more than {MOST_IN_A_MATRIX} classes"
        if answer_columns(self.selection) or self.never:
            return "`never`" if self.never else "an action that has an answer"
        # The solver of matrices keeps these counts for each of the thousand rules that it tries.
        n_cells = CellLayout(len(self.classes or ()), len(self.actions)).n_cells
        terms, groups = 1 + len(self._amounts), len(self.grouping or ())
        if n_cells * (1 + groups) * (terms + terms**2) > _MOST_COUNTS:
            return "so many classes, actions, amounts and groups"
        return None

    def require_matrix(self) -> None:
        """Refuses a method that ranks a front's members, if no rule of theirs would do."""
        if self.against_matrix:
            detail = (
                f"The method {self.selection.method!r} ranks cost matrices, and with "
                f"{self.against_matrix} the rule is not one. Use one of {quoted(SOLVED)}."
            )
            raise Refusal("unsupported_combination", detail, "method")

    def targets_of(self, targets: Targets, columns: ColumnReader) -> Targets:
        """Some rows' targets, with the actions, priors, amounts and groups of these criteria."""
        layout = targets.layout and CellLayout(targets.layout.n_classes, len(self.actions))
        amounts = [magnitudes(columns(c, f), "An amount", f) for c, f in self._amounts.items()]
        stacked = np.column_stack(amounts) if amounts else None
        targets = replace(targets, layout=layout, priors=self.priors, amounts=stacked)
        if self.classes:
            targets = replace(targets, lists_cells=self.against_matrix is not None)
        if self.classes and answer_columns(self.selection):
            targets = replace(targets, answers=read_answers(self.selection, self.classes, columns))
        if self.grouping is None:
            return targets
        groups = self.grouping.codes(columns, "by")
        return replace(targets, groups=groups, n_groups=len(self.grouping))

    def rule_of(self, point: Candidates) -> Rule | None:
        """The first point's rule, unless it predicts by argmax or a number as it is."""
        return point.rule or self.rule(point.costs) or self.unmoved

    def rule(self, costs: np.ndarray | None) -> CostMatrixRule | None:
        """The rule with these costs (1 or G + 1, T, n_cells), which the solver gave for them."""
        if costs is None:
            return None
        grouping = self.grouping if len(costs) > 1 else None
        return CostMatrixRule(costs, actions=self.actions, amounts=self.amounts, grouping=grouping)

    @property
    def decision_names(self) -> DecisionNames:
        return self._names("method")

    def _read_never(self) -> list[int]:
        if not self.selection.never:
            return []
        classes = self._names("never").classes
        never = sorted({classes.index(label, "never") for label in self.selection.never})
        if len(never) == len(classes):
            raise Refusal("invalid_request", "`never` names every class. Leave some in.", "never")
        return never

    def _check_never(self) -> None:
        """Refuses a limit that asks for a class which the rule may not give."""
        if answer_columns(self.selection):
            return  # a second opinion may still give it
        for each in self.constraints.on_rule:
            is_wanted = each.limited.direction == "max" and not each.is_max and each.threshold > 0
            if isinstance(each.limited, ClassError) and not self.actions:
                is_wanted = each.is_max and each.threshold < 1
            if is_wanted and each.limited.given in self.never:
                detail = f"The limit on {each.limited.phrase} needs a class that `never` rules out."
                raise Refusal("invalid_request", detail, f"limits.{each.number}")

    def _names(self, field: str) -> DecisionNames:
        if self.classes is None:
            detail = f"`{field}` names classes, and this job predicts numbers. "
            detail += "Use `under_cost` and `over_cost`." if field == "costs" else "Leave it out."
            raise Refusal("unsupported_combination", detail, field)
        return DecisionNames(self.classes, self.actions)

    def _read_priors(self, targets: Targets) -> np.ndarray | None:
        """(Q,), if any are given. The classes not named divide the rest as they divide the rows."""
        if not self.selection.priors:
            return None
        classes = self._names("priors").classes
        priors = np.full(len(classes), np.nan)
        for label, share in self.selection.priors.items():
            priors[classes.index(label, "priors")] = share
        total, unnamed = np.nansum(priors), np.isnan(priors)
        if unnamed.any():
            if total > 1 + 1e-9:
                missing = quoted(classes.texts[k] for k in np.flatnonzero(unnamed))
                detail = (
                    f"`priors` add up to {total:g} without {missing}. Name every class, or give "
                    "shares of 1."
                )
                raise Refusal("invalid_request", detail, "priors")
            sizes = targets.classes.sizes[unnamed]
            priors[unnamed] = max(0, 1 - total) * sizes / (sizes.sum() or 1)
        if not priors.any():
            detail = "`priors` are all 0. Give some class a share."
            raise Refusal("invalid_request", detail, "priors")
        return priors / priors.sum()

    def _metrics(self, limit: Limit, field: str) -> dict[Label | None, Metric]:
        """A limit's one metric or, by class, that of each class which is not ruled out."""
        if not limit.each_class:
            return {None: self._metric(limit, field)}
        labels = self._names(f"{field}.each_class").classes.labels
        parsed = MetricName.parse(limit.objective or "")
        if parsed is None or parsed.metric.argument != "class":
            takers = quoted(name for name, each in METRICS.items() if each.argument == "class")
            detail = (
                f"`each_class` needs a figure that takes a class, and {limit.objective!r} takes "
                f"none. Use one of {takers}."
            )
            raise Refusal("invalid_request", detail, f"{field}.each_class")
        kept = np.setdiff1d(np.arange(len(labels)), self.never)
        named = (limit.model_copy(update={"label": labels[k]}) for k in kept)
        return {each.label: self._metric(each, field) for each in named}

    def _metric(self, figure: FigureName, field: str) -> Metric:
        if figure.true is None:
            metric = self._named_metric(figure, field)
            if isinstance(metric, Gap) and self.grouping is None:
                raise _needs_groups(repr(figure.objective), f"{field}.objective")
            return metric
        names = self._names(f"{field}.true")
        true = names.classes.index(figure.true, f"{field}.true")
        if figure.predicted is None:
            return ClassError(true, names.texts)
        return CellRate(true, names.index(figure.predicted, f"{field}.predicted"), names.texts)

    def _named_metric(self, figure: FigureName, field: str) -> Metric:
        """One that any confusion matrix has, or else one of the objectives."""
        name = figure.objective or ""
        plain_name, colon, text = name.partition(":")
        parsed = MetricName.parse(plain_name)
        task = "classification" if self.classes else "regression"
        is_general = parsed and parsed.metric.follows_rule
        if not (
            parsed and is_general and (parsed.metric.task == task or parsed.metric is ExpectedCost)
        ):
            return self._objective(figure, field)
        if self.classes is None:
            own = self.signed_cost if parsed.metric is ExpectedCost else parsed.metric()
            own = next((each for each in self.objectives if type(each) is type(own)), own)
            return self._objective(figure, field, [parsed.wrap(own)])
        if fault := parsed.beta_fault(figure.beta):
            raise Refusal("invalid_request", f"{name!r} {fault}.", f"{field}.beta")
        labels = [label for label in (text if colon else None, figure.label) if label is not None]
        if len(labels) != bool(parsed.metric.argument):
            known = suggestion(
                "", self._names(field).texts if parsed.metric.takes_action else self.classes.texts
            )
            detail = (
                f"{name!r} takes no `class`." if labels else f"{name!r} needs a `class`. {known}"
            )
            raise Refusal("invalid_request", detail, f"{field}.class")
        if parsed.metric is ExpectedCost:
            return parsed.wrap(self.cost)
        return parsed.bind(
            next(iter(labels), None), figure.beta, self._names(field), f"{field}.class"
        )

    def _objective(self, figure: FigureName, field: str, among: Sequence[Metric] = ()) -> Metric:
        """An objective with an argument can go by its plain name, if it is the only one."""
        name = figure.objective or ""
        matches = [each for each in among or self.objectives if name in (each.full_name, each.name)]
        if len(matches) != 1:
            general = [n for n, m in METRICS.items() if issubclass(m, ConfusionMetric)]
            general = general if self.classes else [*SIGNED, "cost"]
            known = dict.fromkeys([*general, *(each.full_name for each in self.objectives)])
            detail = f"This job has no objective {name!r}. {choices(name, known)}"
            raise Refusal("unknown_objective", detail, f"{field}.objective")
        for extra, value in (("class", figure.label), ("beta", figure.beta)):
            if value is not None:
                raise Refusal(
                    "invalid_request", f"{name!r} takes no `{extra}`.", f"{field}.{extra}"
                )
        return matches[0]


def _needs_groups(what: str, field: str) -> Refusal:
    return Refusal("invalid_request", f"{what} needs groups. Name their column in `by`.", field)
