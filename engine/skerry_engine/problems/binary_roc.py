"""The ROC front for two classes, where every threshold can be tried instead of sampling costs."""

import numpy as np

from skerry_engine.calibration import log_loss
from skerry_engine.decisions import odds
from skerry_engine.families.base import Outputs
from skerry_engine.measures.curves import Sweep, on_hull
from skerry_engine.problems.base import Conclusion, Covered, Evaluation, Findings, Problem
from skerry_engine.problems.roc import RocProblem
from skerry_engine.search.batch import Batch
from skerry_schema.base import Split
from skerry_schema.jobs import ModelSummary


class BinaryRocProblem(RocProblem):
    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        if (judged := self.learner.judge(genes)) is None:
            return None
        sweep, tallies = self._sweep(judged.outputs, "search")
        corners = sweep.corners()
        errors = np.column_stack([sweep.false_alarms, sweep.hits[-1] - sweep.hits])[corners]
        loss = log_loss(judged.outputs.values, tallies)
        costs, notes = _costs_of_steps(sweep.scores)[corners], np.array([sweep.auc()])
        return Evaluation(errors.astype(np.float32), costs, judged.calibration, loss, notes)

    worth = Problem.worth  # an even spread along the curve

    def assess(
        self, genes: np.ndarray, calibration: np.ndarray, settings: np.ndarray, split: Split
    ) -> Findings:
        sweep, _ = self._sweep(self.learner.predict(genes, calibration, split), split)
        return super().assess(genes, calibration, settings, split) | {
            "auc": np.array([sweep.auc()])
        }

    def conclude(
        self, front: Batch, members: Batch, found: dict[Split, Findings], covered: Covered
    ) -> Conclusion:
        conclusion, models = super().conclude(front, members, found, covered), members.models
        aucs: dict[Split, np.ndarray] = {"search": models.notes.ravel()}
        aucs |= {split: findings["auc"] for split, findings in found.items()}
        summaries = []
        for model in np.argsort(-aucs["search"], kind="stable"):
            auc = {s: None if np.isnan(a[model]) else float(a[model]) for s, a in aucs.items()}
            summary = ModelSummary(
                model=models.generations[model],
                parameters=self.learner.parameters(models.genes[model]),
                auc=auc,
                gini={split: None if area is None else 2 * area - 1 for split, area in auc.items()},
            )
            summaries.append(summary)
        conclusion.extras["models"] = summaries
        return conclusion

    def details(self, members: Batch, values: np.ndarray) -> dict[str, np.ndarray]:
        hull = np.zeros(len(values), bool) if np.isnan(values).any() else on_hull(values)
        return super().details(members, values) | {"on_hull": hull}

    def _order(self, members: Batch) -> np.ndarray:
        return np.argsort(members.points[:, 0])

    def _sweep(self, outputs: Outputs, split: Split) -> tuple[Sweep, np.ndarray]:
        tallies = outputs.tallies(self.targets(split))
        return Sweep.of(odds(outputs.values), tallies[:, 0], tallies[:, 1]), tallies


def _costs_of_steps(descending_odds: np.ndarray) -> np.ndarray:
    """Costs whose cut-off lies between each two odds, and beyond both ends."""
    upper, lower = descending_odds[:-1], descending_odds[1:]
    middles = np.sqrt(upper) * np.sqrt(lower)
    middles = np.where((lower <= middles) & (middles < upper), middles, lower)
    return np.vstack([[1, 0], np.column_stack([middles, np.ones(len(middles))]), [0, 1]])
