"""The pages of a real farm, as a reader clicks through them."""

import json
import re

from selenium.webdriver.common.by import By

from support.credentials import Credentials
from support.nights import write_version
from support.tools import wait_until, write_chain, write_command
from support.web import start_pages


def follow(page, words):
    before = page.browser.current_url
    page.browser.find_element(By.PARTIAL_LINK_TEXT, words).click()
    wait_until(lambda: page.browser.current_url != before and page.all("main, pre"))


def test_the_list_leads_to_a_report_and_its_whole_log(team, page):
    page.browser.get(team.pages.url)
    newest, oldest = page.texts("table:last-of-type tbody tr")[-2:]
    assert "2 regressions" in newest
    assert "0 findings" in oldest
    assert team.model in oldest
    assert not page.all("img, i, .good, .clean")

    follow(page, team.bad.report["run"])
    assert page.browser.current_url == team.bad.report["page"]
    assert page.text("h1") == "2 regressions since the baseline"
    (tanh,) = (case["id"] for case in team.bad.report["cases"] if case["op"] == "Tanh")
    page.browser.get(f"{team.bad.report['page']}#case={tanh}")
    assert f"--server {team.farm.address}" in page.text("#panel")
    assert "line 1000<" not in page.text("#panel")

    follow(page, "Open the whole log")
    log = page.text("pre")
    assert all(f"<b>line {line}</b>" in log for line in range(2000))
    # The browser asks for an icon, which plain text cannot name.
    assert all("favicon" in entry["message"] for entry in page.browser.get_log("browser"))


def test_a_suites_history_has_each_nights_verdict_and_error(team, page):
    page.browser.get(team.pages.url)
    follow(page, team.suite)
    assert page.text("h1") == f"Suite {team.suite}"
    name, toolchain, newest, oldest = page.texts(".table:last-of-type td")
    assert (name, toolchain) == (team.model, "tool@1")
    assert newest.startswith("mismatch")
    assert "%" in newest.partition("error ")[2]
    assert page.texts(".table:last-of-type .good") == ["pass"]
    assert oldest.startswith("pass")

    follow(page, "mismatch")
    assert team.model in page.text("#panel-title")
    follow(page, "History")
    follow(page, "night before")
    assert page.text("h1") == "2 regressions since the baseline"


def test_any_two_runs_are_compared_in_either_order(team, page):
    page.browser.get(team.good.report["page"])
    follow(page, "Compare")
    page.one("[name=old]").send_keys(f" {team.bad.report['run']} \n")
    wait_until(lambda: page.all("#headline"))
    assert page.text("h1") == "No regressions since the baseline"
    assert "2 results fixed" in page.text("#headline")


def test_a_run_in_progress_moves_on_by_itself_and_becomes_its_report(team, page):
    hold = team.opgrid.folder / "hold"
    hold.touch()
    arguments = (write_chain(team.opgrid.folder), "-t", "tool@1", "--no-cache", "--detach")
    done = team.opgrid.run("submit", *arguments, "--server", team.farm.address, status=0)
    run = done.stdout.strip()
    assert f"watch it at {team.pages.url}/runs/{run}\n" in done.stderr

    page.browser.get(f"{team.pages.url}/farm")
    wait_until(lambda: "Oldest job" in page.text("main"))
    assert "tool@1ready" in page.text("main")
    page.browser.get(team.pages.url)
    wait_until(lambda: page.all("progress"))
    page.browser.get(f"{team.pages.url}/runs/last")
    assert page.browser.current_url.endswith(run)
    wait_until(lambda: "yes (pass" in page.text("main"))
    assert "Incomplete" in team.pages.get(f"/runs/{run}?partial").text
    assert team.pages.get("/runs/last?partial").headers["Location"] == f"/runs/{run}?partial"
    assert json.loads(team.pages.get(f"/runs/{run}.json").text)["status"] == "incomplete"

    hold.unlink()
    wait_until(lambda: page.text("h1") == "No findings")


def test_the_json_and_the_links_are_the_commands(team):
    address = team.bad.report["page"]
    assert (
        json.loads(team.pages.get(f"/runs/{team.bad.report['run']}.json").text) == team.bad.report
    )
    assert address in team.bad.stdout.splitlines()
    assert f"(<{address}>)" in (team.opgrid.folder / "night.md").read_text()


def test_a_browser_gives_its_token_as_a_password(farm, page, tmp_path):
    credentials = Credentials(tmp_path)
    pages = start_pages(farm, credentials=credentials)
    # This answers the browser's dialog, which a driver cannot type into.
    page.browser.get(pages.url.replace("//", f"//me:{credentials.tokens['read']}@"))
    page.browser.get(f"{pages.url}/farm")
    assert "No worker is connected." in page.text("main")


def test_a_night_is_compared_with_a_complete_one_of_its_own_toolchain(opgrid, farm):
    pages = start_pages(farm)
    for name in ("one", "two"):
        farm.start_worker("-t", write_command(opgrid.folder, "true", name), name=name)
    write_chain(opgrid.folder)
    (opgrid.folder / "s.yaml").write_text("models: [chain.onnx]")
    flags = ("--suite", "s.yaml", "--server", farm.address, "--fail-on", "unchecked")
    first, _, third = (
        opgrid.submit(*flags, "-t", f"{name}@1", status=1).report["run"]
        for name in ("one", "two", "one")
    )
    assert re.findall(r"old=(\w+)&amp;new=(\w+)", pages.get("/suites/s").text) == [(first, third)]
    assert pages.get("/").text.count("1 rejected by --fail-on") == 3


def test_a_history_has_versions_in_the_order_of_their_numbers(opgrid, farm):
    pages = start_pages(farm)
    recipes = [word for v in ("1.10", "1.9") for word in ("-t", write_version(opgrid.folder, v))]
    farm.start_worker(*recipes)
    write_chain(opgrid.folder)
    (opgrid.folder / "s.yaml").write_text("models: [chain.onnx]\ntoolchains: [tool@1.10, tool@1.9]")
    opgrid.submit("--suite", "s.yaml", "--server", farm.address, status=0)
    assert re.findall(r"<td>tool@(.*?)</td>", pages.get("/suites/s").text) == ["1.9", "1.10"]
