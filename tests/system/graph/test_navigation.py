"""The SVG pans and zooms in a real browser."""

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support.browser import console_errors
from support.build import nprof

HOSTILE = "]]></script><script>window.attacked=1</script>"


@pytest.fixture
def page(browser, tmp_path):
    stacks = tmp_path / "stacks.folded"
    stacks.write_text(f"main;parse;scan 60\nmain;print 30\nmain;{HOSTILE} 10\n")
    nprof("-svg", f"-output={tmp_path / 'graph.svg'}", stacks)
    browser.get((tmp_path / "graph.svg").as_uri())
    yield browser
    assert console_errors(browser) == []


def node(page, name):
    return page.find_element(By.XPATH, f"//*[@class='node'][.//*[text()='{name}']]")


def box(page, name):
    """The centre and the width of a node, in the window's pixels."""
    rectangle = page.execute_script("return arguments[0].getBoundingClientRect()", node(page, name))
    width, height = rectangle["width"], rectangle["height"]
    return rectangle["x"] + width / 2, rectangle["y"] + height / 2, width


def test_dragging_moves_the_graph_with_the_pointer(page):
    x, y, width = box(page, "parse")
    ActionChains(page).drag_and_drop_by_offset(node(page, "parse"), 120, -40).perform()
    ActionChains(page).move_by_offset(30, 30).perform()
    assert box(page, "parse") == pytest.approx((x + 120, y - 40, width), abs=1)
    assert node(page, "print").value_of_css_property("opacity") == "1"


def test_scrolling_zooms_about_the_pointer_and_a_double_click_undoes_it(page):
    x, y, width = box(page, "print")
    origin = ScrollOrigin.from_viewport(round(x), round(y))
    ActionChains(page).scroll_from_origin(origin, 0, -400).perform()
    assert box(page, "print") == pytest.approx((x, y, 2 * width), abs=3)
    ActionChains(page).double_click(node(page, "print")).perform()
    assert box(page, "print") == pytest.approx((x, y, width), abs=1)


def test_keys_zoom_and_pan(page):
    x, y, width = box(page, "parse")
    ActionChains(page).send_keys("+").perform()
    assert box(page, "parse")[2] > 1.1 * width
    ActionChains(page).send_keys("0", Keys.ARROW_LEFT).perform()
    assert box(page, "parse") == pytest.approx((x + 80, y, width), abs=1)


def test_a_click_dims_all_but_the_nodes_neighbours(page):
    def dimmed():
        names = ("main", "parse", "scan", "print")
        return [name for name in names if node(page, name).value_of_css_property("opacity") != "1"]

    ActionChains(page).click(node(page, "parse")).perform()
    assert dimmed() == ["print"]
    ActionChains(page).send_keys(Keys.ESCAPE).perform()
    assert dimmed() == []


def test_the_picture_loads_nothing_and_runs_no_name(page):
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert page.execute_script("return window.attacked") is None
    assert len(page.find_elements(By.CSS_SELECTOR, ".node")) == 5
