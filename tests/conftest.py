"""One real server, with its Ray, for every test that needs one."""

import os

import pytest

from benchmarks.server_process import ServerProcess

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when a test imports ONNX Runtime

WITH_SERVERS = ("client", "compatibility", "service", "web")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("server"), max_cpus=2) as process:
        yield process.wait_until_ready()


@pytest.fixture(scope="session")
def server_url(server):
    return server.url


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Tests with servers go first, so that quick ones are left to even out the two processes."""
    for item in items if not os.getenv("SKERRY_TEST_BROWSERS") else ():
        if "browser" in item.fixturenames or item.path.name == "test_firefox.py":
            item.add_marker(pytest.mark.skip(reason="SKERRY_TEST_BROWSERS is not set"))
    items.sort(key=lambda item: item.path.parent.name not in WITH_SERVERS)


def _forbid_skip(report):
    """In CI, a test that is skipped for want of PostgreSQL or a browser must not pass unseen."""
    if report.skipped and not hasattr(report, "wasxfail") and os.getenv("SKERRY_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"SKERRY_TEST_NO_SKIPS is set, but: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))
