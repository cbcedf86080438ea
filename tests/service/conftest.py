"""The fixtures come twice: on SQLite, and on PostgreSQL if SKERRY_TEST_POSTGRES_URL is set."""

import os
from contextlib import ExitStack, closing

import pytest

from benchmarks.server_process import ServerProcess, scratch_postgres
from skerry_service.config.settings import Settings
from skerry_service.storage.backend import Backend
from tests.service.helpers import Api, api_in_process


@pytest.fixture(scope="session")
def postgres_server():
    return os.getenv("SKERRY_TEST_POSTGRES_URL") or pytest.skip("SKERRY_TEST_POSTGRES_URL is unset")


@pytest.fixture
def postgres_url(postgres_server):
    with scratch_postgres(postgres_server) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """Of an empty database."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/skerry.db"


@pytest.fixture
def backend(database_url):
    backend = Backend(Settings(database_url=database_url))
    with closing(backend.database) as database:
        database.migrate()
        yield backend


@pytest.fixture
def start_api(backend):
    """Starts an API without a runner on the test's database."""

    def start(**settings):
        own = Settings(database_url=backend.settings.database_url, port=0, **settings)
        return stack.enter_context(api_in_process(own))

    with ExitStack() as stack:
        yield start


@pytest.fixture
def api(start_api):
    return start_api()


@pytest.fixture(scope="session")
def server_on_postgres(postgres_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("postgres")
    with (
        scratch_postgres(postgres_server) as url,
        ServerProcess(folder, database_url=url, max_cpus=2) as process,
    ):
        yield process.wait_until_ready()


@pytest.fixture(scope="session", params=["server", "server_on_postgres"])
def live(request):
    """A whole server, shared with other tests."""
    return Api(request.getfixturevalue(request.param).http)
