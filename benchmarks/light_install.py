"""Adds the estimators to a venv that has scikit-learn, and runs the README's first example there.

    python -m benchmarks.light_install VENV WHEEL

It fails if the install is too large or brings the service's packages. The time is only reported.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_MEGABYTES = 250
ROOT = Path(__file__).parents[1]
AFTERWARDS = """
import importlib.util, pickle, skerry
assert not any(map(importlib.util.find_spec, ["ray", "fastapi", "sqlalchemy", "duckdb"]))
assert model.report_.limits[0].met
X, y = X + 1e-3, y.copy()
assert pickle.loads(pickle.dumps(model)).retune(X, y).audit(X, y).own_rows == len(y)
regressor = skerry.TunedDecisionRegressor("precomputed", under_cost=3).fit(X[:, 0], X[:, 1])
assert pickle.loads(pickle.dumps(regressor)).audit(X[:, 0], X[:, 2]).cost.value > 0
try:
    model.set_params(method="knee", estimator="precomputed").fit(y / 2 + 0.25, y)
except skerry.MissingPackage as error:
    assert "all of Skerry" in str(error)
else:
    raise AssertionError("A method that needs a front asked for nothing.")
"""


def megabytes(venv: Path) -> float:
    return sum(path.lstat().st_size for path in venv.rglob("*")) / 1e6


def main() -> None:
    venv, wheel = (Path(each).resolve() for each in sys.argv[1:])
    pip = [venv / "bin" / "pip", "-qq"]
    subprocess.run([*pip, "uninstall", "--yes", "skerry-client"], check=True)
    before = megabytes(venv)
    wanted = [f"{wheel}[estimators]", "--constraint", ROOT / "constraints.txt"]
    subprocess.run([*pip, "install", *wanted], check=True)
    print(f"The estimators add {(added := megabytes(venv) - before):.0f} MB.", flush=True)
    if added > MOST_MEGABYTES:
        sys.exit(f"That is over {MOST_MEGABYTES} MB.")
    example = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[0]
    with tempfile.TemporaryDirectory() as scratch:
        python, started = [venv / "bin" / "python", "-I", "-c"], time.perf_counter()
        subprocess.run([*python, example], cwd=scratch, check=True)
        print(f"The first example took {time.perf_counter() - started:.1f} s, with compiling.")
        subprocess.run(
            [*python, example + AFTERWARDS], cwd=scratch, check=True, stdout=subprocess.DEVNULL
        )


if __name__ == "__main__":
    main()
