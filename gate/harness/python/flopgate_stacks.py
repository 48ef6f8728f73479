"""Writes Python's call stacks for flopgate's tracer, which sees only the interpreter's own.

Each stack has its thread, or 0 for the main one, and a key: the time at which the tracer asked for
it, or the label of a line.
"""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

# The tracer takes an argument of isatty() from here on as a label. This one means "count nothing".
NO_LINE = 1 << 30
MOST_LINES = 2_000_000

_OWN_FOLDER = os.path.dirname(os.environ["FLOPGATE_CHECKOUT"])
_path = os.path.join(os.environ["FLOPGATE_STACKS"], str(os.getpid()))
_file = os.open(_path, os.O_WRONLY | os.O_CREAT, 0o600)
_numbers: dict[tuple[int, int], str] = {}
_codes: list[object] = []  # Kept alive, so that no other takes the id of one.
# A test may replace these.
_now, _write, _set_label = time.monotonic, os.write, os.isatty
_is_writing = False


def _put(text: str) -> None:
    _write(_file, text.encode(errors="replace"))


def _number_of(frame: FrameType) -> str:
    code = frame.f_code
    key = (id(code), frame.f_lasti)
    if key not in _numbers:
        _numbers[key] = str(len(_numbers))
        _codes.append(code)
        name = f"{frame.f_globals.get('__name__')}.{getattr(code, 'co_qualname', code.co_name)}"
        _put(f"frame\t{frame.f_lineno or 0}\t{code.co_firstlineno}\t{name}\t{code.co_filename}\n")
    return _numbers[key]


def _put_stack(thread: int, key: str, frame: FrameType | None) -> None:
    stack = ["stack", str(thread), key]
    while frame is not None:
        stack.append(_number_of(frame))
        frame = frame.f_back
    _put("\t".join(stack) + "\n")


def _write_stack(_signal: int, frame: FrameType | None) -> None:
    global _is_writing
    if _is_writing:
        return
    _is_writing = True
    try:
        now = repr(_now())
        _put_stack(0, now, frame)
        # Without the locks of threading.enumerate(), which the interrupted code may hold.
        threads = getattr(sys.modules.get("threading"), "_active", {})
        for ident, other in sys._current_frames().items() if len(threads) > 1 else ():
            native_id = getattr(threads.get(ident), "native_id", None)
            if native_id and native_id != os.getpid():
                _put_stack(native_id, now, other)
    finally:
        _is_writing = False


def line_labeller() -> Callable[..., Any]:
    """For sys.settrace: tells the tracer which line of the project runs, and who called it."""
    labels: dict[tuple[int, str], int] = {}
    stacks = {NO_LINE: ""}
    callers: list[int] = []
    label, events = NO_LINE, 0

    def at_event(frame: FrameType, event: str, _argument: object) -> Callable[..., Any] | None:
        nonlocal label, events
        _set_label(NO_LINE)
        events += 1
        if events > MOST_LINES:
            sys.stderr.write("it runs too many lines to name them\n")
            os._exit(1)
        is_own = frame.f_code.co_filename.startswith(_OWN_FOLDER)
        if event == "return":
            label = callers.pop()
        elif is_own:
            if event == "call":
                callers.append(label)
            caller, place = callers[-1], _number_of(frame)
            label = labels.setdefault((caller, place), NO_LINE + len(stacks))
            if label not in stacks:
                stacks[label] = f"\t{place}{stacks[caller]}"
                _put(f"stack\t0\t{label}{stacks[label]}\n")
        _set_label(label)
        return at_event if is_own else None

    return at_event


signal.signal(signal.SIGURG, _write_stack)
# Or a worker would be seen only where it gives up the interpreter by itself, and that is at rest.
sys.setswitchinterval(1e-4)
