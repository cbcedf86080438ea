"""The ROC front for two classes, where every threshold can be tried instead of sampling costs."""

from dataclasses import replace

import numpy as np

from skerry_engine.archive.population import Population
from skerry_engine.families.base import Outputs
from skerry_engine.indicators.curves import Sweep, on_hull
from skerry_engine.kernels.bayes_rule import count_errors, odds
from skerry_engine.kernels.calibration import log_loss
from skerry_engine.problems.base import Covered, Evaluation, FrontSummary, MemberScores, Problem
from skerry_engine.problems.roc import RocProblem
from skerry_schema.base import Split
from skerry_schema.jobs import ModelSummary


class TwoClassRocProblem(RocProblem):
    """A model's candidates are the corners of its ROC curve."""

    defaults = replace(RocProblem.defaults, samples_costs=False)
    log_contributions = Problem.log_contributions  # thinning keeps an even spread along the curve

    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        if (out_of_fold := self.learner.cross_val_predict(genes)) is None:
            return None
        outputs, calibration = out_of_fold
        sweep, class_counts = self._sweep(outputs, "search")
        corners = sweep.corners()
        errors = np.column_stack([sweep.false_alarms, sweep.hits[-1] - sweep.hits])[corners]
        loss = log_loss(outputs.values, class_counts)
        costs, auc = _costs_of_steps(sweep.scores)[corners], np.array([sweep.auc()])
        return Evaluation(errors.astype(np.float32), costs, calibration, loss, auc)

    def score_members(
        self, genes: np.ndarray, outputs: Outputs, attributes: np.ndarray, split: Split
    ) -> MemberScores:
        sweep, class_counts = self._sweep(outputs, split)
        errors = count_errors(outputs.values, class_counts, attributes)
        return MemberScores(errors, np.array([sweep.auc()]))

    def summarise(
        self,
        front: Population,
        members: Population,
        scores: dict[Split, MemberScores],
        covered: Covered,
    ) -> FrontSummary:
        summary, models = super().summarise(front, members, scores, covered), members.models
        aucs: dict[Split, np.ndarray] = {"search": models.metrics.ravel()}
        aucs |= {split: each.by_model for split, each in scores.items()}
        best_first = summary.result_fields["models"] = []
        for model in np.argsort(-aucs["search"], kind="stable"):
            auc = {s: None if np.isnan(a[model]) else float(a[model]) for s, a in aucs.items()}
            best_first.append(
                ModelSummary(
                    model=models.generations[model],
                    parameters=self.learner.parameters(models.genes[model]),
                    auc=auc,
                    gini={s: None if area is None else 2 * area - 1 for s, area in auc.items()},
                )
            )
        return summary

    def details(self, members: Population, values: np.ndarray) -> dict[str, np.ndarray]:
        hull = np.zeros(len(values), bool) if np.isnan(values).any() else on_hull(values)
        return super().details(members, values) | {"on_hull": hull}

    def _order(self, members: Population) -> np.ndarray:
        return np.argsort(members.points[:, 0])

    def _sweep(self, outputs: Outputs, split: Split) -> tuple[Sweep, np.ndarray]:
        """Every threshold of the odds, and the class counts (n, 2) of each distinct output."""
        class_counts = self.class_counts(outputs, split)
        return Sweep.of(odds(outputs.values), *class_counts.T), class_counts


def _costs_of_steps(descending_odds: np.ndarray) -> np.ndarray:
    """(n + 1, 2): costs whose cut-off lies between each two of n odds, and beyond both ends."""
    upper, lower = descending_odds[:-1], descending_odds[1:]
    middles = np.sqrt(upper) * np.sqrt(lower)
    middles = np.where((lower <= middles) & (middles < upper), middles, lower)
    return np.vstack([[1, 0], np.column_stack([middles, np.ones(len(middles))]), [0, 1]])
