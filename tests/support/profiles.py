"""Writes synthetic profiles, from the formats' descriptions and with none of nprof's code.

Stacks are leaf first, as in the files:

    proto_profile([(["leaf", "main"], 30), (["main"], 10, {"thread": "worker"})])
    cpu_profile([Stack(3, [0x1010, 0x1021], thread="worker")], [Module(0x1000, 0x2000, "/bin/x")])
"""

import gzip
import struct
from dataclasses import dataclass, field

TAG = 0x6E70726F66000000
PROCESS, STATUS, STRING, MODULE, THREAD, LABELS, SCRIPT_FRAME, CONTEXT, PADDING = range(1, 10)
LOST_ADDRESS = 0x7FFFFFFFFFFFFF00


def _bytes(text):
    return text if isinstance(text, bytes) else text.encode(errors="surrogateescape")


@dataclass(frozen=True)
class Module:
    start: int
    limit: int
    path: str
    offset: int = 0
    build_id: str = ""
    file_size: int = 0
    file_modified: int = 0


@dataclass(frozen=True)
class Frame:
    """A named frame. In a stack for proto_profile, a tuple of them is one location with inlined
    functions, the innermost first."""

    name: str
    file: str = ""
    line: int = 0
    start_line: int = 0
    address: int = 0
    system_name: str = ""
    kind: int = 0  # 1 for Python, 2 for a marker


@dataclass
class Stack:
    """Addresses are the leaf and then return addresses. A Frame among them is a Python frame."""

    count: int
    frames: list
    thread: str = ""
    thread_id: int = 0
    labels: dict = field(default_factory=dict)
    state: int = 0
    cut: int = 0


def maps_text(modules):
    return b"".join(
        _bytes(f"{m.start:08x}-{m.limit:08x} r-xp {m.offset:08x} 00:00 0 {m.path}\n")
        for m in modules
    )


class CpuWriter:
    """gperftools' binary format, record by record."""

    def __init__(self, period=10000, bits=64, order="<"):
        self.order, self.code = order, {32: "I", 64: "Q"}[bits]
        self.data = bytearray()
        self.ids = {}
        self.words(0, 3, 0, period, 0)

    def words(self, *words):
        self.data += struct.pack(f"{self.order}{len(words)}{self.code}", *words)

    def note(self, kind, *words):
        self.words(0, len(words) + 1, TAG | kind, *words)

    def define(self, kind, *words):
        if (kind, words) not in self.ids:
            self.ids[kind, words] = len(self.ids) + 1
            self.note(kind, self.ids[kind, words], *words)
        return self.ids[kind, words]

    def string(self, text):
        data = _bytes(text)
        padded = data + bytes(-len(data) % 8)
        words = struct.unpack(f"{self.order}{len(padded) // 8}Q", padded)
        return self.define(STRING, len(data), *words) if data else 0

    def module(self, m, is_program):
        names = self.string(m.path), self.string(m.build_id)
        identity = m.file_size, m.file_modified, int(is_program)
        self.define(MODULE, m.start, m.limit, m.offset, *names, *identity)

    def context(self, stack):
        scripts = []
        for index, frame in enumerate(stack.frames):
            if isinstance(frame, Frame):
                names = self.string(frame.name), self.string(frame.file)
                script = self.define(SCRIPT_FRAME, *names, frame.line, frame.start_line)
                scripts.append((index - len(scripts)) << 32 | script)
        thread = labels = 0
        if stack.thread or stack.thread_id:
            thread = self.define(THREAD, stack.thread_id, self.string(stack.thread))
        if stack.labels:
            texts = [text for pair in stack.labels.items() for text in pair]
            labels = self.define(LABELS, *map(self.string, texts))
        self.note(CONTEXT, stack.state | stack.cut << 8, thread, labels, *scripts)

    def sample(self, count, addresses):
        self.words(count, len(addresses), *addresses)

    def finish(self, modules=()):
        self.words(0, 1, 0)
        return bytes(self.data) + maps_text(modules)


