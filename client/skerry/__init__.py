"""Skerry's Python SDK: find a model's trade-offs, pick a point, use it."""

import importlib
from typing import TYPE_CHECKING

from skerry._audit import Audit
from skerry._client import Client
from skerry._comparison import Comparison
from skerry._curve import LimitCurve
from skerry._dataset import Dataset
from skerry._errors import (
    AccessDenied,
    InvalidInput,
    JobFailed,
    LimitsUnmet,
    MissingPackage,
    NotFound,
    ServerError,
    SkerryError,
    SkerryWarning,
    TimedOut,
    Unreachable,
)
from skerry._estimator import Estimator, Report, load
from skerry._front import Front
from skerry._job import Job
from skerry._model import Model, Preview
from skerry._packages import ESTIMATORS, needs_packages
from skerry_schema import __version__

__all__ = [
    "AccessDenied",
    "Audit",
    "Client",
    "Comparison",
    "Dataset",
    "Estimator",
    "Front",
    "InvalidInput",
    "Job",
    "JobFailed",
    "LimitCurve",
    "LimitsUnmet",
    "MissingPackage",
    "Model",
    "NotFound",
    "Preview",
    "Report",
    "ServerError",
    "SkerryError",
    "SkerryWarning",
    "TimedOut",
    "Unreachable",
    "__version__",
    "load",
]

if TYPE_CHECKING:
    from skerry._tuned import TunedDecisionClassifier as TunedDecisionClassifier
    from skerry._tuned_regressor import TunedDecisionRegressor as TunedDecisionRegressor
else:

    def __getattr__(name: str) -> type:
        """The names that need scikit-learn and the engine, which is why `__all__` lacks them."""
        modules = {
            "TunedDecisionClassifier": "_tuned",
            "TunedDecisionRegressor": "_tuned_regressor",
        }
        if name not in modules:
            raise AttributeError(f"module 'skerry' has no attribute {name!r}")
        with needs_packages(name, ESTIMATORS):
            return getattr(importlib.import_module(f"skerry.{modules[name]}"), name)
