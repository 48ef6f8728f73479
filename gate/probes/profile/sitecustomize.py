"""Writes the main thread's stack to a file beside this one whenever flopgate's tracer asks."""

import importlib.machinery
import importlib.util
import os
import signal
import sys
import time
from types import FrameType

_FOLDER = os.path.dirname(__file__)
_file = os.open(os.path.join(_FOLDER, str(os.getpid())), os.O_WRONLY | os.O_CREAT, 0o600)
# Strings, as older versions cannot evaluate these types.
_numbers: "dict[tuple[int, int], int]" = {}
_codes: "list[object]" = []  # Kept alive, so that no other takes the id of one.
_now, _write = time.monotonic, os.write
_is_writing = False


def _describe(frame: FrameType) -> str:
    code = frame.f_code
    name = f"{frame.f_globals.get('__name__')}.{getattr(code, 'co_qualname', code.co_name)}"
    return f"frame\t{frame.f_lineno or 0}\t{code.co_firstlineno}\t{name}\t{code.co_filename}\n"


def _write_stack(_signal: int, frame: "FrameType | None") -> None:
    global _is_writing
    if _is_writing:
        return
    _is_writing = True
    try:
        text = ""
        stack = ["stack", repr(_now())]
        while frame is not None:
            key = (id(frame.f_code), frame.f_lasti)
            if key not in _numbers:
                _numbers[key] = len(_numbers)
                _codes.append(frame.f_code)
                text += _describe(frame)
            stack.append(str(_numbers[key]))
            frame = frame.f_back
        _write(_file, (text + "\t".join(stack) + "\n").encode(errors="replace"))
    finally:
        _is_writing = False


def _load_the_hidden_module() -> None:
    others = [folder for folder in sys.path if folder != _FOLDER]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


signal.signal(signal.SIGURG, _write_stack)
_load_the_hidden_module()
