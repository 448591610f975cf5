"""The shell, on a terminal and with commands from stdin."""

import pytest

from support.build import nprof


@pytest.mark.parametrize(
    "script, flags",
    [
        ("top", "-top"),
        ("\r\n  top2\t-cum \r\n", "-top -nodecount=2 -cum"),
        ("top parse wait -main.c$x -wait", "-top -focus=parse|wait -ignore=main.c$x|wait"),
        ("focus = wait\nlines\ncum=true\ntext", "-top -focus=wait -lines -cum"),
        ("focus=wait\nthread=boss\n:\ntop", "-top"),
        ("focus=wait\nfocus=\ngranularity=files\nunit=s\ntop", "-top -files -unit=s"),
        ("mean_wall\ntop", "-top -mean"),
        ("tags route=api", "-tags -tagfocus=route=api"),
        ("peek serve", "-peek=serve"),
        ("top wait >/dev/null\ntop\nquit\ntraces", "-top"),
    ],
)
def test_commands_mean_what_flags_do(service, script, flags):
    expected = nprof("-compact_labels", *flags.split(), service).stdout
    assert nprof(service, input=script).stdout == expected


@pytest.mark.parametrize("script", ["", " \n"])
def test_no_report_and_no_commands_give_top(service, script):
    assert nprof(service, input=script).stdout == nprof("-top", service).stdout


@pytest.mark.parametrize(
    "line, message",
    [
        ("tpo", "unknown command"),
        ("=", "unknown command"),
        ("focus=(", "bad regular expression"),
        ("focus parse", "focus=REGEX"),
        ("focus", "needs a value"),
        ("sample_index=cpu", "can be wall"),
        ("base=other", "only on the command line"),
        ("peek", "needs an argument"),
        ("top >", "name of a file"),
        ("help me", "no command or setting"),
    ],
)
def test_a_bad_command_changes_nothing_and_the_script_goes_on(service, line, message):
    result = nprof(service, input=f"{line}\ntop\n", check=False)
    assert result.returncode == 1 and message in result.stderr
    assert result.stdout == nprof("-top", "-compact_labels", service).stdout


def test_pictures_go_to_files(service, tmp_path):
    result = nprof(service, input="svg\nsvg > my graph.svg\n", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("", "nprof: wrote profile001.svg\n")
    assert all("<svg" in (tmp_path / n).read_text() for n in ["profile001.svg", "my graph.svg"])


def test_help_and_options_list_the_settings(service):
    printed = nprof(service, input="help\nhide=abc\no\n").stdout
    assert "peek REGEX" in printed and "focus=REGEX" in printed
    assert ["hide", "=", "abc"] in [line.split() for line in printed.splitlines()]


def test_tab_completes_commands_settings_and_functions(service, terminal):
    session = terminal(service)
    assert "Type: wall" in session.prompt()
    session.type("foc\tpar\t\n")
    session.expect("\n")
    session.prompt()
    session.type("trac\t\n")
    assert "   focus=parse\r\n" in session.expect("-----")


def test_history_outlasts_the_session(service, terminal):
    first = terminal(service)
    first.prompt()
    first.type("top wait\n")
    first.expect("30.00% of 1000ms total")
    first.prompt()
    first.type("\x04")
    assert first.wait() == 0

    second = terminal(service)
    second.prompt()
    second.type("\x1b[A\n")
    second.expect("30.00% of 1000ms total")


def test_control_c_drops_the_line_and_stays_in_the_shell(service, terminal):
    session = terminal(service)
    session.prompt()
    session.type("nonsense")
    session.expect("nonsense")
    session.wait_until_asleep()
    session.type("\x03")
    session.prompt()
    session.type("quit\n")
    assert session.wait() == 0
