"""The HTML report, in a real browser."""

import itertools
import re
import threading

import pytest
from browser import start_firefox
from command import ESCAPES, MARKUP, finding, in_source, report, report_naming, save, shipscan, source_report
from IPython.core.formatters import DisplayFormatter
from oracle import scan
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

PARTS = {
    "model": {"encoder": {"weight": 400_000, "bias": 20_000}, "head": {"weight": 180_000}},
    "optimizer": {"first": 150_000, "second": 150_000},
    "notes": 100_000,
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with start_firefox(tmp_path_factory.mktemp("home"), dark=True) as firefox:
        yield firefox


class Page:
    def __init__(self, firefox, folder):
        self.firefox, self.folder = firefox, folder

    def show(self, *reports):
        files = [save(self.folder / f"{index}.json", each) for index, each in enumerate(reports)]
        command = "size" if len(files) == 1 else "diff"
        self.open(shipscan(command, *files, "--format=html", status=int(not reports[-1]["ok"])).stdout)

    def open(self, html):
        (self.folder / "page.html").write_text(html, encoding="utf-8")
        self.firefox.get((self.folder / "page.html").as_uri())

    def all(self, selector):
        return self.firefox.find_elements("css selector", selector)

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    def press(self, *keys):
        ActionChains(self.firefox).send_keys(*keys).perform()
        return self.firefox.switch_to.active_element

    def tiles(self):
        return self.texts("#treemap > button > .label b")

    def rows(self):
        return self.texts("#tree code")


@pytest.fixture
def page(firefox, tmp_path):
    return Page(firefox, tmp_path)


def test_findings_come_first_then_the_treemap_and_the_tree(page):
    page.show(report(PARTS, [finding("socket", "task.model.link")]))
    assert page.texts("h1, #summary, h3, .path") == [
        "Not shippable with pickle",
        "task · 1.0 MB · 1 error",
        "error[socket] it cannot leave",
        "task.model.link",
    ]
    tops = [element.rect["y"] for element in page.all("#findings, #treemap, #tree")]
    assert tops == sorted(set(tops))
    assert not page.all("#plain")[0].is_displayed()
    assert page.firefox.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_tiles_area_is_its_share_and_no_two_overlap(page):
    sizes = [9000, 5000, 4000, 2500, 2000, 900, 700, 300, 120]
    page.show(report({f"part{size}": size for size in sizes}))
    whole = page.all("#treemap")[0].rect
    boxes = [tile.rect for tile in page.all("#treemap > button")]
    shares = [box["width"] * box["height"] / (whole["width"] * whole["height"]) for box in boxes]
    assert shares == pytest.approx([size / sum(sizes) for size in sizes], rel=0.01)
    for a, b in itertools.combinations(boxes, 2):
        overlaps = [
            min(a[at] + a[to], b[at] + b[to]) - max(a[at], b[at]) for at, to in [("x", "width"), ("y", "height")]
        ]
        assert min(overlaps) < 0.1


def test_the_treemap_zooms_by_mouse_and_by_keyboard(page):
    page.show(report(PARTS))
    assert page.press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.RIGHT).accessible_name.startswith("task.optimizer, 300.0 kB")
    page.press(Keys.ENTER)
    assert page.tiles() == ["first", "second"]
    assert page.press(Keys.ESCAPE).accessible_name.startswith("task.optimizer")
    page.all("#treemap > button")[0].click()
    page.all("#treemap > button")[0].click()
    assert (page.tiles(), page.texts("#trail button")) == (["weight", "bias"], ["task", ".model", ".encoder"])
    page.all("#trail button")[0].click()
    assert page.tiles() == ["model", "optimizer", "notes"]


def test_the_tree_is_walked_and_searched_by_keyboard(page):
    page.show(report(PARTS))
    page.press("/", Keys.TAB, Keys.DOWN, Keys.RIGHT)
    assert page.rows() == ["task", "model", "encoder", "head", "optimizer", "notes"]
    assert page.press(Keys.RIGHT, Keys.LEFT, Keys.LEFT).get_attribute("aria-expanded") == "false"
    assert page.rows() == ["task", "model", "optimizer", "notes"]

    page.press("/", "WEIGH")
    assert page.rows() == ["task.model.encoder.weight", "task.model.head.weight"]
    assert page.texts("#matches") == ["2 results"]
    assert page.press(Keys.DOWN, Keys.DOWN, Keys.ENTER).text.split()[:4] == ["180.0", "kB", "18.0%", "weight"]
    assert page.texts("#trail button") == ["task", ".model", ".head"]


