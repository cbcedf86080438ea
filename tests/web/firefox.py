"""Firefox, driven through geckodriver's WebDriver API."""

import shutil
import subprocess
from contextlib import contextmanager

import httpx

from benchmarks.server_process import wait_for

NO_OUTSIDE_TRAFFIC = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # no DNS over HTTPS either
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
}


def binary():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Tab:
    """Elements are named by XPath, and are waited for."""

    def __init__(self, http, session):
        self._http, self._path = http, f"/session/{session}"

    def ask(self, method, path, body=None):
        answer = self._http.request(method, self._path + path, json=body)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    def find(self, xpath):
        (id,) = self.ask("POST", "/element", {"using": "xpath", "value": xpath}).values()
        return f"/element/{id}"

    def click(self, xpath):
        self.ask("POST", f"{self.find(xpath)}/click", {})

    def type(self, xpath, text):
        self.ask("POST", f"{self.find(xpath)}/value", {"text": text})

    def text(self, xpath):
        return self.ask("GET", f"{self.find(xpath)}/text")

    def box(self, xpath):
        return self.ask("GET", f"{self.find(xpath)}/rect")


@contextmanager
def firefox(folder):
    """Gives a `Tab`. The profile and the driver's log go into `folder`."""
    log = folder / "geckodriver.log"
    command = ["geckodriver", "--port", "0", "--websocket-port", "0", "--profile-root", folder]
    options = {"binary": binary(), "args": ["-headless"], "prefs": NO_OUTSIDE_TRAFFIC}
    wanted = {"moz:firefoxOptions": options, "timeouts": {"implicit": 90_000}}
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as driver:
        try:
            address = wait_for(lambda: log.read_text().partition("Listening on ")[2].split(), 60)[0]
            with httpx.Client(base_url=f"http://{address}", timeout=180, trust_env=False) as http:
                started = http.post("/session", json={"capabilities": {"alwaysMatch": wanted}})
                assert started.is_success, started.text
                tab = Tab(http, started.json()["value"]["sessionId"])
                try:
                    yield tab
                finally:
                    tab.ask("DELETE", "")
        finally:
            driver.terminate()
