"""From a file to a search: nothing that was typed is lost, and messages name what is on screen."""

import re

from playwright.sync_api import expect

from tests.web.browsing import choose_file, press

ROWS = "".join(f"{n % 7}.5,{n % 5}.25,{n % 3},{'ab'[n % 2]}\n" for n in range(60))
TABLE = f"p,q,size,kind\n{ROWS}".encode()


def test_a_file_that_was_corrected_is_asked_for_again(page, tmp_path):
    page.refusals = [422]
    path = tmp_path / "sales.csv"
    path.write_text("p,kind\n")
    page.goto("/")
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_role("alert")).to_be_visible()
    path.write_bytes(TABLE)
    with page.expect_file_chooser() as chooser:
        press(page, "Read it again")
    expect(page.get_by_role("status")).to_contain_text("sales.csv has changed")
    chooser.value.set_files(path)
    expect(page.get_by_label("Target column")).to_have_value("kind")


def test_read_options_belong_to_one_file(page):
    page.refusals = [422]
    page.goto("/")
    page.get_by_text("How to read the file").click()
    page.get_by_label("Encoding").fill("ascii")
    choose_file(page, "first.csv", "é".encode() + TABLE)
    expect(page.get_by_role("alert")).to_contain_text("Set “Encoding”")
    with page.expect_request(re.compile("/v1/datasets")) as request:
        choose_file(page, "second.csv", TABLE)
    assert "encoding" not in request.value.url

    expect(page.get_by_role("heading", name="second.csv")).to_be_visible()
    page.get_by_text("How to read the file").click()
    page.get_by_label("Line of column names").fill("0")
    press(page, "Read it again")
    expect(page.get_by_label("Target column")).to_have_value("column_4")


def test_spellings_in_doubt_are_settled_beside_their_column(page):
    page.refusals = [422]
    page.goto("/")
    rows = "".join(f"{n}.5,{'mMf'[n % 3]},{'ab'[n % 2]}\n" for n in range(60))
    choose_file(page, "table.csv", f"p,sex,kind\n{rows}".encode())
    press(page, "Start the search")
    expect(page.get_by_role("alert")).to_contain_text("“Read as”")
    page.get_by_label("Read sex as").select_option("merge")
    with page.expect_response(re.compile("/v1/(jobs|comparisons)$")) as response:
        press(page, "Start the search")
    assert response.value.ok


def test_the_set_up_keeps_what_was_typed(page):
    page.goto("/")
    choose_file(page, "table.csv", TABLE)
    page.get_by_label("Learn from q").uncheck()
    for kind in ("text", "category"):
        page.get_by_label("Read q as").select_option(kind)
    page.get_by_label("Measure how well classes separate").check()
    for target in ("p", "kind"):
        page.get_by_label("Target column").select_option(target)
    page.get_by_role("checkbox", name="mlr").uncheck()
    page.get_by_role("checkbox", name=re.compile("^knn ")).check()
    page.get_by_text("More options").click()
    page.get_by_label("Generations").fill("0")
    page.get_by_text("More options").click()
    press(page, "Start the search")
    expect(page.get_by_label("Generations")).to_be_focused()
    page.get_by_label("Generations").fill("1")
    page.get_by_label("Row weights").select_option("p")

    def started():
        with page.expect_request("**/v1/jobs") as request:
            press(page, "Start the search")
        page.wait_for_url(re.compile("job_"))
        expect(page.locator(".heading .badge")).to_be_visible()
        return request.value.post_data_json

    spec = started()
    assert (spec["data"]["ignore"], spec["problem"]) == (["q"], {"kind": "separability"})
    assert spec["data"]["weight"] == "p"
    page.go_back()
    assert started() == spec


def test_one_class_for_two_score_columns_is_refused(page):
    page.goto("/")
    page.get_by_label("I have my own model's probabilities").check()
    choose_file(page, "scores.csv", TABLE)
    for column in "pq":
        page.get_by_label(f"The class of {column}").fill("a")
    press(page, "Start the search")
    expect(page.get_by_role("alert")).to_contain_text("“a” is typed for both “p” and “q”")


def test_a_refused_delete_links_to_what_is_in_the_way(page, server, surface_job):
    page.refusals = [409]
    model = server.http.post(f"/v1/{surface_job['path']}/selections", json={}).json()
    page.goto(f"/#/models/{model['id']}")
    press(page, "Rename")
    page.get_by_label("Name", exact=True).fill("Triage")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Triage")).to_be_visible()

    page.goto(f"/#/{surface_job['path']}/details")
    expect(page.get_by_role("heading", name="This job")).to_be_visible()
    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("link", name="Triage").click()
    expect(page.get_by_role("heading", name="Triage")).to_be_visible()
