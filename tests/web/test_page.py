"""The page in a real browser. The `page` fixture also fails on console errors and other hosts."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import skerry
from benchmarks.server_process import ServerProcess
from tests.web.browsing import downloaded, press, settled, type_and_preview


def test_from_a_file_to_a_model_under_a_limit(page, server, two_class_file, tmp_path):
    page.goto("/")
    page.locator("input[type=file]").set_input_files(two_class_file)
    expect(page.get_by_label("Target column")).to_have_value("kind")
    page.get_by_label("Learn from <i>noise</i>").uncheck()
    page.get_by_text("More options").click()
    page.get_by_label("Generations").fill("1000000")
    press(page, "Start the search")

    expect(page.locator(".tile", has_text="Running G")).to_contain_text(re.compile(r"0\.\d{3}"))
    expect(page.locator(".plot[data-drawn]")).to_have_count(2)
    press(page, "Cancel")
    settled(page)
    press(page, "Extend")
    page.get_by_label("More generations").fill("4")
    page.keyboard.press("Enter")
    expect(page.locator(".heading .badge")).to_have_text("Succeeded")

    settled(page)
    preview = type_and_preview(page, "The limit on “malignant” taken for “benign”", "7,5")
    settled(page)
    missed = preview["estimates"]["search"]["rates"][1][0]["value"]
    assert missed <= 0.075 and "test" not in preview["estimates"]
    expect(page.locator("td.wrong b").last).to_have_text(f"{missed:.1%}")
    press(page, "Keep this choice")
    expect(page.get_by_role("heading", name="Test rows", exact=True)).to_be_visible()
    model = skerry.load(downloaded(page, "Download the model", tmp_path / "model.skerry"))
    rows = [{"width": -3, "height": 0}, {"width": 5, "height": 0}]
    assert model.predict(rows).tolist() == ["benign", "malignant"]

    path = f"/v1/models/{page.url.rpartition('/')[2]}"
    assert server.http.get(path).json()["limits"][0]["limit"]["max"] == 0.075
    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    page.wait_for_url("**/#/models")
    assert server.http.get(path).status_code == 404


def test_errors_appear_beside_their_field(page, hostile_data):
    page.refusals = [422, 404]
    page.goto("/")
    page.locator("input[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": b""}
    )
    expect(page.get_by_role("alert")).to_contain_text("empty", ignore_case=True)

    page.goto(f"/#/tables/{hostile_data['dataset']}")
    page.get_by_text("More options").click()
    page.get_by_label("Keep together rows that share").select_option("kind")
    page.get_by_role("checkbox", name="svm").check()
    press(page, "Start the search")
    expect(page.locator("[data-field='data.group']").get_by_role("alert")).to_contain_text("target")
    expect(page.get_by_label("Keep together rows that share")).to_be_focused()

    page.goto("/#/jobs/job_gone")
    expect(page.get_by_role("alert")).to_contain_text("job_gone")


def test_the_chooser_explains_what_cannot_be_had(page, surface_job):
    page.refusals = [422]
    page.goto(f"/#/{surface_job['path']}")
    settled(page)
    box = page.get_by_label("The cost of “=1+1” taken for “<b>x</b>”")
    box.fill("1,000")
    expect(page.get_by_role("alert")).to_contain_text("must be a number")
    box.fill("")
    settled(page)
    problem = type_and_preview(page, "The limit on “=1+1” taken for “<b>x</b>”", "0.01")
    needed = problem["context"]["too_few_rows"][0]["needed"]
    expect(page.get_by_role("alert")).to_contain_text(f"takes {needed:,}")
    expect(page.get_by_role("button", name="Keep this choice")).to_be_disabled()
    press(page, "Use the nearest limits")
    settled(page)
    expect(page.locator(".limits .met")).to_have_count(1)


@pytest.mark.parametrize("language", ["Python", "curl"])
def test_a_snippet_makes_the_same_choice(page, server, surface_job, hostile_names, language):
    page.goto(f"/#/{surface_job['path']}/choose")
    settled(page)
    type_and_preview(page, f"The limit on “{hostile_names[2]}” found", "60")
    preview = type_and_preview(page, "The cost of “__proto__” taken for “=1+1”", "9")
    assert preview["selection"]["costs"] == {"__proto__": {"=1+1": 9}}
    page.reload()  # the address holds the choice
    settled(page)
    code = page.locator(f"pre[aria-label={language}]").text_content()
    runner = [sys.executable, "-c"] if language == "Python" else ["sh", "-c"]
    before = server.http.get("/v1/models").json()["total"]
    subprocess.run([*runner, code], check=True, capture_output=True, env={"PATH": "/usr/bin:/bin"})
    models = server.http.get("/v1/models").json()
    assert models["total"] == before + 1
    assert models["items"][0]["selection"] == preview["selection"]


def test_by_keyboard_at_phone_width(page, surface_job, hostile_names):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/#/{surface_job['path']}")
    settled(page)
    classes = surface_job["result"]["classes"]
    expect(page.locator(".matrix tbody th span")).to_have_text(classes)
    page.get_by_role("link", name="Details").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "ArrowRight", "Tab"):
        page.keyboard.press(key)
    with page.expect_request(re.compile("preview=true")) as request:
        page.keyboard.type("5")
    assert request.value.post_data_json["costs"] == {classes[1]: {classes[2]: 5}}
    expect(page.locator("td:focus-within .editor")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.get_by_role("link", name="Trade-offs").click()
    plot = page.locator("[data-figure=pairs]")
    plot.scroll_into_view_if_needed()
    for name in hostile_names:
        expect(plot).to_contain_text(f"“{name}” found")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("main img").count() == 0


def test_clicking_a_point_of_a_tradeoff_chooses_it(page, tradeoff_job):
    page.goto(f"/#/{tradeoff_job['path']}")
    settled(page)
    assert tradeoff_job["result"]["switch_back"] != 0
    plot = page.locator("[data-figure=tradeoff][data-drawn]")
    expect(plot).to_contain_text("Number of columns used")
    expect(plot).not_to_contain_text("Test rows")
    point = page.locator("[data-figure=tradeoff][data-drawn] .scatterlayer .point").first
    with page.expect_response(re.compile("preview=true")) as answer:
        point.click(force=True)
    assert answer.value.json()["member"] == 0
    expect(page.get_by_label("Point number")).to_have_value("0")


def test_a_comparison_and_its_report(page, comparison, tmp_path):
    verdict = comparison["tables"][0]["verdict"]
    page.goto(f"/#/{comparison['path']}/choose")
    offered = page.locator("aside .family a")
    expect(offered).to_have_count(2)
    assert sorted(offered.all_inner_texts()) == sorted(comparison["labels"].values())
    expect(page.locator("aside .family")).to_contain_text(re.compile("search rows.*test rows"))
    page.get_by_role("link", name="Result").click()
    expect(page.locator(".verdict")).to_have_text(verdict)

    report = downloaded(page, "Download report", tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.locator(".verdict")).to_have_text(verdict)
    expect(page.locator(".plot[data-drawn]")).to_have_count(5)
    expect(page.get_by_role("cell", name="</script><b>mine</b>")).to_be_visible()


def test_uploaded_scores_can_be_searched_and_ticked_for_comparison(page):
    rows = "".join(f"{(n * 37 % 100 + 60 * (n % 2)) / 160},{'ab'[n % 2]}\n" for n in range(200))
    upload = {"name": "mine.csv", "mimeType": "text/csv", "buffer": f"risk,kind\n{rows}".encode()}
    jobs = []
    for _ in range(2):
        page.goto("/")
        page.get_by_label("I have my own model's probabilities").check()
        page.locator("input[type=file]").set_input_files(upload)
        expect(page.get_by_label("Target column")).to_have_value("kind")
        page.locator("[data-field='family.columns']").get_by_label("The class of risk").fill("b")
        press(page, "Start the search")
        expect(page.locator(".heading .badge")).to_have_text("Succeeded")
        jobs.append(re.search(r"job_\w+", page.url)[0])

    page.goto("/#/jobs")
    for job in jobs:
        page.get_by_label(f"Compare job {job}").check()
    press(page, "Compare ticked jobs")
    expect(page.locator(".verdict")).to_contain_text("tie for the highest G")
    page.locator(".plot").last.scroll_into_view_if_needed()
    expect(page.locator(".plot").last.locator(".heatmaplayer")).to_contain_text("0")


def test_a_job_leads_with_its_best_models_figures(page, surface_job):
    page.goto(f"/#/{surface_job['path']}")
    accuracy = surface_job["result"]["best_model"]["figures"]["test"]["accuracy"]
    expect(page.locator(".scores .tile b").first).to_have_text(f"{accuracy:.1%}")


def test_a_jobs_report_has_its_scores_as_text(server, surface_job):
    report = server.http.get(f"/v1/{surface_job['path']}/report").raise_for_status().text
    body = report[report.index("<main>") : report.index("</main>")]
    assert f"{surface_job['result']['scores']['test']['G']['value']:.3f}" in body
    assert f"{surface_job['result']['best_model']['figures']['test']['log_loss']:.3f}" in body
    assert "&lt;img src=x" in body and "<img" not in body and "<b>" not in body


def test_with_a_key(page, tmp_path):
    page.refusals = [401]
    secret = "a-secret-of-some-length"
    with ServerProcess(tmp_path, role="api", api_keys=f"ann:{secret}") as server:
        page.goto(server.url)
        for attempt in ("not-the-key", secret):
            page.get_by_label("API key").fill(attempt)
            page.keyboard.press("Enter")
            if attempt != secret:
                expect(page.get_by_role("alert")).to_contain_text("not accepted")
        page.get_by_role("button", name="noisy_sine").click()
        with page.expect_response(re.compile("/events")) as stream:
            press(page, "Start the search")
        assert stream.value.status == 200
        expect(page.locator(".heading .badge")).to_have_text("Queued")
        press(page, "Cancel")
        expect(page.get_by_text("Nothing was found")).to_be_visible()

        page.get_by_role("link", name="Back to the set-up").click()
        page.get_by_label("Seed").fill("3")
        page.get_by_role("link", name="Jobs").click()
        page.get_by_label("Compare job").check()
        press(page, "Forget key")
        page.get_by_label("API key").fill(secret)
        assert page.evaluate("sessionStorage.length") == 0
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Jobs").click()
        expect(page.get_by_label("Compare job")).not_to_be_checked()

        page.get_by_role("link", name="API").click()
        page.get_by_text("List Datasets").click()
        press(page, "Try it out")
        press(page, "Execute")
        expect(page.locator(".live-responses-table")).to_contain_text("noisy_sine")


@pytest.mark.parametrize("path", ["/", "/docs", "/static/index.html"])
def test_the_policy_is_strict(server, path):
    policy = server.http.get(path).raise_for_status().headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self';" in policy and "unsafe" not in policy
