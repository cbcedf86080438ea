"""The recipes in the docs, through the SDK and the command line."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import skerry
from skerry_cli.main import main

RECIPES = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text()
BLOCKS = re.findall(r"```python\n(.*?)```", RECIPES, re.DOTALL)
COMMANDS = re.findall(r"^skerry (select .*)$", RECIPES, re.MULTILINE)

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")


@pytest.fixture(scope="module")
def recipes(server_url):
    """What the page defines, with the shared server in place of its own."""
    names, client = {}, f"skerry.Client({server_url!r})"
    for block in BLOCKS:
        exec(
            block.replace("skerry.Client.in_process()", client).replace("client.close()", ""), names
        )
    yield names
    names["client"].close()


def test_each_recipe_keeps_its_limits(recipes):
    for name in ("review", "fewest", "by_amount", "fair", "precise"):
        assert all(each.met and each.verdict != "broken" for each in recipes[name].limits), name
    assert recipes["by_amount"].features == ["x[0]", "amount"]
    assert re.search(r"test rows by group +under 30 \(\d+\) +30 and over", str(recipes["fair"]))
    assert re.search(
        r"predicted_share of review ≤ 0.05 .*(confirmed|unsure)", str(recipes["review"])
    )


def test_a_model_answers_with_its_action_on_the_server_and_from_its_file(recipes, tmp_path):
    model, scores = recipes["review"], np.array([0.01, 0.5, 0.99])
    loaded = skerry.load(model.download(tmp_path / "review.skerry"))
    assert (
        list(model.predict(scores)) == list(loaded.predict(scores)) == ["fine", "review", "fraud"]
    )


def test_the_stock_is_what_its_recipe_says(recipes):
    assert recipes["stock"].predict([[50], [350]]) == pytest.approx([20, 118], abs=1.5)
    assert recipes["promise"].report_.limits[0].met


def test_an_unseen_group_is_warned_of(recipes):
    limit = {"true": "fraud", "max": 0.3, "each_group": True}
    model = recipes["job"].select(by=recipes["bands"], rule_by_group=True, limits=[limit])
    with pytest.warns(skerry.SkerryWarning, match="1 of the 2 rows .* has not seen"):
        model.predict([{"x[0]": 0.9, "age": 20}, {"x[0]": 0.9, "age": None}])


def test_a_choice_plots_the_price_of_its_limit(recipes):
    curve = recipes["job"].curve(**recipes["wish"])
    for source in (curve, recipes["precise"], recipes["job"].preview(**recipes["wish"])):
        line = source.plot().data[0]
        assert line.x == pytest.approx([point.at for point in curve.points])
        assert line.y[0] > line.y[-1]  # more recall, less precision
    with pytest.raises(skerry.InvalidInput, match="no limit at position 1"):
        recipes["precise"].plot(limit=1)


@pytest.mark.parametrize(
    ("command", "recipe"), list(zip(COMMANDS, ["review", "by_amount", "fair", None], strict=True))
)
def test_the_commands_give_the_same(recipes, server_url, capsys, command, recipe):
    arguments = shlex.split(command.replace("JOB", recipes["job"].id))
    with pytest.raises(SystemExit) as ending:
        main([*arguments, "--url", server_url, "--json"])
    assert ending.value.code == 0
    answer = json.loads(capsys.readouterr().out)
    if recipe:
        assert answer["estimates"] == recipes[recipe].model_dump(mode="json")["estimates"]
    else:
        assert {"at": 0.7, "value": recipes["precise"].price.with_limits} in answer["points"]


def test_columns_beside_the_scores_are_checked(client):
    with pytest.raises(skerry.InvalidInput, match="`columns` has 1 rows"):
        client.scores([0, 1], [0.1, 0.9], [0, 1], columns={"amount": [5]})
    with pytest.raises(skerry.InvalidInput, match="'target' is taken"):
        client.scores([0, 1], [0.1, 0.9], [0, 1], columns={"target": [5, 6]})


def test_the_command_sets_a_margin_on_a_regression_job(client, stored_pets, server_url, capsys):
    problem = {"kind": "tradeoff", "objectives": ["rmse", "mae"]}
    job = client.submit(stored_pets, "size", "linear", problem=problem, search={"generations": 2})
    command = ["select", job.wait().id, "--url", server_url, "--json", "--over-cost", "0"]
    for more, has_failed in (([], True), (["--max", "over_share=20%"], False)):
        with pytest.raises(SystemExit) as ending:
            main([*command, *more])
        assert bool(ending.value.code) == has_failed
        answer = json.loads(capsys.readouterr().out)
    assert answer["estimates"]["search"]["figures"]["over_share"]["high"] == pytest.approx(
        0.2, abs=0.02
    )
