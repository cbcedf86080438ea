"""From a file to a search: nothing that was typed is lost, and messages name what is on screen."""

import re
from datetime import date, timedelta

from playwright.sync_api import expect

from tests.web.browsing import choose_file, press, set_generations, started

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

    spec = started(page)
    assert (spec["data"]["ignore"], spec["problem"]) == (["q"], {"kind": "separability"})
    assert spec["data"]["weight"] == "p"
    page.go_back()
    assert started(page) == spec


def test_scores_stay_chosen_beside_an_amount_and_on_the_way_back(page):
    rows = "".join(f"{(n * 37 % 100 + 60 * (n % 2)) / 160},{n % 2},{n * 7.5}\n" for n in range(200))
    page.goto("/")
    page.get_by_label("I have my own model's probabilities").check()
    choose_file(page, "mine.csv", f"risk,late,amount\n{rows}".encode())
    page.get_by_label("The class of risk").fill("1")
    spec = started(page)
    assert (spec["data"]["target"], spec["problem"]) == ("late", {"kind": "roc"})
    assert spec["family"] == {"name": "scores", "columns": {"1": "risk"}}

    page.evaluate("sessionStorage.clear()")  # as in another tab
    page.get_by_role("link", name="Back to the set-up").click()
    again = started(page)
    assert (again["data"]["target"], again["family"]["columns"]) == ("late", {"1": "risk"})


def test_a_number_that_is_read_as_a_category_is_classified(page):
    page.goto("/")
    rows = "".join(f"{n % 7}.5,{n % 3}.5\n" for n in range(60))
    choose_file(page, "grades.csv", f"p,grade\n{rows}".encode())
    expect(page.get_by_label("Trade error against simplicity")).to_be_checked()
    page.get_by_label("Read grade as").select_option("category")
    set_generations(page, 1)
    spec = started(page)
    assert (spec["problem"], spec["data"]["kinds"]) == ({"kind": "roc"}, {"grade": "category"})


def test_reading_again_keeps_the_encoding_and_the_columns(page):
    page.refusals = [422]
    page.goto("/")
    choose_file(page, "empty.csv", b"")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_text("How to read the file").click()
    page.get_by_label("Encoding").fill("cp1250")
    choose_file(page, "table.csv", TABLE)
    expect(page.locator(".facts")).to_contain_text("cp1250")

    page.get_by_label("Learn from q").uncheck()
    page.get_by_text("How to read the file").click()
    with page.expect_response(re.compile("/v1/families")):
        press(page, "Read it again")
    expect(page.get_by_role("button", name="Read it again")).to_be_hidden()
    expect(page.get_by_label("Learn from q")).not_to_be_checked()


def test_a_deleted_test_table_holds_the_search_up(page, server, upload):
    training, test = upload("ab"), upload("ab", name="april.csv")
    page.goto(f"/#/tables/{training['dataset']}")
    set_generations(page, 1)
    box = page.get_by_label("Test rows come from")
    box.select_option(test["dataset"])
    server.http.delete(f"/v1/datasets/{test['dataset']}").raise_for_status()
    page.reload()
    press(page, "Start the search")
    expect(box).to_be_focused()
    expect(box.locator(":checked")).to_contain_text("april.csv")
    box.select_option("")
    assert "test_dataset" not in started(page)["data"]


def test_what_was_decided_by_default_can_be_changed(page):
    days = (date(2024, 1, 1) + timedelta(n) for n in range(300))
    rows = "".join(
        f"{day},C{n // 3},{['North', 'north', 'South'][n % 5 % 3]},{n * 37 % 101},{'ab'[n % 2]}\n"
        for n, day in enumerate(days)
    )
    page.goto("/")
    choose_file(page, "visits.csv", f"day,customer_id,region,size,kind\n{rows}".encode())
    page.get_by_label("Learn from size").uncheck()
    set_generations(page, 1)
    first = started(page)
    job = page.url
    decided = page.locator(".defaults li")
    expect(page.locator("main")).not_to_contain_text(re.compile(r"data\.[a-z]|\{"))
    for column, label in (
        ("'North'", "Read region as"),
        ("customer_id", "Keep together rows that share"),
        ("Hold rows out", "Hold rows out"),
    ):
        page.goto(job)
        decided.filter(has_text=column).get_by_role("link", name="Change it").click()
        expect(page.get_by_label(label)).to_be_focused()
    page.get_by_label("Hold rows out").select_option("random")
    second = started(page)
    assert second["data"] == first["data"] | {"split": "random", "test_fraction": 0.25}
    assert second["search"]["generations"] == 1


def test_a_copy_of_the_target_can_be_used_after_all(page):
    rows = "".join(f"{n % 7}.5,{'xy'[n % 2]},{'ab'[n % 2]}\n" for n in range(60))
    page.goto("/")
    choose_file(page, "table.csv", f"p,code,kind\n{rows}".encode())
    set_generations(page, 1)
    started(page)
    page.locator(".defaults li", has_text="'code'").get_by_role("link").click()
    expect(page.get_by_label("Learn from code")).not_to_be_checked()
    page.get_by_label("Read code as").select_option("category")
    assert started(page)["data"]["kinds"] == {"code": "category"}


def test_a_folder_is_not_blamed_on_the_server(page, tmp_path):
    page.goto("/")
    zone = page.locator(".drop").bounding_box()
    session = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        place = {"x": zone["x"] + 9, "y": zone["y"] + 9}
        session.send("Input.dispatchDragEvent", {"type": step, "data": dragged, **place})
    expect(page.get_by_role("alert")).to_contain_text("folder")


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
