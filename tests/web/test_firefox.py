"""The main path in Firefox, since the cell pop-up rests on CSS anchor positioning."""

import shutil

import pytest

from tests.web.browsing import blobs
from tests.web.firefox import binary, firefox


@pytest.mark.skipif(
    not (binary() and shutil.which("geckodriver")), reason="needs Firefox and geckodriver"
)
def test_from_a_file_to_a_model(server, tmp_path):
    file = tmp_path / "pets.csv"
    file.write_bytes(blobs(["cat", "dog", "hen", "ox"]))
    with firefox(tmp_path) as tab:
        tab.ask("POST", "/window/rect", {"width": 600, "height": 900})
        tab.ask("POST", "/url", {"url": server.url})
        tab.type("//input[@type='file']", str(file))
        tab.click("//summary[.='More options']")
        tab.type("//*[@data-field='search.generations']/input", "2")
        tab.click("//button[.='Start the search']")
        tab.find("//*[@data-state='ready']")

        limit = "input[@aria-label='The limit on “cat” taken for “dog”']"
        tab.click(f"//td[.//{limit}]")
        cell, pop_up = tab.box(f"//td[.//{limit}]"), tab.box(f"//div[label/{limit}]")
        upper, lower = sorted([cell, pop_up], key=lambda box: box["y"])
        assert 0 <= lower["y"] - (upper["y"] + upper["height"]) < 12
        assert pop_up["x"] < cell["x"] + cell["width"] / 2 < pop_up["x"] + pop_up["width"]
        tab.type(f"//{limit}", "15")
        assert "at most 15.0%" in tab.text("//*[@data-state='ready']//li[@class='met']")

        tab.click("//button[.='Keep this choice']")
        tab.find("//h2[.='Test rows']")
        model = server.http.get(f"/v1/models/{tab.ask('GET', '/url').rpartition('/')[2]}").json()
    assert model["limits"][0]["limit"]["max"] == 0.15
