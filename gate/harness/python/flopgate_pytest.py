"""A pytest plugin with the `benchmark` fixture of pytest-benchmark, which need not be installed."""

# ruff: noqa: SIM905

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import pytest
from flopgate_timing import Stopwatch, profiled, settle, take_orders

ORDERS = take_orders()

# A project's own options and hooks for pytest-benchmark stay valid, and change nothing.
FLAGS = "only skip disable enable autosave save-data disable-gc verbose quiet".split()
VALUES = (
    "min-time max-time min-rounds timer calibration-precision warmup-iterations save json storage"
    " netrc sort group-by columns name compare-fail cprofile cprofile-loops cprofile-top time-unit"
).split()
OPTIONAL_VALUES = "warmup compare histogram cprofile-dump".split()
HOOKS = (
    "scale_unit generate_machine_info update_machine_info generate_commit_info update_commit_info"
    " group_stats generate_json update_json compare_machine_info"
).split()


class Hooks:
    """Declared so that pytest accepts a project's own. They are never called."""

    @pytest.hookspec  # type: ignore[misc]
    def any_hook(
        self,
        config: Any,
        benchmarks: Any,
        benchmarksession: Any,
        best: Any,
        commit_info: Any,
        compared_benchmark: Any,
        group_by: Any,
        include_data: Any,
        machine_info: Any,
        output_json: Any,
        sort: Any,
        unit: Any,
        worst: Any,
    ) -> None: ...


class Figures(SimpleNamespace):
    """For tests that read `benchmark.stats["mean"]` or `benchmark.stats.stats.mean`."""

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def get(self, name: str, otherwise: object = None) -> Any:
        return getattr(self, name, otherwise)

    @property
    def stats(self) -> Figures:
        return self


class Benchmark:
    enabled, disabled = True, False

    def __init__(self, request: Any) -> None:
        self.name, self.fullname = request.node.name, request.node.nodeid
        self.params = getattr(getattr(request.node, "callspec", None), "params", None)
        self.group: str | None = None
        self.extra_info: dict[str, object] = {}
        self.watch = Stopwatch()
        mark = request.node.get_closest_marker("benchmark")
        self._disables_gc = mark is not None and mark.kwargs.get("disable_gc", False)

    @property
    def stats(self) -> Figures:
        mean = self.watch.wall / max(self.watch.calls, 1) / 1e9
        same = dict.fromkeys(["mean", "median", "min", "max"], mean)
        return Figures(**same, stddev=0.0, ops=1 / mean, rounds=1, data=[mean])

    def _timed(self, run: Callable[[], None]) -> Any:
        if self.watch.calls:
            raise RuntimeError("the benchmark fixture can be used only once in a test")
        # Coverage would be timed too.
        tracer, was_enabled = sys.gettrace(), gc.isenabled()
        sys.settrace(None)
        if self._disables_gc:
            gc.disable()
        try:
            run()
        finally:
            sys.settrace(tracer)
            if was_enabled:
                gc.enable()
        return self.watch.result

    def __call__(self, function_to_benchmark: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        assert ORDERS is not None
        orders = ORDERS
        return self._timed(lambda: self.watch.run_for(orders, function_to_benchmark, args, kwargs))

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        """Runs exactly as often as its author says: the target may consume its input."""

        def run() -> None:
            assert ORDERS is not None
            if ORDERS.purpose != "time":
                settle(ORDERS.purpose)
            for number in range(warmup_rounds + rounds):
                if number == warmup_rounds:
                    self.watch.reset()
                given, named = (setup() if setup else None) or (args, kwargs or {})
                with profiled(ORDERS.purpose):
                    if number + 1 < warmup_rounds + rounds:
                        self.watch.run(iterations, target, given, named)
                    else:
                        self.watch.run_last(ORDERS.purpose, iterations, target, given, named)
                if teardown:
                    teardown(*given, **named)

        return self._timed(run)


class Session:
    """Runs the tests that were asked for, and writes one result for each."""

    def __init__(self) -> None:
        self.fixtures: dict[str, Benchmark] = {}
        self.outcomes: dict[str, dict[str, object]] = {}

    @pytest.fixture  # type: ignore[misc]
    def benchmark(self, request: Any) -> Iterator[Benchmark]:
        self.fixtures[request.node.nodeid] = Benchmark(request)
        yield self.fixtures[request.node.nodeid]

    @pytest.hookimpl(trylast=True)  # type: ignore[misc]
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        assert ORDERS is not None
        items[:] = [item for item in items if "benchmark" in getattr(item, "fixturenames", ())]
        if ORDERS.cases is not None:
            wanted = set(ORDERS.cases)
            items[:] = [item for item in items if item.nodeid in wanted]
        elif not items:
            print("ERROR no test that it collects uses the benchmark fixture")

    def pytest_collection_finish(self, session: Any) -> None:
        if ORDERS is not None and ORDERS.cases is None:
            for item in session.items:
                ORDERS.write(item.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        assert ORDERS is not None
        name = report.nodeid
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            self.outcomes[name] = {"error": crash.message if crash else report.longreprtext}
        elif report.skipped:
            why = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
            self.outcomes.setdefault(name, {"skipped": why.replace("Skipped: ", "", 1)})
        if report.when != "teardown":
            return
        fixture = self.fixtures.pop(name, None)
        if name in self.outcomes:
            ORDERS.write(name, **self.outcomes[name])
        elif fixture is not None and fixture.watch.calls:
            ORDERS.write(name, **fixture.watch.fields(fixture.extra_info))
        else:
            ORDERS.write(name, error="the test did not call its benchmark fixture")

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        # Each failure is written beside its test, so the others still count.
        if exitstatus == 1 and any("error" in outcome for outcome in self.outcomes.values()):
            session.exitstatus = 0


def pytest_addhooks(pluginmanager: Any) -> None:
    hooks = {f"pytest_benchmark_{name}": Hooks.any_hook for name in HOOKS}
    pluginmanager.add_hookspecs(type("BenchmarkHooks", (), hooks))


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("benchmark")
    for name in FLAGS:
        group.addoption(f"--benchmark-{name}", action="store_true")
    for name in VALUES:
        group.addoption(f"--benchmark-{name}")
    for name in OPTIONAL_VALUES:
        group.addoption(f"--benchmark-{name}", nargs="?")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore[misc]
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    if ORDERS is not None:
        # One process, to the end: xdist's workers would compete for the machine.
        options = config.option
        options.numprocesses, options.dist, options.tx, options.maxfail = 0, "no", [], 0
        options.collectonly = ORDERS.cases is None
        config.pluginmanager.register(Session())
    yield


def pytest_configure(config: Any) -> None:
    config.addinivalue_line("markers", "benchmark: settings for the benchmark fixture")