def test_it_follows_the_systems_theme_and_can_be_switched(page):
    def brightness(quality):
        colour = page.all("body")[0].value_of_css_property(quality)
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    page.show(report(PARTS))
    assert brightness("background-color") < 50 < 200 < brightness("color")
    page.press(Keys.TAB, Keys.ENTER)
    assert brightness("color") < 50 < 200 < brightness("background-color")


@pytest.mark.parametrize("earlier", [[], [report({"a": 1}, [finding("lock", MARKUP + "!")])]], ids=["size", "diff"])
def test_a_name_that_is_markup_stays_text(page, earlier):
    page.show(*earlier, report_naming(MARKUP))
    page.all("#tree .row")[1].click()
    assert page.texts(".finding .path") == [MARKUP]
    assert page.rows() == [MARKUP] * 3
    assert page.tiles() == [MARKUP]
    assert MARKUP in page.all("#plain")[0].get_attribute("textContent")
    assert (page.all("img"), len(page.all("script"))) == ([], 3)
    assert page.firefox.title == f"{MARKUP}: shipscan report"


def test_control_codes_are_spelled_out_as_in_a_terminal(page):
    page.show(report_naming(ESCAPES))
    assert page.texts(".finding .path") == [r"\x1b]0;title\x07\x9b2J\u202e\x0d\x0a\x7f"]


def test_a_patch_in_a_help_keeps_its_lines(page):
    patch = "def __getstate__(self):\n    state = dict(vars(self))\n\n    return state  # <b>"
    page.show(report(PARTS, [finding("socket", "task.link", help=f"add this to Job:\n{patch}")]))
    assert page.texts(".finding p")[-1] == "Help: add this to Job:"
    assert page.texts(".finding pre") == [patch]


def test_a_diff_lists_its_changes(page):
    page.show(report(PARTS), report({**PARTS, "notes": 40_000}))
    assert page.texts("h1, #changes td") == [
        "No new error",
        "\N{MINUS SIGN}60.0 kB",
        "100.0 kB",
        "40.0 kB",
        "task.notes",
    ]


def test_a_report_on_source_has_findings_and_ship_points_and_no_treemap(page):
    page.show(source_report(in_source("data.py", 7)))
    assert page.texts("h1, #summary, h3, #points td") == [
        "Errors in the source",
        "412 files, 1 ship point · 1 error",
        "error[connection] it cannot leave",
        "train.py:10",
        "a DataLoader's workers",
        "forking, start method spawn",
    ]
    assert not page.all("#treemap")[0].is_displayed()
    page.show(source_report())
    assert page.texts("h1") == ["Nothing found in the source"]


def test_it_says_which_ship_point_was_checked(page):
    checked = {"destination": MARKUP, "file": "job.py", "line": 9, "start_method": "fork", "by_default": True}
    page.show({**report(PARTS), "checked": checked})
    where, hint = page.texts("#checked p")
    assert where == f"Checked: task, for {MARKUP} at job.py:9, with start method fork"
    assert "--start-method spawn" in hint


def test_with_scripts_blocked_the_text_report_shows(page):
    live = scan({"guard": threading.Lock()})
    page.open(live._repr_html_().replace("allow-scripts", ""))
    page.firefox.switch_to.frame(0)
    assert page.texts("body") == [str(live)]


def test_a_notebook_shows_the_same_page_as_the_command(page):
    class Trainer:
        pass

    trainer = Trainer()
    setattr(trainer, MARKUP, threading.Lock())
    trainer.table = bytes(5000)
    live = scan(trainer)
    shown = shipscan("size", "/dev/stdin", "--format=html", input=live.to_json(), status=1).stdout
    assert live.to_html() == shown.replace("\n</pre>", "</pre>")

    formats, _ = DisplayFormatter().format(live)
    assert formats["text/plain"] == str(live)
    page.open(f"<meta charset=utf-8><title>notebook</title>{formats['text/html']}")
    assert page.all("img") == []
    page.firefox.switch_to.frame(0)
    assert WebDriverWait(page.firefox, 120).until(lambda _: page.tiles())[0] == "table"
    assert page.texts(".finding .path") == [live.findings[0].path]
