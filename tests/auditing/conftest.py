import pytest

import skerry
from tests.selection.loans import loans


@pytest.fixture(scope="session")
def here():
    with skerry.Client.in_process() as client:
        yield client


@pytest.fixture(scope="session")
def job(here):
    search = {"generations": 2, "cost_samples": 50}
    return here.submit(loans(4000, 0), "y", "mlr", search=search).wait()
