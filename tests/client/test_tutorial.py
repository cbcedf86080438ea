import re
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")
def test_the_tutorial_runs_and_its_model_keeps_the_limit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        exec(block, names)

    assert names["model"].limits[0].bound <= 0.05
    assert names["missed"].low <= 0.05
    assert names["estimator"].predict([names["patient"]]).tolist() == ["malignant"]
