"""How large a model is. These do not depend on the rows, so they have no interval."""

from skerry_engine.metrics.base import Metric
from skerry_engine.metrics.predictions import Predictions


class NFeatures(Metric):
    name, title = "n_features", "Number of columns used"
    selects_features = True

    def score(self, predictions: Predictions) -> float:
        return len(predictions.prices)


class FeatureCost(Metric):
    name, title = "feature_cost", "Price of the columns used"
    selects_features = True

    def score(self, predictions: Predictions) -> float:
        return predictions.prices.sum()


class FitComplexity(Metric):
    """One of the sizes that a family reports of its fit."""

    needs_fit = True

    def score(self, predictions: Predictions) -> float:
        return predictions.complexity()[self.name]


class ModelSize(FitComplexity):
    name, title, reference = "model_size", "Size of the model", 1_000


class Leaves(FitComplexity):
    name, title, reference = "leaves", "Leaves of the tree", 500


class WeightNorm(FitComplexity):
    name, title, reference = "weight_norm", "Size of the weights", 100


class KnownComplexity(Metric):
    """One of these for a kept model, whose fit no longer changes."""

    def __init__(self, name: str, value: float) -> None:
        super().__init__(value)
        self.full_name = self.phrase = name

    def score(self, predictions: Predictions) -> float:
        return self.given
