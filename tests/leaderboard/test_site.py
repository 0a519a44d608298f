"""The site, opened from disk in Chromium."""

import re

import numpy as np
import pytest
import toys
from playwright.sync_api import expect, sync_playwright
from records import HOSTILE, NOISE, changed, record, told_the_rival, with_metric, write

import duckrabbit
from duckrabbit.leaderboard import reading

APART = np.arange(80) % 4 == 0


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    made = [
        record("good", 0.5 + NOISE[0] - 0.5 * APART),
        record("also good", 0.495 + NOISE[0][::-1] / 2),
        record("weak", 0.1 + NOISE[2] + 0.5 * APART),
        with_metric(record("oracle", np.ones(80), control=True), "mine", 7, meaning="My own"),
    ]
    for each in (made[0], told_the_rival(record("told", 0.7 + NOISE[1], contrast=NOISE[1]))):
        made.append(each.but(suite=each.suite.but(name="rivals", fingerprint="rivals")))
    for name in HOSTILE:
        each = record(name, NOISE[3])
        texts = {"description": name, "citation": name, "options": {name: name}}
        suite = changed(each.suite, name=HOSTILE[0], fingerprint="../../hostile")
        made.append(changed(each, explainer=changed(each.explainer, **texts), suite=suite))
    runs = write(folder / "runs", *made)
    for name in ("oracle", "random"):
        duckrabbit.evaluate(name, "drawn,size=8", out=runs / "real")
    toys.cli("leaderboard", runs, "--format=html", "--out", folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-gpu"]
        )


@pytest.fixture
def page(browser, site):
    """A phone. No test may raise an error, miss a file or reach outside the site."""
    page = browser.new_page(viewport={"width": 375, "height": 700})
    trouble = []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("requestfailed", lambda r: "ABORTED" in r.failure or trouble.append(r.url))
    page.on("request", lambda r: r.url.startswith(site.as_uri()) or trouble.append(r.url))
    page.goto((site / "index.html").as_uri())
    yield page
    page.close()
    assert trouble == []


def column(page, number):
    cells = page.locator(f".level:visible tbody tr:not(.section) > :nth-child({number})")
    return [" ".join(text.removesuffix(" ‡").split()) for text in cells.all_inner_texts()]


def test_the_table_shows_ties_and_is_sorted_and_switched_by_keyboard(page):
    assert column(page, 1) == ["1 (1\N{EN DASH}2)", "2 (1\N{EN DASH}2)", "3", ""]
    page.get_by_role("button", name="method").focus()
    page.keyboard.press("Enter")
    assert column(page, 2) == ["also good", "good", "weak", "oracle"]
    page.keyboard.press("Space")
    assert column(page, 2) == ["weak", "good", "also good", "oracle"]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("radio").first.focus()
    page.keyboard.press("ArrowRight")
    assert column(page, 2) == ["weak", "also good", "good", "oracle"]
    assert column(page, 1) == [""] * 4


def test_a_users_metric_has_a_column_and_a_small_suite_says_so(page):
    assert column(page, 12) == ["-", "-", "-", "7.00"]
    expect(page.locator("dl")).to_contain_text("My own. Higher is better.")
    expect(page.locator("h1")).to_contain_text("(a small suite), metrics version 2")


def test_a_method_that_is_told_the_rival_is_compared_on_contrast(page):
    page.get_by_role("link", name="rivals").click()
    assert (column(page, 1), column(page, 4)) == (["1", ""], ["1", "2"])
    page.get_by_text("Compare two methods").click()
    expect(page.get_by_role("status")).to_contain_text("higher than told on contrast")


def test_a_comparison_turns_round_with_its_order(page):
    page.get_by_text("Compare two methods").click()
    cells = page.locator("#differences tr").first.locator("td")
    expect(page.get_by_role("status")).to_contain_text("do not differ")
    page.get_by_label("First").select_option(label="weak")
    page.get_by_label("Second").select_option(label="good")
    difference = (NOISE[2] - NOISE[0] - 0.4)[~APART].mean()
    mean, interval, _ = cells.all_inner_texts()
    low, high = map(float, re.findall(r"-?[\d.]+", interval))
    assert mean == f"{difference:.3f}" and low < difference < high
    page.reload()
    expect(page.get_by_role("status")).to_contain_text(f"good scores {-difference:.3f} higher")


def test_a_comparison_shows_the_maps_where_a_method_wins_most(page):
    page.get_by_role("link", name="drawn-size8").click()
    page.get_by_text("Compare two methods").click()
    expect(page.get_by_role("heading", name="Where oracle wins most")).to_be_visible()
    expect(page.locator(".map")).to_have_count(3 * 4)
    page.wait_for_function("[...document.images].every(image => image.naturalWidth > 0)")


def test_strangers_text_stays_text_and_is_never_a_path(page, site):
    page.get_by_role("link", name=HOSTILE[0]).click()
    board = page.url
    for name in HOSTILE:
        page.goto(board)
        page.locator(".level:visible").get_by_role("link", name=" ".join(name.split())).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator(".citation")).to_have_text(name)
    page.goto(board.replace("index", "compare"))
    expect(page.get_by_role("status")).to_contain_text(HOSTILE[0])
    assert sorted(path.name for path in site.parent.iterdir()) == ["runs", "site"]
    assert all(re.fullmatch(r"[a-z\d.-]+", path.name) for path in site.rglob("*"))


def test_every_page_fits_a_phone_and_every_link_leads_somewhere(page, site):
    for file in site.rglob("*.html"):
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 375, file
        for link in page.evaluate("[...document.links].map(link => link.pathname)"):
            assert (site / link).is_file()
    assert {path.read_bytes()[:4] for path in site.rglob("*.pdf")} == {b"%PDF"}


def test_only_drawn_is_pictured_unasked_and_a_rebuild_removes_only_its_own(squares, tmp_path):
    duckrabbit.evaluate("oracle", squares, toys.Colours(), out=tmp_path)
    site = tmp_path / "site"
    toys.cli("leaderboard", tmp_path, "--out", site, "--pictures", squares)
    assert list(site.rglob("*.webp")) and not reading.read_folders([tmp_path])[1]
    (site / "CNAME").write_text("mine")
    toys.cli("leaderboard", tmp_path, "--out", site)
    assert not list(site.rglob("pictures")) and (site / "CNAME").exists()
    with pytest.raises(duckrabbit.UserError, match="in use"):
        toys.cli("leaderboard", tmp_path, "--out", tmp_path)
