import csv
import shutil

import pytest

import jettag
from tests.helpers import BRIEF, SMALL_PFN, logits_in

NAMES = ["<b>x</b>", "=1+1", "a_$b$", "</script><img src=x onerror=alert(1)>"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out, data = tmp_path_factory.mktemp("report"), {"max_jets": 3000}
    jettag.train(SMALL_PFN, data=data, recipe=BRIEF, out=out)
    jettag.train("multiplicity", data=data, out=out)
    run = jettag.train("angularity", data=data, out=out)
    rows = [f"{s},{i},{x}" for s in ("pythia", "herwig", "vincia") for i, x in enumerate(logits_in(run, s))]
    (out / "scores.csv").write_text("\n".join(["sample,jet_id,logit", *rows]))
    for name in NAMES:
        jettag.add(name, out / "scores.csv", out=out)
    jettag.frontier(out)
    return out


def test_names_stay_text_in_the_tables(out):
    rows = csv.DictReader((out / "results.csv").read_text().splitlines())
    assert {row["tagger"] for row in rows if row["family"] == "added"} == {"'=1+1", *NAMES} - {"=1+1"}
    assert r"a\_\$b\$" in (out / "results.tex").read_text()
    assert "<b>x</b>" not in (out / "report.html").read_text()


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def page(out, request):
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert chromium, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, trouble = browser.new_page(viewport={"width": request.param, "height": 800}, offline=True), []
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda problem: trouble.append(problem))
        page.goto((out / "report.html").as_uri())
        page.wait_for_selector("#frontier .point")
        yield page
        assert trouble == []
        browser.close()


@pytest.mark.slow
def test_the_page(page):
    def column(number):
        return page.locator(f"#results td:nth-child({number})").all_inner_texts()

    assert page.inner_text("#finding").startswith("The strongest tagger")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert set(NAMES) < set(column(1))
    assert page.locator("b, img").count() == 0

    page.click("#results th:nth-child(4) button")
    gaps = [float(text.split()[0]) for text in column(4)]
    assert gaps == sorted(gaps)
    page.select_option("#comparison", index=1)
    assert "vincia" in page.inner_text("#finding")

    page.select_option("#tagger", label="PFN (8, 16)")
    assert [page.locator(f"#{plot} .trace").count() > 1 for plot in ("roc", "scores", "pt", "training")] == [
        True
    ] * 4

    for family in ("pfn", "angularity", "multiplicity"):
        page.uncheck(f"#families input[value={family}]")
    assert sorted(column(1)) == sorted(NAMES)
    hovered = []
    for point in range(len(NAMES)):
        page.evaluate(f"Plotly.Fx.hover('frontier', [{{curveNumber: 0, pointNumber: {point}}}])")
        page.wait_for_timeout(150)
        hovered.append(page.locator("#frontier .hovertext tspan").first.text_content())
    assert sorted(hovered) == sorted(f"tagger: {name}" for name in NAMES)
