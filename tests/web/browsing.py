"""Data and steps that the browser tests share."""

import csv
import io
import re

import numpy as np
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def blobs(classes, rows=400):
    """A CSV file of overlapping classes."""
    rng = np.random.default_rng(0)
    y = np.arange(rows) % len(classes)
    x = rng.normal(size=(rows, 3)) + np.column_stack([y % 2, y // 2, 0 * y]) * 2
    file = io.StringIO()
    lines = ([*values, classes[k]] for values, k in zip(x.round(3), y, strict=True))
    csv.writer(file).writerows([["width", "height", "<i>noise</i>", "kind"], *lines])
    return file.getvalue().encode()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def settled(page, state="ready"):
    expect(page.locator(".chooser")).to_have_attribute("data-state", state)


def type_and_preview(page, label, text):
    expect(page.locator(".chooser")).not_to_have_attribute("data-state", "asking")
    with page.expect_response(re.compile("preview=true")) as answer:
        page.get_by_label(label).fill(text)
    return answer.value.json()


def downloaded(page, button, path):
    with page.expect_download() as download:
        press(page, button)
    download.value.save_as(path)
    return path


def started(page):
    """Starts the search, and gives the spec that the page sent."""
    with page.expect_request(re.compile("/v1/(jobs|comparisons)$")) as request:
        press(page, "Start the search")
    expect(page.locator(".heading .badge")).to_be_visible()
    return request.value.post_data_json


def set_generations(page, generations):
    page.get_by_text("More options").click()
    page.get_by_label("Generations").fill(str(generations))


def choose_file(page, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
