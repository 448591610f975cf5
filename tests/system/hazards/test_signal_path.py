"""No signal handler of the library's can reach a function that is unsafe there.

GCC writes each source file's call graph, unoptimised. The test walks it from the handlers, and from
the interposed functions that POSIX lets a host's handler call.
"""

import re
from collections import defaultdict
from pathlib import Path

import pytest
from support.build import BUILD, LIBRARY, SOURCE, run

# The HTTP module runs on a thread of its own.
LIBRARY_SOURCES = [path for path in SOURCE.glob("src/**/*.c") if path.parent.name != "http"]

ROOTS = """signals_receive relay_receive enter_host_stack
    toggle_on_signal dump_on_signal ProfilerGetStackTrace
    _exit _Fork close dup2 execve execl fexecve sigaction signal pthread_sigmask sigprocmask
    dup fstat setuid"""

# What signal-safety(7) lists, and what only reads or computes.
SAFE = """_exit _Fork clock_gettime close dup2 execve fexecve pthread_self pthread_sigmask sigaction
    signal sigprocmask memchr memcmp memcpy memmove memset strchr strcmp strlen strncmp strnlen
    strrchr strspn strcspn strstr geteuid __errno_location __popcountdi2 __udivti3 __stack_chk_fail
    __sigaction getauxval dup fstat setuid memrchr mempcpy syscall"""

# Where each call through a pointer leads. One that is not listed counts as unsafe.
POINTERS = {
    "interruption->afterwards": "after_tick",
    "state.hooks.take_sample": "receive_sample",
    "state.hooks.is_sample": "cpu_tick_is_sample",
    "state.hooks.moved": "move_timers",
    "exec": "execve",
    "next": "raw_execve",  # or libc's execve
    "visit": "compare_id enter_unknown",
    "function": "lifecycle_finish lifecycle_before_exec lifecycle_after_exec lifecycle_after_fork",
    # The rows of struct source. No handler stops a heap profiler, but as the process ends.
    "source->hold": "wall_clock_hold",
    "source->release": "wall_clock_release",
    "source->clean_up": "",
    "profiler->source->open": "open_time open_heap",
    "profiler->source->rotate": "rotate_time rotate_heap",
    "profiler->source->close": "close_time close_heap",
    "handle.profiler->source->write": "write_time write_heap",
    "handle.profiler->source->describe": "describe_time describe_heap",
    "thread->wake": "background_wake",
    # See record/background.h.
    "background.reserve": "reserve",
    "create": "create_file write_one",
    "after_round": "maintain_folder",
    # libunwind runs with its cache off and our accessors; see libunwind_step.h.
    "libunwind.start": "access_register sigprocmask",
    "libunwind.step": "find_function release_function find_generated_code access_memory",
    "libunwind.get_register": "",
    "libunwind.search_table": "",
    # glibc's _dl_find_object and strerrordesc_np.
    "find_object": "",
    "describe_error": "",
    # CPython's, which read a variable or a thread's key.
    "cpython.is_initialized": "",
    "cpython.own_thread_state": "",
    "cpython.first_interpreter": "",
    "cpython.main_interpreter": "",
    # The host's own.
    "handler": "",
    "sampler.filter": "",
    "filter->function": "",
}
ASSEMBLY = {"registers_capture": "", "call_on_stack": "on_work_stack"}

NEVER_TAKEN = {
    # The constructor has filled the table before any handler is installed.
    ("next_function", "next_init"),
    ("strerrordesc_np", "glibc_init"),
    ("loaded_file_init", "loader_init"),
    # The wall clock is held from the start where a signal may start a profile.
    ("wall_clock_hold", "pthread_mutex_lock"),
    ("wall_clock_hold", "pthread_mutex_unlock"),
    ("wall_clock_hold", "start_threads"),
    ("wall_clock_hold", "awaited_prepare"),
}

EDGE = re.compile(r'sourcename: "(.*?)" targetname: "(.*?)"(?: label: "(.*?):(\d+):(\d+)")?')


def read_calls(source, folder):
    """Each function's callees. A static function's name starts with its file's, and a call through
    a pointer is the text at that place."""
    output = folder / f"{source.parent.name}-{source.stem}.s"
    includes = [f"-I{each}" for each in (BUILD, SOURCE / "src", SOURCE / "include")]
    flags = "-S", "-O0", "-D_GNU_SOURCE", "-fcallgraph-info"
    run(["gcc", *flags, *includes, source, "-o", output])
    graph = output.with_suffix(".ci").read_text()
    calls = {name: set() for name in re.findall(r'title: "(.*?)" label: "[^"]*" \}', graph)}
    for caller, callee, path, line, column in EDGE.findall(graph):
        if callee == "__indirect_call":
            text = Path(path).read_text().splitlines()[int(line) - 1][int(column) - 1 :]
            macro = re.search(r"(NEXT|ANNOUNCE)\(\w+", text)
            callee = "*" + (macro or re.match(r"[\w.>-]*", text))[0]
        calls[caller].add(callee)
    return calls


