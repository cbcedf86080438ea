"""Figures that are named by their classes: the objectives of `roc` and `separability` fronts."""

import numpy as np
from scipy.special import ndtri

from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.base import Metric
from skerry_engine.metrics.bounds import Interval
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.metrics.ratio import Cells, Masks, Ratio


class CellRate(Ratio):
    """The share of one class that gets one decision. `texts` names the decisions."""

    def __init__(self, true: int, decision: int, texts: list[str]) -> None:
        super().__init__()
        self.true, self.decision = true, decision
        self.direction = "max" if true == decision else "min"
        self.full_name = _pair_name("rate", texts[true], texts[decision])
        self.phrase = f"the share of {texts[true]!r} called {texts[decision]!r}"

    def masks(self, cells: Cells) -> Masks:
        of_class = cells.true == self.true
        return of_class & cells.get(self.decision), of_class


class ClassError(Ratio):
    """The share of one class that is called any other."""

    def __init__(self, true: int, texts: list[str]) -> None:
        super().__init__(true)
        self.full_name, self.phrase = f"error:{texts[true]}", f"the error on {texts[true]!r}"

    def masks(self, cells: Cells) -> Masks:
        of_class = cells.true == self.given
        return of_class & cells.is_mistake, of_class


class PairAuc(Metric):
    """The area under the ROC curve of one class's probability, on its rows and another class's."""

    task, direction, is_share = "classification", "max", True
    limit_takes_confidence = True

    def __init__(self, cell: int, pair: tuple[int, int], texts: list[str]) -> None:
        super().__init__(cell)
        self.pair = list(pair)
        self.full_name = self.phrase = _pair_name("auc", *(texts[k] for k in pair))

    def score(self, predictions: Predictions) -> float:
        return predictions.pair_aucs[self.given]

    def interval(self, predictions: Predictions, alpha: float) -> Interval:
        """The areas near enough to this one by their own Hanley–McNeil variance (Newcombe)."""
        auc, targets, q = self.score(predictions), predictions.targets, predictions.outputs.shape[1]
        sizes = np.array([targets.classes.effective_rows(np.arange(q) == k) for k in self.pair])
        areas = np.append(np.linspace(0, 1, 20_001), auc)
        spread = 1 + (sizes.mean() - 1) * ((1 - areas) / (2 - areas) + areas / (1 + areas))
        variances = areas * (1 - areas) * spread / max(sizes.prod(), 1)
        plausible = areas[(areas - auc) ** 2 <= ndtri(alpha) ** 2 * variances.clip(min=0)]
        return plausible.min(), plausible.max()


def cell_rates(texts: list[str]) -> list[Metric]:
    """`rate:a->b` for each kind of mistake between these classes, in the order of the cells."""
    return [CellRate(*pair, texts) for pair in CellLayout(len(texts)).pairs]


def pair_aucs(texts: list[str]) -> list[Metric]:
    """`auc:a->b` for each ordered pair of these classes, in the order of the cells."""
    return [PairAuc(cell, pair, texts) for cell, pair in enumerate(CellLayout(len(texts)).pairs)]


def _pair_name(prefix: str, *texts: str) -> str:
    return f"{prefix}:" + "->".join(repr(text) if "->" in text else text for text in texts)
