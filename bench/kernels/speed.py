"""Times each quoted case next to its ceiling and its peers, and prints a Markdown table.

The exit status is 1 if a target is missed or a peer is ahead in some row.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

QUOTED = r"/s:(128|2048|8192)/|^decode/.*/s:4096/"
PLAIN = "causal/b:1/h:8/kv:8/s:2048/d:128"
PACKAGE = "flopgate_attention"
GEMM_FLOPS = 2 * 2048**3

# OpenMP's threads spin for up to 0.2 s after their work, and would disturb the next measurement.
SETTLE_SECONDS = 0.25

# The least share of the ceiling, for the names that each expression matches. Where the best GEMM of
# a peer stays below that, its share will do.
SHARES = {
    f"forward/f32/{PLAIN}": 0.85,
    f"forward/bf16/{PLAIN}": 0.80,
    f"backward/f32/{PLAIN}": 0.82,
    f"backward/bf16/{PLAIN}": 0.78,
    r"(for|back)ward/.*/([wc]:512|d:64)": 0.75,
    r"decode/.*/p:16": 0.90,
}

# The least speed of a variant, as a multiple of the case without it.
VARIANTS = {"softcap": 1 / 1.1, "sinks": 1 / 1.1, "int8": 1.6}

# The least speed of the Python package, as a multiple of PyTorch's own function.
PACKAGE_SPEED_UP = 1.5

# Unbound, OpenMP's threads often start on one core.
ENVIRONMENT = {"OMP_PROC_BIND": "true", **os.environ}

# What holds these kernels, oneDNN, PyTorch and its libraries of products to AVX2.
AVX2 = {
    "ATTENTION_BENCH_AVX2": "1",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}

Samples = defaultdict[str, list[float]]


class Peer:
    """A program that times cases by name. It stays alive, as PyTorch takes seconds to load."""

    def __init__(self, *command: str | Path) -> None:
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT
        )
        self.title = self._answer()

    def seconds(self, name: str) -> list[float]:
        """One time, or none if the peer has no such call."""
        print(name, file=self._process.stdin, flush=True)
        answer = self._answer()
        if answer == "-":
            return []
        time.sleep(SETTLE_SECONDS)
        return [float(answer)]

    def _answer(self) -> str:
        assert self._process.stdout is not None
        answer = self._process.stdout.readline().strip()
        return answer or sys.exit(f"speed: {self._process.args!r} failed")


@dataclass
class Row:
    """A case's seconds, one for each round."""

    name: str
    native_bf16: bool
    work: float = 0
    ours: list[float] = field(default_factory=list)
    peers: Samples = field(default_factory=lambda: defaultdict(list))

    @property
    def reads_memory(self) -> bool:
        return self.name.startswith("decode/") and not self.name.endswith("/latent")

    @property
    def bound(self) -> str:
        """What the ceiling measures."""
        if self.reads_memory:
            return "read"
        # Widened, bf16 is multiplied as f32 is. The peers' own bf16 GEMMs are then so slow that
        # they would excuse any share.
        return "bf16" if "/bf16/" in self.name and self.native_bf16 else "f32"

    def rate(self, seconds: list[float]) -> str:
        if not seconds:
            return "-"
        rate = self.work / median(seconds) / 1e9
        return f"{rate:.1f} GB/s" if self.reads_memory else f"{rate:.0f}"