def cpu_profile(
    stacks,
    modules=(),
    *,
    period=10000,
    notes=True,
    wall=False,
    command="",
    process_id=1234,
    start=1_700_000_000 * 10**9,
    duration=0,
    **layout,
):
    """A time profile as our library writes it, or with notes=False as gperftools does (and then
    readers drop a second frame that all stacks share). A stack may be (count, addresses). The
    first module is the program, and the period is in microseconds."""
    writer = CpuWriter(period, **layout)
    if notes:
        writer.note(PROCESS, 1, int(wall), process_id, start)
        writer.note(STATUS, duration, 1, writer.string(command))
        for index, module in enumerate(modules):
            writer.module(module, index == 0)
    for stack in stacks:
        stack = stack if isinstance(stack, Stack) else Stack(*stack)
        if notes:
            writer.context(stack)
        writer.sample(stack.count, [frame for frame in stack.frames if isinstance(frame, int)])
    return writer.finish(modules)


def varint(number):
    number &= 2**64 - 1
    data = bytearray()
    while number > 127:
        data.append(number & 127 | 128)
        number >>= 7
    return bytes(data) + bytes([number])


def message(*fields):
    """Encodes (number, value) pairs: integers as varints, bytes as they are, lists packed."""
    parts = []
    for number, value in fields:
        if isinstance(value, list):
            value = b"".join(map(varint, value))
        if isinstance(value, bytes):
            parts.append(varint(number << 3 | 2) + varint(len(value)) + value)
        elif value:
            parts.append(varint(number << 3) + varint(value))
    return b"".join(parts)


class _Ids(dict):
    def __missing__(self, key):
        self[key] = len(self) + 1
        return self[key]


def proto_profile(
    samples,
    *,
    types=(("cpu", "nanoseconds"),),
    modules=(),
    period=1,
    duration=0,
    default_type="",
    comments=(),
    drop_frames="",
    compress=True,
):
    """A profile.proto. A sample is (stack, value or values[, labels]). A stack holds names, Frames,
    tuples of those, or bare addresses. A label's value is text, a number or (number, unit)."""
    strings, functions, locations = _Ids(), _Ids(), _Ids()

    def text(value):
        return strings[_bytes(value)] if value else 0

    def label(key, value):
        if isinstance(value, (str, bytes)):
            return message((1, text(key)), (2, text(value)))
        number, unit = value if isinstance(value, tuple) else (value, "")
        return message((1, text(key)), (3, number), (4, text(unit)))

    def location(entry, identity):
        frames = () if isinstance(entry, int) else entry if isinstance(entry, tuple) else (entry,)
        frames = [frame if isinstance(frame, Frame) else Frame(frame) for frame in frames]
        address = frames[0].address if frames else entry
        mapping = next((n for n, m in enumerate(modules, 1) if m.start <= address < m.limit), 0)
        keys = [(f.name, f.system_name or f.name, f.file, f.start_line, f.kind) for f in frames]
        lines = [(4, message((1, functions[key]), (2, f.line))) for key, f in zip(keys, frames)]
        return message((1, identity), (2, mapping), (3, address), *lines)

    value_types = [message((1, text(name)), (2, text(unit))) for name, unit in types]
    fields = [(1, value_type) for value_type in value_types]
    for stack, values, *labels in samples:
        values = [values] if isinstance(values, int) else list(values)
        pairs = [(3, label(*pair)) for given in labels for pair in given.items()]
        fields.append((2, message((1, [locations[entry] for entry in stack]), (2, values), *pairs)))
    named = not any(isinstance(entry, int) for entry in locations)
    for identity, m in enumerate(modules, 1):
        values = identity, m.start, m.limit, m.offset, text(m.path), text(m.build_id), *[named] * 4
        fields.append((3, message(*enumerate(values, 1))))
    fields += [(4, location(*item)) for item in locations.items()]
    for (*names, start_line, kind), identity in functions.items():
        values = identity, *map(text, names), start_line
        fields.append((5, message(*enumerate(values, 1), (1000, kind))))
    header = [(7, text(drop_frames)), (10, duration), (11, value_types[-1]), (12, period)]
    header += [(13, text(comment)) for comment in comments] + [(14, text(default_type))]
    data = message(*fields, (6, b""), *((6, string) for string in strings), *header)
    return gzip.compress(data, mtime=0) if compress else data
