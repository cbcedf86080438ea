"""Schemathesis, on a server with finished jobs. Set SKERRY_TEST_EXAMPLES to try more."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from skerry_schema.base import Request
from tests.compatibility.recorded import RELEASES, serving
from tests.compatibility.snapshot import current_document

DOCUMENT = current_document()
OPERATIONS = sorted(
    ((method, path) for path, methods in DOCUMENT["paths"].items() for method in methods),
    key=lambda operation: operation[0] == "delete",
)
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with serving(max(RELEASES.iterdir()), tmp_path_factory.mktemp("openapi")) as api:
        yield api


@pytest.fixture(scope="module")
def ids(api):
    kinds = ("datasets", "jobs", "comparisons", "models")
    return {kind: [each["id"] for each in api.get(f"/v1/{kind}")["items"]] for kind in kinds}


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(DOCUMENT)


def point_at_real_things(case, ids, draw):
    """Made-up ids would end nearly every request at a 404."""
    if "{id}" in case.path:
        case.path_parameters["id"] = draw(st.sampled_from(ids[case.path.split("/")[2]]))
    data = case.body.get("data") if isinstance(case.body, dict) else None
    for each in data if isinstance(data, list) else [data]:
        if isinstance(each, dict):
            each.update(dataset=ids["datasets"][0], target="class")
            each.update(test_dataset=None, validation_dataset=None)
    if data and isinstance(family := case.body.get("family"), dict):
        family["name"] = draw(st.sampled_from(["knn", "mlr", "tree", "scores"]))


@pytest.mark.parametrize(("method", "path"), [each for each in OPERATIONS if each[1] != "/readyz"])
def test_no_request_gets_a_server_error(api, schema, ids, method, path):
    operation = schema[path][method]
    cases = [operation.as_strategy(generation_mode=mode) for mode in GenerationMode]

    @settings(
        max_examples=int(os.getenv("SKERRY_TEST_EXAMPLES", 10 if method == "post" else 4)),
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of(cases), st.data())
    def send(case, data):
        if data.draw(st.integers(0, 4)) < 4:
            point_at_real_things(case, ids, data.draw)
        case.call_and_validate(base_url=str(api.http.base_url), checks=CHECKS, timeout=120)

    send()


def subclasses_of(model):
    for child in model.__subclasses__():
        yield child
        yield from subclasses_of(child)


def test_every_json_body_has_examples_that_are_valid():
    models = {model.__name__: model for model in subclasses_of(Request)}
    bodies = [DOCUMENT["paths"][path][method].get("requestBody") for method, path in OPERATIONS]
    contents = [body["content"].get("application/json") for body in bodies if body]
    for content in filter(None, contents):
        model = models[content["schema"]["$ref"].rpartition("/")[2].removesuffix("-Input")]
        assert [model.model_validate(each["value"]) for each in content["examples"].values()]
