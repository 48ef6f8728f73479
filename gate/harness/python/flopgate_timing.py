"""Times a callable, waiting for whatever it leaves running, and writes the results."""

from __future__ import annotations

import contextlib
import functools
import gc
import inspect
import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

# The calls that are ordered include a cost that only some pay, unless they take too long.
MOST_SECONDS = 1.0

# Calls to the C library that nothing else makes, at which flopgate's tracer stops. Between them
# they allocate nothing.
mark_start, mark_finish = os.sched_rr_get_interval, os.ctermid


class Orders:
    """What flopgate asks of this launch. Without `cases`, it is to list them."""

    def __init__(self, path: str) -> None:
        with open(path, encoding="utf-8") as file:
            self.all: dict[str, Any] = json.load(file)
        self.cases: list[str] | None = self.all.get("cases")
        self.seconds: float = self.all["seconds"]
        self.calls: int = self.all["calls"]
        self.warm_up: float = self.all["warm_up"]
        self.purpose: str = self.all["purpose"]
        open(self.all["results"], "a").close()

    def write(self, name: str, **fields: object) -> None:
        with open(self.all["results"], "a", encoding="utf-8") as file:
            file.write(json.dumps({"name": name, **fields}) + "\n")


def take_orders() -> Orders | None:
    """Only the first to ask gets them: a test may start Python or pytest itself."""
    path = os.environ.pop("FLOPGATE_ORDERS", None)
    return Orders(path) if path else None


def wait_for_devices() -> None:
    """For work whose result the callable did not return."""
    torch = sys.modules.get("torch")
    for kind in ("cuda", "xpu"):
        device = getattr(torch, kind, None)
        if device is not None and device.is_initialized():
            device.synchronize()
    if (cupy := sys.modules.get("cupy")) is not None and cupy.is_available():
        cupy.cuda.runtime.deviceSynchronize()
    if (jax := sys.modules.get("jax")) is not None:
        jax.block_until_ready(jax.live_arrays())


def way_to_finish(result: Any) -> Callable[[Any], Any] | None:
    """What does the work that results like this one still hold, if they hold any."""
    futures = sys.modules.get("concurrent.futures")
    if inspect.isawaitable(result):
        import asyncio

        return asyncio.new_event_loop().run_until_complete
    if futures is not None and isinstance(result, futures.Future):
        return lambda future: future.result()
    if inspect.isgenerator(result):
        return lambda generator: iter(list(generator))
    if hasattr(type(result), "block_until_ready"):
        return lambda array: array.block_until_ready()
    if type(result) in (list, tuple) and len(set(map(type, result))) == 1:
        finish = way_to_finish(result[0])
        if finish is not None:
            return functools.partial(finish_each, finish)
    return None


def finish_each(finish: Callable[[Any], Any], results: Any) -> Any:
    return type(results)(map(finish, results))


def settle(purpose: str) -> None:
    """What earlier cases and imports left is not this one's to collect, nor to reuse."""
    gc.freeze()
    if purpose in ("count", "lines"):
        gc.collect()  # which empties the lists of free objects
        gc.disable()


@contextlib.contextmanager
def profiled(purpose: str) -> Iterator[None]:
    """A profile is of what runs within this."""
    if purpose == "profile":
        mark_start(0)
    yield
    if purpose == "profile":
        mark_finish()


class Stopwatch:
    """Adds up the time of calls to one function."""

    def __init__(self) -> None:
        self.wall = self.cpu = self.calls = 0
        self.result: Any = None
        self._finish: Callable[[Any], Any] | None = None
        self._has_looked = False

    def _look_at(self, result: Any) -> None:
        """Chooses once how to wait for a result, so that plain functions pay nothing for it."""
        self._has_looked = True
        self._finish = way_to_finish(result)
        if self._finish is None and "jax" in sys.modules:
            self._finish = sys.modules["jax"].block_until_ready

    def run(self, calls: int, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        wait_for_devices()
        result = None
        cpu, wall = time.process_time_ns(), time.perf_counter_ns()
        if self._has_looked and self._finish is None:
            for _ in range(calls):
                result = function(*args, **kwargs)
        else:
            for _ in range(calls):
                result = function(*args, **kwargs)
                if not self._has_looked:
                    self._look_at(result)
                if self._finish is not None:
                    result = self._finish(result)
        wait_for_devices()
        self.wall += time.perf_counter_ns() - wall
        self.cpu += time.process_time_ns() - cpu
        self.calls += calls
        self.result = result

    def run_last(
        self, purpose: str, calls: int, function: Callable[..., Any], args: Any, kwargs: Any
    ) -> None:
        """As run(), but a probe that counts takes the last of these calls."""
        if purpose in ("time", "profile"):
            return self.run(calls, function, args, kwargs)
        self.run(calls - 1, function, args, kwargs)
        stacks = sys.modules["flopgate_stacks"] if purpose == "lines" else None
        wall = time.perf_counter_ns()
        if stacks is not None:
            sys.settrace(stacks.line_labeller())
        time.perf_counter()  # leaves a free float for the mark to return
        mark_start(0)
        result = function(*args, **kwargs)
        if not self._has_looked:
            self._look_at(result)
        if self._finish is not None:
            result = self._finish(result)
        mark_finish()
        self.wall += time.perf_counter_ns() - wall
        self.calls += 1
        self.result = result

    def reset(self) -> None:
        self.wall = self.cpu = self.calls = 0

    def run_for(self, orders: Orders, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        settle(orders.purpose)
        if orders.purpose not in ("time", "profile"):
            # As many calls at any speed, and enough to be past lazy set-up.
            return self.run_last(orders.purpose, 3, function, args, kwargs)
        while self.wall < orders.warm_up * 1e9:
            self.run(1, function, args, kwargs)
        self.reset()
        least, calls = orders.seconds * 1e9, 1
        with profiled(orders.purpose):
            while self.wall < least or (
                self.calls < orders.calls and self.wall < MOST_SECONDS * 1e9
            ):
                self.run(calls, function, args, kwargs)
                wanted = math.ceil((least - self.wall) * self.calls / max(self.wall, 1))
                calls = max(1, min(wanted, 4 * self.calls))

    def fields(self, extra: Mapping[str, object]) -> dict[str, object]:
        counters = [
            {"name": str(name), "value": float(value)}
            for name, value in extra.items()
            if isinstance(value, (int, float)) and math.isfinite(value)
        ]
        each = {"wall": self.wall / self.calls, "cpu": max(self.cpu, 1) / self.calls}
        return {**each, "calls": self.calls, "counters": counters}