@dataclass
class Run:
    rows: dict[str, Row]
    peers: list[Peer]
    # Rates, measured beside every row. One median serves for all rows, as a ceiling that lost a
    # core for a moment would flatter its own.
    ceilings: Samples = field(default_factory=lambda: defaultdict(list))
    gemms: Samples = field(default_factory=lambda: defaultdict(list))

    def measure(self, row: Row, bench: Path, seconds: float) -> None:
        """Adds a round to the row."""
        ceiling = f"ceiling/{row.bound}"
        options = f"--benchmark_filter=^({row.name}|{ceiling})$", f"--benchmark_min_time={seconds}"
        report = json.loads(run_bench(bench, *options, "--benchmark_format=json"))
        results = {result["name"]: result for result in report["benchmarks"]}
        for name, result in results.items():
            if result.get("error_occurred"):
                sys.exit(f"speed: {name}: {result['error_message']}")
        work, rate = ("bytes", "bytes_per_second") if row.reads_memory else ("flops", "FLOPS")
        row.work = results[row.name][work]
        row.ours.append(row.work / results[row.name][rate])
        self.ceilings[row.bound].append(results[ceiling][rate])
        for peer in self.peers:
            row.peers[peer.title] += peer.seconds(row.name)

    def measure_gemms(self) -> None:
        for dtype in self.ceilings.keys() - {"read"}:
            peers = [peer for peer in self.peers if peer.title != PACKAGE]
            times = [seconds for peer in peers for seconds in peer.seconds(f"gemm/{dtype}")]
            if times:
                self.gemms[dtype].append(GEMM_FLOPS / min(times))

    def share(self, row: Row) -> float:
        return row.work / median(row.ours) / median(self.ceilings[row.bound])

    def gemm_share(self, bound: str) -> float:
        return (
            median(self.gemms[bound]) / median(self.ceilings[bound]) if bound in self.gemms else 1
        )

    def faults(self, row: Row) -> Iterator[str]:
        for pattern, share in SHARES.items():
            target = min(share, self.gemm_share(row.bound))
            if re.fullmatch(pattern, row.name) and self.share(row) < target:
                yield f"is at {self.share(row):.1%} of its ceiling, below {target:.0%}"
        plain, _, variant = row.name.rpartition("/")
        if variant in VARIANTS and plain in self.rows:
            speed = median(self.rows[plain].ours) / median(row.ours)
            if speed < VARIANTS[variant]:
                yield f"has {speed:.2f} times the plain case's speed, below {VARIANTS[variant]:.2f}"
        times = {title: median(seconds) for title, seconds in row.peers.items() if seconds}
        package = times.pop(PACKAGE, None)
        for title, seconds in times.items():
            if seconds <= median(row.ours):
                yield f"is behind {title}"
            if package and title.startswith("PyTorch") and seconds < PACKAGE_SPEED_UP * package:
                yield f"has {seconds / package:.2f} times PyTorch's speed when called from it"

    def table(self) -> Iterator[str]:
        for bound, rates in self.ceilings.items():
            gemm = f", best GEMM {self.gemm_share(bound):.0%}" if bound in self.gemms else ""
            yield f"- ceiling of {bound}: {median(rates) / 1e9:.0f}{gemm}"
        titles = [peer.title for peer in self.peers]
        yield "\n| " + " | ".join(["Case", "ms", "GFLOP/s", "Share", *titles]) + " |"
        yield "|---" * (4 + len(titles)) + "|"
        for row in self.rows.values():
            cells = [f"`{row.name}`", f"{median(row.ours) * 1e3:.2f}", row.rate(row.ours)]
            cells += [f"{self.share(row):.0%}", *(row.rate(row.peers[title]) for title in titles)]
            yield "| " + " | ".join(cells) + " |"


def run_bench(bench: Path, *arguments: str) -> str:
    done = subprocess.run([bench, *arguments], stdout=subprocess.PIPE, text=True, env=ENVIRONMENT)
    return done.stdout if done.returncode == 0 else sys.exit(f"speed: {bench} failed")


def start_peers(options: argparse.Namespace) -> list[Peer]:
    commands: list[list[str | Path]] = []
    if options.torch_python:
        # The package cannot be held to AVX2.
        modules = ["torch.nn.functional"] if options.avx2 else [PACKAGE, "torch.nn.functional"]
        script = Path(__file__).with_name("torch_peer.py")
        commands += [[options.torch_python, script, module] for module in modules]
    if options.peers:
        commands += [[options.peers, library] for library in ("onednn", "ggml")]
    return [] if options.alone else [Peer(*command, str(options.seconds)) for command in commands]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, required=True, help="attention_bench")
    parser.add_argument("--torch-python", help=f"a Python with PyTorch and {PACKAGE}")
    parser.add_argument("--peers", type=Path, help="attention_peers")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--filter", default="", help="only the cases that this expression finds")
    parser.add_argument("--rounds", type=int, default=5, help="figures are medians of this many")
    parser.add_argument("--seconds", type=float, default=0.3, help="the least time of each figure")
    parser.add_argument("--avx2", action="store_true", help="leave AVX-512 unused")
    options = parser.parse_args()
    if options.avx2:
        ENVIRONMENT.update(AVX2)
    if not options.bench.is_file():
        parser.error(f"{options.bench} is missing; run ./dev build")

    names = run_bench(options.bench, "--benchmark_list_tests").split()
    names = [name for name in names if re.search(QUOTED, name) and re.search(options.filter, name)]
    brief = "--benchmark_filter=^ceiling/f32$", "--benchmark_min_time=0.001"
    context = json.loads(run_bench(options.bench, *brief, "--benchmark_format=json"))["context"]
    rows = {name: Row(name, context["bf16_products"] != "widened") for name in names}
    if not rows or options.rounds < 1 or options.seconds <= 0:
        parser.error("that leaves nothing to measure")
    run = Run(rows, start_peers(options))
    for done in range(options.rounds):
        print(f"speed: round {done + 1} of {options.rounds}", file=sys.stderr)
        for row in rows.values():
            run.measure(row, options.bench, options.seconds)
        run.measure_gemms()

    machine = "{instruction_set}, {bf16_products} bf16".format(**context)
    print(f"{machine}; medians of {options.rounds}\n", *run.table(), sep="\n")
    faults = [f"{row.name} {fault}" for row in rows.values() for fault in run.faults(row)]
    for fault in faults:
        print(f"speed: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
