"""Messages without the API's names."""

import ast
import re
from pathlib import Path

import pytest

import skerry_engine
import skerry_service
from skerry_schema.plain import plain
from skerry_schema.words import CHOICES, LABELS

SPLIT, RANDOM = LABELS["data.split"], CHOICES["data.split"]["random"]
KINDS, KEEP = LABELS["data.spellings"], CHOICES["data.spellings"]["keep"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Dated. Set data.split to 'random'.", f"Dated. Set “{SPLIT}” to “{RANDOM}”."),
        ("Set data.spellings to {'a}': 'keep'}.", f"Set “{KINDS}” to “{KEEP}”."),
        ('Cut it, as {"column": "age", "cuts": [25]}, or merge.', "Cut it, or merge."),
        ("It diverged. Narrow `family.ranges`. Or stop.", "It diverged. Or stop."),
        ("No such job. GET /v1/jobs lists them.", "No such job."),
        ("It needs a key. Send it as `Authorization: Bearer KEY`.", "It needs a key."),
        ("Past its limit (SKERRY_MAX_ROWS). Use fewer.", "Past its limit. Use fewer."),
        ("The job's error_rate is 0.25 in 'a_b'.", "The job's error rate is 0.25 in 'a_b'."),
    ],
)
def test_the_apis_names_are_put_in_words(message, expected):
    assert plain(message) == expected


@pytest.mark.parametrize("own", ["data.split", "a. `b` {c}", "it's", "max_cells", "'\"", "/v1/"])
def test_users_text_stays_as_it_is(own):
    message = f"It is odd. Column {own!r} has {own!r}."
    assert plain(message) == message


def written_messages():
    """Each text in a refusal or a warning of the source, with X for what is filled in."""
    files = (
        path
        for package in (skerry_engine, skerry_service)
        for path in Path(package.__file__).parent.rglob("*.py")
    )
    for node in (node for path in files for node in ast.walk(ast.parse(path.read_bytes()))):
        is_call = isinstance(node, ast.Call) and ast.unparse(node.func) in ("Refusal", "Coded")
        is_named = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "detail"
        for text in node.args[1:2] if is_call else [node.value] if is_named else ():
            parts = text.values if isinstance(text, ast.JoinedStr) else [text]
            yield "".join(p.value if isinstance(p, ast.Constant) else "'X'" for p in parts)


def test_no_message_of_the_source_keeps_a_field():
    messages = list(written_messages())
    left = re.compile(r"`|\b(data|family|problem|search)\.[a-z]|max_(classes|cells)|Bearer")
    assert len(messages) > 150
    assert [each for each in map(plain, messages) if left.search(each)] == []
