"""Labels that follow the code, not the thread."""

from __future__ import annotations

from contextvars import ContextVar
from time import monotonic_ns

from nprof import _library

# As in <nprof.h>.
MAX_LABELS = 8
MAX_KEY = 63
MAX_VALUE = 191

# The library finds this variable by its name, and reads it when it takes a sample. It holds keys
# and values in turn, each ended by a zero byte. Before each label comes an empty key, whose value
# is when the label was set.
_current: ContextVar[bytes] = ContextVar("nprof.labels", default=b"")

# A token for each open block, and for each key its value and its part of those bytes.
Blocks = tuple[tuple[object, ...], dict[bytes, tuple[bytes, bytes]]]
_NO_BLOCKS: Blocks = ((), {})
_blocks: ContextVar[Blocks] = ContextVar("nprof.blocks", default=_NO_BLOCKS)


def _encode_key(key: str) -> bytes:
    if not 0 < len(key.encode()) <= MAX_KEY or "\0" in key:
        raise ValueError(f"a label's key must have 1 to {MAX_KEY} bytes, none of them 0: {key!r}")
    return key.encode()


def _encode_value(value: object) -> bytes:
    text = str(value)[:MAX_VALUE].replace("\0", "\N{REPLACEMENT CHARACTER}")
    return text.encode(errors="replace")[:MAX_VALUE].decode(errors="ignore").encode()


class labels:
    """Labels the samples taken in a block: `with nprof.labels(route="/search"):`.

    Labels stay with an asyncio task across `await`, and pass to the tasks that it creates. An inner
    block adds to an outer one's labels, and None takes one away. The block is a span of each
    label that it changes.
    """

    __module__ = "nprof"

    def __init__(self, /, **values: object) -> None:
        self._changes = {
            _encode_key(key): None if value is None else _encode_value(value)
            for key, value in values.items()
        }
        self._earlier: tuple[bytes, Blocks] | None = None
        self._token: object = None
        self._start = 0

    def __enter__(self) -> None:
        if self._earlier is not None:
            raise RuntimeError("these labels are in use; call nprof.labels() for each block")
        tokens, outer = blocks = _blocks.get()
        joined = outer.copy()
        self._start = monotonic_ns()
        for key, value in self._changes.items():
            if value is None:
                joined.pop(key, None)
            elif key not in joined or joined[key][0] != value:
                joined[key] = value, b"\0%d\0%b\0%b\0" % (self._start, key, value)
        if len(joined) > MAX_LABELS:
            raise ValueError(f"at most {MAX_LABELS} labels can be set at once")
        self._earlier = _current.get(), blocks
        self._token = object()
        _blocks.set(((*tokens, self._token), joined))
        _current.set(b"".join([encoded for _, encoded in joined.values()]))

    def __exit__(self, *exception: object) -> None:
        earlier, blocks = self._earlier or (b"", _NO_BLOCKS)
        self._earlier = None
        # A generator's block may end after the block around it, or in another context. It then has
        # nothing to undo, and reset() would fail or bring stale labels back.
        if self._token in _blocks.get()[0]:
            _current.set(earlier)
            _blocks.set(blocks)
        if end_span := _library.span_ender():
            end_span(self._start)
