"""The SDK through nginx, to an `api` server whose runner is another process."""

import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from socketserver import ThreadingTCPServer

import pytest

import skerry
from benchmarks.server_process import ServerProcess, scratch_postgres, wait_for
from skerry_service.config.settings import Settings
from tests.service.helpers import ENDLESS, TABLE, api_in_process

NGINX = Path("/usr/sbin/nginx")
SECRET = "a-secret-of-some-length"
CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port};
    client_max_body_size 1m;
    location /skerry/ {{ proxy_pass {api}/; }}
    location /moved/ {{ return 308 http://127.0.0.1:{port}/skerry/v1/jobs; }}
    location /guarded/ {{ return 403; }}
    location /down/ {{ return 502; }}
  }}
}}
"""


def accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture(scope="module")
def proxy(postgres_server, tmp_path_factory):
    if not NGINX.exists():
        pytest.skip("nginx is not installed")
    folder = tmp_path_factory.mktemp("nginx")
    with (
        scratch_postgres(postgres_server) as url,
        ServerProcess(folder, database_url=url, role="runner", max_cpus=1),
        api_in_process(Settings(database_url=url, port=0, api_keys=f"ann:{SECRET}")) as api,
    ):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        config = CONFIG.format(port=port, api=str(api.http.base_url).rstrip("/"))
        (folder / "nginx.conf").write_text(config)
        with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                wait_for(lambda: accepts(port), seconds=30)
                yield f"http://127.0.0.1:{port}"
            finally:
                nginx.terminate()


def test_an_upload_and_a_live_stream_pass(proxy, tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    with skerry.Client(f"{proxy}/skerry", api_key=SECRET) as client:
        search = {"preset": "paper", "generations": ENDLESS}
        job = client.submit(tmp_path / "table.csv", "class", "knn", search=search)
        events = job.events()
        assert next(event for event in events if event.type == "progress").status == "running"
        job.cancel()
        assert list(events)[-1].status == "cancelled"


def test_the_proxys_size_limit_is_named(proxy, tmp_path):
    (tmp_path / "table.csv").write_text(TABLE * 2000)
    with (
        skerry.Client(f"{proxy}/skerry", api_key=SECRET) as client,
        pytest.raises(skerry.InvalidInput, match="client_max_body_size"),
    ):
        client.upload(tmp_path / "table.csv")


@pytest.mark.parametrize(
    ("path", "error", "words"),
    [
        ("moved", skerry.Unreachable, r"redirects to http://127.0.0.1:\d+/skerry \("),
        ("guarded", skerry.AccessDenied, "denies access"),
        ("down", skerry.Unreachable, "no answer from Skerry"),
    ],
)
def test_the_proxys_own_answers_are_named(proxy, path, error, words):
    with skerry.Client(f"{proxy}/{path}") as client, pytest.raises(error, match=words):
        client.jobs()


def test_a_socks_proxy_is_used_and_an_unknown_kind_is_named(monkeypatch):
    """The address is loopback, but not by a name for which the SDK ignores proxies."""
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setattr("skerry._api.FIRST_CONTACT_SECONDS", 0)

    def turn_away(connection, *_):
        connection.recv(16)
        connection.sendall(b"\x05\xff")

    with ThreadingTCPServer(("127.0.0.1", 0), turn_away) as socks:
        threading.Thread(target=socks.serve_forever, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{socks.server_address[1]}")
        with (
            skerry.Client("http://127.0.0.2:9") as client,
            pytest.raises(skerry.Unreachable, match="The proxy did not connect"),
        ):
            client.jobs()
        socks.shutdown()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{silent.getsockname()[1]}")
        with (
            skerry.Client("http://127.0.0.2:9", timeout=0.2) as client,
            pytest.raises(skerry.Unreachable, match="The proxy did not connect"),
        ):
            client.jobs()
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:9")
    with pytest.raises(skerry.InvalidInput, match="ALL_PROXY"):
        skerry.Client("http://127.0.0.2:9")
