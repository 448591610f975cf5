"""The page's filters, and the tool's."""

import re

import pytest
from selenium.webdriver import Keys
from system.web import filter_cases
from system.web.test_page import assert_same_as_top

from support.build import nprof
from support.profiles import Frame, Module, Stack, cpu_profile, proto_profile
from support.top import top


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return filter_cases.write_profile(tmp_path_factory.mktemp("filters") / "mixed.pb.gz")


@pytest.mark.parametrize("box", ["focus", "ignore"])
def test_the_tool_keeps_what_each_case_says(mixed, box):
    for text in filter_cases.CASES:
        report = nprof("-top", "-nodefraction=0", "-symbolize=none", f"-{box}={text}", mixed).stdout
        kept = filter_cases.stacks_in(re.search(r"accounting for (\d+)", report)[1])
        assert kept == filter_cases.stacks_kept_by(box, text), text


def test_the_page_keeps_what_each_case_says(reader, mixed):
    reader.open("-symbolize=none", mixed)
    filter_cases.check_page(reader)


def test_every_shown_name_can_be_pasted_or_focused_on_by_key(reader, mixed):
    reader.open("-symbolize=none", mixed)
    costs = reader.costs()
    expected = [total for _, total in costs.values()]
    assert reader.totals([{"focus": name} for name in costs]) == expected
    assert reader.totals([{"selected": name} for name in costs], key="f") == expected


def test_what_the_page_cannot_match_as_the_tool_does_is_refused(reader, service):
    reader.open(service)
    for problem in reader.totals([{"focus": text} for text in ["main(", "a++", r"\Kx"]]):
        assert "not applied" in problem


def test_back_undoes_one_filter_at_a_time(reader, service):
    reader.open(service)
    reader.type("#focus", "parse")
    reader.replace("#focus", "flush")
    reader.find("#focus").send_keys("|copy", Keys.ENTER)
    for earlier in ["flush", "parse", ""]:
        reader.driver.back()
        assert reader.find("#focus").get_attribute("value") == earlier


def test_the_own_code_switch_gives_the_figures_and_graph_of_the_flag(reader, tmp_path):
    def library(name):
        return Frame(name, "/usr/include/c++/12/vector", 1, address=0x1000)

    main, parse = Frame("main", "a.cc", 1, address=0x1000), Frame("parse", "a.cc", 9)
    copy, start = Frame("memcpy", address=0x5000), Frame("start_thread", address=0x5010)
    stacks = [
        [copy, (library("push"), parse), main],
        [Frame("compare", "a.cc", 5), library("sort"), main],
        [copy, main, Frame("[cut]", kind=2)],
        [copy, start],
    ]
    modules = [Module(0x1000, 0x2000, "/none/a"), Module(0x5000, 0x6000, "/none/libc.so.6")]
    samples = [(stack, 10**9 << place) for place, stack in enumerate(stacks)]
    path = tmp_path / "profile"
    path.write_bytes(proto_profile(samples, modules=modules))
    own = {"main", "parse", "compare", "[cut]", "memcpy", "start_thread"}

    reader.open(path)
    reader.press("o")
    assert reader.costs().keys() == own
    assert_same_as_top(reader.costs(), top("-own_code", path))
    reader.press("3")
    assert reader.boxes().keys() == own and reader.text("#graph-note") == ""
    reader.type("#focus", "push")
    assert reader.costs() == {"parse": ("1s", "1s"), "main": ("0", "1s")}

    reader.open("-own_code", path)
    assert reader.costs().keys() == own
    reader.find("#own-code").click()
    assert reader.costs().keys() == own | {"push", "sort"}


def test_a_process_is_chosen_by_its_program_or_its_title(reader, tmp_path):
    titles = {11: "db --writer", 12: "db --checkpointer", 13: "backup --all"}
    for process, title in titles.items():
        program = Module(0x1000, 0x2000, "/none/" + re.match(r"\w+", title)[0])
        data = cpu_profile([Stack(process, [0x1010])], [program], command=title, process_id=process)
        (tmp_path / str(process)).write_bytes(data)
    reader.open(*(tmp_path / str(process) for process in titles))
    reader.choose("process", "db")
    assert reader.text("#total").startswith("230ms ")
    reader.choose("process_id", "12 db --checkpointer")
    assert reader.text("#total").startswith("120ms ")


def test_ignoring_a_function_by_key_keeps_a_pasted_name_ignored(reader, tmp_path):
    names = ["flush", "copy", "parse", "name[abi:cxx11]"]
    samples = [([name], 10**9 << place) for place, name in enumerate(names)]
    (tmp_path / "profile").write_bytes(proto_profile(samples))
    reader.open(tmp_path / "profile")
    pasted = ["name[abi:cxx11]", "pa.se"]
    choices = [{"ignore": text, "selected": "copy"} for text in pasted]
    assert reader.totals(choices, key="i") == ["5s", "9s"]
