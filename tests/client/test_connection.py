import itertools
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

import skerry
from benchmarks.server_process import ServerProcess, wait_for
from skerry import Client
from skerry._local import _read_all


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
