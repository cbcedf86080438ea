"""Skerry's Python SDK: find a model's trade-offs, pick a point, use it."""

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
from skerry._estimator import Estimator, load
from skerry._front import Front
from skerry._job import Job
from skerry._model import Model, Preview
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
    "ServerError",
    "SkerryError",
    "SkerryWarning",
    "TimedOut",
    "Unreachable",
    "__version__",
    "load",
]
