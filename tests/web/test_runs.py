"""Jobs and comparisons on the page: while they run, after a cancel, and in their lists."""

import re

from playwright.sync_api import expect

from benchmarks.server_process import wait_for
from tests.web.browsing import press, settled, type_and_preview


def test_a_cancelled_comparison_keeps_its_fronts(page, server, upload):
    search = {"generations": 10**6}
    spec = {"data": [upload("ab")], "families": ["knn"], "seeds": [1, 2], "search": search}
    comparison = server.http.post("/v1/comparisons", json=spec).raise_for_status().json()
    page.goto(f"/#/comparisons/{comparison['id']}")
    expect(page.get_by_role("link", name="knn, seed 2")).to_be_visible()
    expect(page.locator(".heading .badge")).to_have_text("Running")
    first = f"/v1/jobs/{comparison['jobs'][0]}"
    wait_for(lambda: server.http.get(first).json()["progress"]["front_size"])
    press(page, "Cancel")
    press(page, "Stop")
    expect(page.get_by_role("heading", name="Not ranked")).to_be_visible()
    page.get_by_role("link", name="Choose a point").click()
    settled(page)


def test_cancelling_a_comparison_of_ticked_jobs_leaves_them_running(page, server, upload):
    spec = {"data": upload("ab"), "family": {"name": "knn"}, "search": {"generations": 10**6}}
    jobs = [server.http.post("/v1/jobs", json=spec).json()["id"] for _ in range(2)]
    try:
        comparison = server.http.post("/v1/comparisons", json={"jobs": jobs}).json()
        page.goto(f"/#/comparisons/{comparison['id']}")
        press(page, "Cancel")
        expect(page.get_by_role("dialog")).to_contain_text("go on")
        press(page, "Stop")
        expect(page.locator(".heading .badge")).to_have_text("Cancelled")
        statuses = {server.http.get(f"/v1/jobs/{job}").json()["status"] for job in jobs}
        assert statuses <= {"queued", "running"}
    finally:
        for job in jobs:
            server.http.post(f"/v1/jobs/{job}/cancel")


def test_ticks_outlast_paging(page, surface_job, tradeoff_job):
    page.goto("/#/jobs")
    page.get_by_role("checkbox").first.check()
    page.goto("/#/jobs?offset=1")
    expect(page.get_by_role("link", name="Newer")).to_be_visible()
    page.get_by_role("checkbox").first.check()
    expect(page.get_by_role("button", name="Untick 2 jobs")).to_be_visible()
    expect(page.get_by_role("button", name="Compare ticked jobs")).to_be_enabled()


def test_ticks_go_with_their_jobs_and_jobs_go_by_name(page, server, upload, finished):
    page.refusals = [404]
    data, search = upload("ab"), {"generations": 1, "seed": 7}
    kept, gone = (finished("jobs", data=data, family={"name": "knn"}, search=search) for _ in "ab")
    page.goto(f"/#/{kept['path']}/details")
    press(page, "Rename")
    page.get_by_label("Name", exact=True).fill("First try")
    press(page, "Save")
    expect(page.get_by_role("heading", name="First try")).to_be_visible()
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("link", name="First try, seed 7")).to_be_visible()
    for job in (kept, gone):
        page.get_by_label(f"Compare job {job['id']}").check()
    server.http.delete(f"/v1/{gone['path']}").raise_for_status()

    page.goto("/#/jobs?offset=9000")
    page.get_by_role("link", name="Show the newest").click()
    expect(page.get_by_role("button", name="Untick 1 job")).to_be_visible()
    expect(page.get_by_role("button", name="Compare ticked jobs")).to_be_disabled()


def test_a_tie_is_a_tie_everywhere(page, server, upload, finished):
    data = [upload("ab", name="first.csv"), upload("abc", name="second.csv")]
    families = [{"name": "knn", "label": label} for label in ("one", "two")]
    tie = finished("comparisons", data=data, families=families, search={"generations": 1})
    assert tie["tables"][0]["standings"] == {"one": "tied", "two": "tied"}
    page.goto(f"/#/{tie['path']}")
    expect(page.get_by_role("cell", name="Tied")).to_have_count(6)  # overall, and on each table
    expect(page.locator("main")).not_to_contain_text("Leads")
    report = server.http.get(f"/v1/{tie['path']}/report").text
    assert report[report.index("<main>") : report.index("</main>")].count("<td>Tied</td>") == 6

    page.get_by_role("link", name="Comparisons").click()
    expect(page.locator("tbody tr").first).to_contain_text(tie["overall"]["verdict"])


def test_lists_give_the_table_and_the_target(page, server, upload, finished):
    comparison = finished("comparisons", data=[upload("ab", name="pets.csv")], families=["knn"])
    server.http.post(f"/v1/{comparison['path']}/selections", json={}).raise_for_status()
    for section, name in (("comparisons", "knn"), ("models", "Your knn model")):
        page.goto(f"/#/{section}")
        cells = page.locator("tbody tr").first.locator("td:nth-child(-n + 3)")
        expect(cells).to_have_text([name, "pets.csv", "kind"])


def test_an_extension_outlives_its_parent(page, server, upload, finished):
    page.refusals = [404]
    parent = finished("jobs", data=upload("ab"), family={"name": "knn"})
    extension = server.http.post(f"/v1/{parent['path']}/extend", json={"generations": 1}).json()
    page.goto(f"/#/jobs/{extension['id']}")
    expect(page.locator(".scores")).to_contain_text("candidates, with the earlier job's")
    expect(page.locator(".facts").get_by_role("link", name="knn on")).to_be_visible()
    server.http.delete(f"/v1/{parent['path']}").raise_for_status()
    page.reload()
    expect(page.locator(".facts")).to_contain_text("Extends an earlier job")
    settled(page)
    expect(page.locator(f"a[href$={parent['id']}]")).to_have_count(0)


def test_tradeoffs_compared_across_tables(page, finished, upload):
    problem = {
        "kind": "tradeoff",
        "objectives": ["log_loss", "n_features"],
        "select_features": True,
    }
    data = [upload("ab", name="first.csv"), upload("abc", name="second.csv")]
    families = ["knn", {"name": "knn", "label": "near", "ranges": {"k": 1}}]
    search = {"generations": 4}
    comparison = finished(
        "comparisons", data=data, families=families, problem=problem, search=search
    )
    page.goto(f"/#/{comparison['path']}")
    expect(page.locator(".verdict").first).to_have_text(comparison["overall"]["verdict"])
    expect(page.get_by_role("heading", name="second.csv", exact=True)).to_be_visible()

    page.get_by_role("link", name="Choose a point").click()
    page.get_by_label("Choose", exact=True).select_option(label="Most accurate within my limits")
    preview = type_and_preview(page, "Number of columns used, at most", "3")
    assert preview["selection"]["priorities"][0]["objective"] == "log_loss"
    assert preview["member"] is not None
    expect(page.get_by_role("heading", name=re.compile("^The trade-off: "))).to_be_visible()
