"""Steps that the browser tests share."""

import re

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def settled(page, state="ready"):
    expect(page.locator(".chooser")).to_have_attribute("data-state", state)


def type_and_preview(page, label, text):
    with page.expect_response(re.compile("preview=true")) as answer:
        page.get_by_label(label).fill(text)
    return answer.value.json()


def downloaded(page, button, path):
    with page.expect_download() as download:
        press(page, button)
    download.value.save_as(path)
    return path


def choose_file(page, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
