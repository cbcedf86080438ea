"""Any two or more named objectives: errors against each other, or against complexity."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.formats.container import Document
from skerry_engine.measures.coverage import UNDEFINED
from skerry_engine.measures.hypervolume import hypervolume
from skerry_engine.problems.base import (
    Conclusion,
    Covered,
    Evaluation,
    Findings,
    Objective,
    Problem,
    with_log10,
)
from skerry_engine.problems.objectives import KINDS, Case
from skerry_engine.search.batch import Batch
from skerry_schema.base import Estimate, Split
from skerry_schema.specs import JobSpec, ObjectiveSpec

_NO_SETTINGS = np.empty((1, 0), np.float32)
_LARGEST = float(np.finfo(np.float32).max)


class TradeoffProblem(Problem):
    measure = "hypervolume"

    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        super().__init__(spec, dataset)
        named = [as_spec(objective) for objective in spec.problem.objectives]
        self.kinds = [KINDS[objective.name] for objective in named]
        self.arguments: list[Any] = []
        self.objectives = []
        for objective, kind in zip(named, self.kinds, strict=True):
            argument: Any = getattr(objective, kind.argument) if kind.argument else None
            shown = argument
            if kind.argument == "label" and dataset.classes:
                argument = dataset.classes.index(argument, "problem.objectives")
                shown = dataset.classes.texts[argument]
            name = objective.name if shown is None else f"{objective.name}:{shown}"
            self.arguments.append(argument)
            self.objectives.append(Objective(name, kind.direction, kind.is_share))
        self.width = len(named)
        self.prices = np.array([spec.problem.prices.get(f, 1.0) for f in dataset.encoder.features])

    def figures(self, case: Case) -> np.ndarray:
        pairs = zip(self.kinds, self.arguments, strict=True)
        return np.array([kind.compute(case, argument) for kind, argument in pairs], np.float64)

    def _case(self, genes: np.ndarray, outputs: np.ndarray, split: Split) -> Case:
        learner, used = self.learner, self.learner.genome.features(genes)
        prices = self.prices if used is None else self.prices[used]
        return Case(
            self.targets(split),
            outputs,
            prices,
            lambda: learner.family.complexity(learner.fit(genes)),
        )

    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        if (judged := self.learner.judge(genes)) is None:
            return None
        values = self.figures(self._case(genes, judged.outputs.by_row(), "search"))
        if not all(abs(value) < _LARGEST for value in values.tolist()):
            return None
        point = (values * self.signs).astype(np.float32)[None]
        return Evaluation(point, _NO_SETTINGS, judged.calibration, point[0, 0], values)

    @cached_property
    def reference(self) -> np.ndarray:
        given = self.spec.problem.reference
        reference = self.figures(self._without_a_model())
        for i, kind in enumerate(self.kinds):
            reference[i] = reference[i] if kind.reference is None else kind.reference
        for name, value in given.items():
            reference[self.column(name, "problem.reference")] = value
        return reference

    def _without_a_model(self) -> Case:
        """Guessing, at the price of one column more than there are."""
        y, classes = self.dataset.search.y, self.dataset.classes
        guess = np.full(len(classes), 1 / len(classes)) if classes else y.mean()
        outputs = np.broadcast_to(guess, (len(y), *np.shape(guess)))
        prices = np.append(self.prices, self.prices.mean())
        return Case(y, outputs, prices, lambda: dict.fromkeys(KINDS, 0.0))

    @cached_property
    def scales(self) -> np.ndarray:
        return np.where(self.reference == 0, 1, np.abs(self.reference))

    def score(self, values: np.ndarray) -> Estimate:
        if not len(values) or np.isnan(values).any():
            return UNDEFINED
        return Estimate.exact(hypervolume(values * self.signs, self.reference * self.signs))

    def running(
        self, memory: Document, covered: np.ndarray, added: Batch, front: Callable[[], Batch]
    ) -> tuple[float | None, float | None]:
        volume = self.score(self.search_figures(front())).value or 0
        memory["best"] = max(memory.get("best", 0), volume)
        return with_log10(volume)

    def thinning_loss(self, memory: Document, front: Batch, running: float | None) -> float | None:
        return memory["best"] - (self.score(self.search_figures(front)).value or 0)

    def assess(
        self, genes: np.ndarray, calibration: np.ndarray, settings: np.ndarray, split: Split
    ) -> Findings:
        outputs = self.learner.predict(genes, calibration, split).by_row()
        return {"figures": self.figures(self._case(genes, outputs, split))[None]}

    def conclude(
        self, front: Batch, members: Batch, found: dict[Split, Findings], covered: Covered
    ) -> Conclusion:
        """Members are numbered from the simplest, or else from the best on the last objective."""
        errors = [i for i, kind in enumerate(self.kinds) if kind.task]
        complexities = [i for i, kind in enumerate(self.kinds) if not kind.task]
        order = np.argsort(members.points[:, (complexities or errors)[-1]], kind="stable")
        held_out = {split: findings["figures"][order] for split, findings in found.items()}
        values: dict[Split, np.ndarray] = {
            "search": self.search_figures(members)[order],
            **held_out,
        }
        conclusion = Conclusion(order, {s: self.score(v) for s, v in values.items()}, held_out)
        names = [objective.name for objective in self.objectives]
        conclusion.extras = {"reference": dict(zip(names, self.reference.tolist(), strict=True))}
        conclusion.extras |= self._preference(values["search"])
        if "validation" in values and errors and complexities:
            error = (values["validation"] * self.signs)[:, errors[0]]
            if not np.isnan(error).all():
                conclusion.extras["switch_back"] = int(np.nanargmin(error))
        if conclusion.scores["search"].value == 0:
            conclusion.warnings.append(
                "No member is better than the reference point on every objective, so the "
                "hypervolume is 0. Set `problem.reference` to a point beyond the front."
            )
        return conclusion

    def details(self, members: Batch, values: np.ndarray) -> dict[str, np.ndarray]:
        if not self.spec.problem.select_features:
            return {}
        genes = members.models.genes[members.owners]
        names = [", ".join(self.learner.parameters(row)["features"]) for row in genes]
        return {"features": np.array(names, object)}


def as_spec(objective: str | ObjectiveSpec) -> ObjectiveSpec:
    return ObjectiveSpec(name=objective) if isinstance(objective, str) else objective
