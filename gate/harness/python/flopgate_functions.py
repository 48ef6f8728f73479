"""Times `module:function` for every combination of its parameters."""

from __future__ import annotations

import functools
import importlib
import inspect
import itertools
import json
import traceback
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from flopgate_timing import Orders, Stopwatch, take_orders


def cases_of(orders: Orders) -> Iterator[tuple[str, Callable[..., Any], dict[str, Any]]]:
    names = json.loads(orders.all["function"])
    parameters = json.loads(orders.all["parameters"]) or {}
    axes = [
        [(key, value) for value in (values if isinstance(values, list) else [values])]
        for key, values in parameters.items()
    ]
    for name in [names] if isinstance(names, str) else names:
        module, attribute = name.split(":")
        function: Any = importlib.import_module(module)
        for part in attribute.split("."):
            function = getattr(function, part)
        for chosen in itertools.product(*axes):
            yield name + "".join(f"/{key}:{value}" for key, value in chosen), function, dict(chosen)


def is_work(result: object) -> bool:
    """A model or a class is a result, though it can be called."""
    is_wrapper = callable(result) and hasattr(result, "__wrapped__")
    return inspect.isroutine(result) or isinstance(result, functools.partial) or is_wrapper


def time_case(orders: Orders, function: Callable[..., Any], kwargs: dict[str, Any]) -> Stopwatch:
    first = Stopwatch()
    first.run(1, function, (), kwargs)
    # A function that returns a function has only set up.
    if is_work(first.result):
        function, kwargs = first.result, {}
    watch = Stopwatch()
    watch.run_for(orders, function, (), kwargs)
    return watch


def main() -> None:
    orders = take_orders()
    assert orders is not None
    for name, function, kwargs in cases_of(orders):
        if orders.cases is None:
            orders.write(name)
        elif name in orders.cases:
            try:
                watch = time_case(orders, function, kwargs)
                doubt = {"is_callable": True} if callable(watch.result) else {}
                orders.write(name, **watch.fields({}), **doubt)
            except unittest.SkipTest as skip:
                orders.write(name, skipped=str(skip))
            except Exception:
                orders.write(name, error=traceback.format_exc())


if __name__ == "__main__":
    main()
