import itertools
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

import skerry
from benchmarks.server_process import ServerProcess, wait_for
from skerry import Client
from skerry._api import Api
from skerry._local import _read_all
from skerry_schema.errors import Refusal


@contextmanager
def proxy_to(server_url, cut):
    """Relays to the server, and hangs up where `cut(request, answer)` gives a length to keep."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            port = int(server_url.rpartition(":")[2])
            self.asked = b""
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
                threading.Thread(target=self.forward, args=[server], daemon=True).start()
                while answer := server.recv(2**16):
                    kept = cut(self.asked, answer)
                    self.request.sendall(answer[:kept])
                    if kept is not None:
                        return

        def forward(self, server):
            with suppress(OSError):
                while data := self.request.recv(2**16):
                    self.asked = data if b" HTTP/1.1\r\n" in data else self.asked
                    server.sendall(data)
                server.shutdown(socket.SHUT_WR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


def test_a_lost_answer_is_retried_and_creates_nothing_twice(client, server_url, pets):
    answers = itertools.count()

    def lose_two_in_three(request, answer):
        is_creation = request.startswith(b"POST") and answer.startswith(b"HTTP")
        return 0 if is_creation and next(answers) % 3 < 2 else None

    before = len(client.datasets()), len(client.jobs())
    with proxy_to(server_url, lose_two_in_three) as url, Client(url) as flaky:
        flaky.examples()
        flaky.submit(pets, "pet", "mlr", search={"generations": 1, "cost_samples": 1})
    assert next(answers) == 6
    assert (len(client.datasets()), len(client.jobs())) == (before[0] + 1, before[1] + 1)


def test_a_delete_whose_answer_is_lost_has_worked(server_url, pets):
    lost = []

    def lose_the_first(request, answer):
        if request.startswith(b"DELETE") and not lost:
            lost.append(answer)
            return 0
        return None

    with proxy_to(server_url, lose_the_first) as url, Client(url) as flaky:
        dataset = flaky.upload(pets)
        dataset.delete()
        with pytest.raises(skerry.NotFound):
            dataset.delete()
    assert lost[0].startswith(b"HTTP/1.1 204")


def answered_by(*answers, timeout=120):
    """An `Api` that gets these answers in turn, each as (status, headers, body)."""
    left = iter(answers)

    def answer(_):
        status, headers, body = next(left)
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(body))

    return Api("http://127.0.0.1:9", None, timeout, httpx.MockTransport(answer))


def problem(code, seconds):
    body = Refusal(code, "").problem().model_dump_json().encode()
    return 429, {"Retry-After": str(seconds)}, body


def test_a_busy_server_or_proxy_is_waited_for_as_long_as_it_asks(monkeypatch):
    clock = SimpleNamespace(sleep=(pauses := []).append, monotonic=lambda: sum(pauses))
    monkeypatch.setattr("skerry._api.time", clock)
    in_a_minute = format_datetime(datetime.now(UTC) + timedelta(seconds=60), usegmt=True)
    proxys, fine = (429, {"Retry-After": in_a_minute}, b"Slow down"), (200, {}, b"1")
    assert answered_by(problem("busy", 7), proxys, fine).get("/") == 1
    assert pauses == [7, pytest.approx(50, abs=10)]
    for first, code in ((proxys, "busy"), (problem("queue_full", 1), "queue_full")):
        with pytest.raises(skerry.ServerError) as raised:
            answered_by(first, fine, timeout=30).get("/")
        assert raised.value.code == code


@pytest.mark.parametrize(
    "headers",
    [{"Content-Type": "text/html"}, {}, {"Content-Type": "text/csv", "Content-Encoding": "gzip"}],
)
def test_what_a_proxy_sends_in_place_of_a_file_is_not_saved(tmp_path, headers):
    with pytest.raises(skerry.Unreachable):
        answered_by((200, headers, b"<html>Sign in</html>")).save("/", tmp_path / "file")
    assert not (tmp_path / "file").exists()


def test_events_survive_connections_that_break_in_mid_event(server_url, job):
    breaks = []

    def break_in_the_final_event(_request, answer):
        if len(breaks) < 2 and b"data:" in answer and b"succeeded" in answer:
            breaks.append(answer.index(b"succeeded"))
            return breaks[-1]
        return None

    with proxy_to(server_url, break_in_the_final_event) as url, Client(url) as flaky:
        assert list(flaky.job(job.id).events()) == list(job.events())
    assert len(breaks) == 2


def test_a_silent_server_times_out_and_an_absent_one_is_unreachable():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = Client(f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=0.2)
        with pytest.raises(skerry.TimedOut):
            client.jobs()
    with client, pytest.raises(skerry.Unreachable, match="skerry serve"):
        client.jobs()
    with pytest.raises(skerry.Unreachable, match="closed"):
        client.jobs()


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://127.0.0.1", "http://", "http://[::1"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(skerry.InvalidInput, match="address"):
        Client(url)


def test_the_address_and_key_come_from_the_environment(tmp_path, monkeypatch):
    secret = "a-secret-of-some-length"
    with ServerProcess(tmp_path, role="api", api_keys=f"tests:{secret}") as server:
        monkeypatch.setenv("SKERRY_URL", server.url)
        with Client() as keyless, pytest.raises(skerry.AccessDenied):
            keyless.jobs()
        monkeypatch.setenv("SKERRY_API_KEY", secret)
        with Client() as client:
            assert client.jobs() == []


def test_importing_the_sdk_or_asking_for_help_loads_nothing_heavy():
    def loaded_by(module):
        code = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not loaded_by("skerry") & {"ray", "numba", "numpy", "pandas", "polars", "skerry_engine"}
    assert not loaded_by("skerry_cli.main") & {"skerry", "pydantic", "httpx", "numpy"}


def test_reading_a_local_servers_log_loses_no_line():
    command = [sys.executable, "-u", "-c", "for line in range(20_000): print(line)"]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, stdout=log) as writer:
            while writer.poll() is None:
                _read_all(log)
        assert list(map(int, _read_all(log).split())) == list(range(20_000))


def test_a_local_server_dies_with_a_killed_parent_and_leaves_nothing(tmp_path):
    (tmp_path / "uvicorn.py").write_text("raise SystemExit('a stray file was imported')")
    code = "import skerry; c = skerry.Client.local(runner=False); print(c.jobs()); input()"
    command = [sys.executable, "-u", "-c", code]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as parent:
        assert parent.stdout.readline() == "[]\n"
        [server] = psutil.Process(parent.pid).children()
        folder = Path(server.cwd())
        assert any(folder.iterdir())
        parent.kill()

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return server.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(has_ended, 20)
    assert not folder.exists()
