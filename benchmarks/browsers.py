"""Debian's Chromium, driven by Playwright or left unwatched."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from subprocess import PIPE, Popen
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playwright.sync_api import Browser

NO_OUTSIDE_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_SETTLING_SECONDS = 5
_UNTIL_PAINTED = """new Promise((done) => {
  const look = () => requestAnimationFrame(document.querySelector(%s) ? painted : look);
  const painted = () => setTimeout(() => done(performance.now() / 1000));
  look();
})"""


@contextmanager
def launch() -> Iterator["Browser"]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=chromium, args=NO_OUTSIDE_TRAFFIC)


def seconds_until_painted(address: str, selector: str, visits: int) -> list[float]:
    """For visits in one new profile. Playwright's watch on the network slows plotly's start."""
    with _unwatched_tab() as ask:

        def visit() -> float:
            ask("Page.navigate", url="about:blank")
            time.sleep(_SETTLING_SECONDS)
            ask("Page.navigate", url=address)
            waiting = _UNTIL_PAINTED % json.dumps(selector)
            return ask("Runtime.evaluate", expression=waiting, awaitPromise=True)["result"]["value"]

        return [visit() for _ in range(visits)]


@contextmanager
def _unwatched_tab() -> Iterator[Callable[..., Any]]:
    """Gives a function that sends the tab one DevTools command."""
    on_pipes = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "chromium"]
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1280,900"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags += ["--remote-debugging-pipe", f"--user-data-dir={profile}", *NO_OUTSIDE_TRAFFIC]
        with Popen([*on_pipes, *flags], stdin=PIPE, stdout=PIPE, text=True) as chromium:
            session: dict[str, str] = {}

            def ask(method: str, **params: object) -> Any:
                command = json.dumps({"id": 1, "method": method, "params": params} | session)
                print(command, end="\0", file=chromium.stdin, flush=True)
                return next(each["result"] for each in _messages(chromium.stdout) if "id" in each)

            tab = ask("Target.createTarget", url="about:blank")
            session |= ask("Target.attachToTarget", flatten=True, **tab)
            yield ask  # closing its pipe then ends the browser


def _messages(pipe: Any) -> Iterator[Any]:
    while text := "".join(iter(lambda: pipe.read(1).strip("\0"), "")):
        yield json.loads(text)
