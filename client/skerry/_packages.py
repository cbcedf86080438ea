"""Says what to install, where only the client is installed or an optional package is absent."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from skerry._errors import MissingPackage

# What the SDK itself can use, by the module whose absence is noticed first.
OPTIONAL = {
    "numpy": "numpy pyarrow",
    "pyarrow": "numpy pyarrow",
    "pandas": "pandas",
    "plotly": "plotly",
    "polars": "polars",
}
# Skerry is on no package index, where its name could be anyone's.
WHOLE = (
    "Install all of Skerry, with `pip install PATH` for the root of a checkout or "
    '`pip install "git+URL"` for its repository.'
)
ESTIMATORS = (
    'Run `pip install "skerry-client[estimators] @ git+URL#subdirectory=client"`, with the URL of '
    "Skerry's repository."
)


@contextmanager
def needs_packages(purpose: str, cure: str | None = None) -> Iterator[None]:
    """Turns a failed import into `MissingPackage`. Also a decorator."""
    try:
        yield
    except ModuleNotFoundError as error:
        if missing := missing_package(purpose, error, cure):
            raise missing from error
        raise


def missing_package(
    purpose: str, error: Exception, cure: str | None = None
) -> MissingPackage | None:
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return None
    module = error.name.partition(".")[0]
    importers = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
    is_for_sdk = module in OPTIONAL and not any(n.startswith("skerry_engine") for n in importers)
    cure = cure or (f"Run `pip install {OPTIONAL[module]}`." if is_for_sdk else WHOLE)
    detail = f"{purpose} needs the package {module!r}, which is not installed. {cure}"
    return MissingPackage("missing_package", detail, context={"package": module})