def short(name):
    return name.rsplit(":", 1)[-1]


class Graph:
    def __init__(self, calls):
        self.calls, self.by_name = calls, defaultdict(list)
        for name in calls:
            self.by_name[short(name)].append(name)

    def named(self, words):
        assert all(word in self.by_name for word in words.split()), words
        return [name for word in words.split() for name in self.by_name[word]]

    def handlers(self, event):
        for source in LIBRARY_SOURCES:
            for name in re.findall(rf"\.{event} = (\w+)", source.read_text()):
                yield name if name in self.calls else f"{source}:{name}"

    def callees(self, name):
        """None for what is not ours."""
        if name.startswith("*ANNOUNCE("):
            return list(self.handlers(name.split("(")[1]))
        if name.startswith("*"):
            return self.named(POINTERS[name[1:]]) if name[1:] in POINTERS else None
        return self.named(ASSEMBLY[name]) if name in ASSEMBLY else self.calls.get(name)

    def unsafe_paths(self, roots=ROOTS, never_taken=NEVER_TAKEN):
        paths = {name: short(name) for name in self.named(roots)}
        unsafe, queue = [], list(paths)
        for name in queue:
            callees = self.callees(name)
            if callees is None and name.removeprefix("*NEXT(") not in SAFE.split():
                unsafe.append(paths[name])
            for callee in sorted(callees or []):
                if callee not in paths and (short(name), short(callee)) not in never_taken:
                    paths[callee] = f"{paths[name]} > {short(callee)}"
                    queue.append(callee)
        return unsafe


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("graphs"), {}
    for source in LIBRARY_SOURCES:
        found.update(read_calls(source, folder))
    return found


def test_no_handler_reaches_an_unsafe_function(calls):
    paths = Graph(calls).unsafe_paths()
    assert not paths, "\n".join(paths)


def test_the_always_on_threads_reach_no_lock_of_libc(calls):
    """They run with glibc's locks off, unless there is an endpoint."""
    need_endpoint = {("run_service", "listener_check")}
    need_endpoint |= {("requests_serve", each) for each in ("handle_request", "end_capture")}
    host_has_ended = {("own_threads_exit_if_alone", "exit")}
    never_taken = NEVER_TAKEN | need_endpoint | host_has_ended
    paths = Graph(calls).unsafe_paths("run_service write_files", never_taken)
    assert not paths, "\n".join(paths)


@pytest.mark.parametrize(
    "statement, named",
    [
        ("void *volatile kept = malloc(8);", "malloc"),
        ("pthread_mutex_lock(0);", "pthread_mutex_lock"),
        ("void (*volatile unknown)(void) = 0; unknown();", "*unknown"),
        ("NEXT(dlclose)(0);", "*NEXT(dlclose"),
    ],
)
def test_the_check_fails_when_an_unsafe_call_is_added(calls, tmp_path, statement, named):
    changed = tmp_path / "changed.c"
    changed.write_text(f'#include "base/libc/next.h"\nvoid cfi_rule(void) {{\n{statement}\n}}')
    paths = Graph({**calls, **read_calls(changed, tmp_path)}).unsafe_paths()
    assert any(path.endswith(f"cfi_rule > {named}") for path in paths), paths


def test_no_call_or_thread_local_variable_goes_through_the_loader():
    assert "BIND_NOW" in run(["readelf", "-d", LIBRARY]).stdout
    assert not re.search("DTPMOD|TLSDESC", run(["readelf", "-rW", LIBRARY]).stdout)


def test_seccomp_filters_are_read_for_every_system_call_that_the_library_makes():
    def calls_in(path):
        text = re.sub(
            r"(SLEEPING|RESUMED)_CALLS\[\] = .*?\};|== SYS_\w+", "", path.read_text(), flags=re.S
        )
        return set(re.findall(r"\bSYS_\w+", text))

    sources = SOURCE / "src"
    # Left out: the host's own calls, and two that are never made under a filter.
    others = [
        sources / name
        for name in ("interpose/syscall.c", "base/libc/next.c", "base/kernel/linux.h")
    ]
    paths = [path for path in sources.rglob("*.[ch]") if path.parent.name != "http"]
    made = {call for path in paths if path not in others for call in calls_in(path)}
    lists = "".join(path.read_text() for path in LIBRARY_SOURCES)
    tables = " ".join(re.findall(r"const int \w+_calls\[\] = \{(.*?)\}", lists, re.S | re.I))
    assert made - set(re.findall(r"\w+", tables)) == {"SYS_perf_event_open", "SYS_unshare"}
