"""Times each quoted case next to its ceiling and to PyTorch, and prints a Markdown table.

The exit status is 1 if a target is missed or PyTorch is ahead in some row.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

QUOTED = r"/s:2048/|^decode/.*/s:4096/"
SECONDS = 0.3

# The least share of the ceiling, for the names that each expression matches.
TARGETS = {
    r"forward/f32/causal/b:1/h:8/kv:8/s:2048/d:128": 0.65,
    r"forward/bf16/causal/b:1/h:8/kv:8/s:2048/d:128": 0.55,
    r"backward/f32/causal/b:1/h:8/kv:8/s:2048/d:128": 0.60,
    r"backward/bf16/causal/b:1/h:8/kv:8/s:2048/d:128": 0.45,
    r"decode/.*": 0.70,
}

# Unbound, OpenMP's threads often start on one core.
ENVIRONMENT = {"OMP_PROC_BIND": "true", **os.environ}

# What holds these kernels, PyTorch and its two libraries of products to AVX2.
AVX2 = {
    "ATTENTION_BENCH_AVX2": "1",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}

# The rates of each ceiling, measured beside every row. One median serves for all rows, as a ceiling
# that lost a core for a moment would flatter its own.
CEILINGS: defaultdict[str, list[float]] = defaultdict(list)


@dataclass
class Row:
    """A case's rates per second, one for each round."""

    name: str
    ours: list[float] = field(default_factory=list)
    torch: list[float] = field(default_factory=list)

    @property
    def reads_memory(self) -> bool:
        return self.name.startswith("decode/")

    @property
    def ceiling_name(self) -> str:
        if self.reads_memory:
            return "ceiling/read"
        return "ceiling/bf16" if "/bf16/" in self.name else "ceiling/f32"

    @property
    def ceiling(self) -> list[float]:
        return CEILINGS[self.ceiling_name]

    @property
    def share(self) -> float:
        return median(self.ours) / median(self.ceiling)

    def faults(self) -> list[str]:
        found = [
            f"{self.name} is at {self.share:.0%} of its ceiling, below {target:.0%}"
            for pattern, target in TARGETS.items()
            if re.fullmatch(pattern, self.name) and self.share < target
        ]
        if self.torch and median(self.torch) >= median(self.ours):
            found.append(f"{self.name} is behind PyTorch")
        return found

    def line(self) -> str:
        unit = " GB/s" if self.reads_memory else ""
        ours, ceiling = median(self.ours), median(self.ceiling)
        cells = [f"`{self.name}`", f"{ours / 1e9:.0f}{unit}", f"{ceiling / 1e9:.0f}{unit}"]
        cells.append(f"{self.share:.0%}")
        if self.torch:
            torch = median(self.torch)
            cells += [f"{torch / 1e9:.1f}{unit}", f"{ours / torch:.1f}x"]
        return "| " + " | ".join(cells) + " |"


class Peer:
    """torch_peer.py, which stays alive because PyTorch takes seconds to load."""

    def __init__(self, python: str) -> None:
        self._process = subprocess.Popen(
            [python, str(Path(__file__).with_name("torch_peer.py")), str(SECONDS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=ENVIRONMENT,
        )
        self.version = self._answer()

    def seconds(self, name: str) -> float:
        print(name, file=self._process.stdin, flush=True)
        return float(self._answer())

    def _answer(self) -> str:
        assert self._process.stdout is not None
        return self._process.stdout.readline().strip() or sys.exit("speed: PyTorch failed")


def run_bench(bench: Path, *arguments: str) -> str:
    done = subprocess.run([bench, *arguments], stdout=subprocess.PIPE, text=True, env=ENVIRONMENT)
    return done.stdout if done.returncode == 0 else sys.exit(f"speed: {bench} failed")


def measure(row: Row, bench: Path, peer: Peer | None) -> str:
    """Adds a round to the row, and returns a description of the machine."""
    report = json.loads(
        run_bench(
            bench,
            f"--benchmark_filter=^({row.name}|{row.ceiling_name})$",
            f"--benchmark_min_time={SECONDS}",
            "--benchmark_format=json",
        )
    )
    results = {result["name"]: result for result in report["benchmarks"]}
    for name, result in results.items():
        if result.get("error_occurred"):
            sys.exit(f"speed: {name}: {result['error_message']}")
    work, rate = ("bytes", "bytes_per_second") if row.reads_memory else ("flops", "FLOPS")
    row.ours.append(results[row.name][rate])
    row.ceiling.append(results[row.ceiling_name][rate])
    if peer:
        row.torch.append(results[row.name][work] / peer.seconds(row.name))
    context = report["context"]
    return f"{context['instruction_set']}, {context['bf16_products']} bf16"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, required=True, help="attention_bench")
    parser.add_argument("--torch-python", help="a Python with PyTorch")
    parser.add_argument("--filter", default="", help="only the cases that this expression finds")
    parser.add_argument("--rounds", type=int, default=5, help="figures are medians of this many")
    parser.add_argument("--avx2", action="store_true", help="leave AVX-512 unused")
    options = parser.parse_args()
    if options.avx2:
        ENVIRONMENT.update(AVX2)
    if not options.bench.is_file():
        parser.error(f"{options.bench} is missing; run ./dev build")

    names = run_bench(options.bench, "--benchmark_list_tests").split()
    rows = [Row(n) for n in names if re.search(QUOTED, n) and re.search(options.filter, n)]
    if not rows or options.rounds < 1:
        parser.error("that leaves nothing to measure")
    peer = Peer(options.torch_python) if options.torch_python else None
    for done in range(options.rounds):
        print(f"speed: round {done + 1} of {options.rounds}", file=sys.stderr)
        for row in rows:
            machine = measure(row, options.bench, peer)

    columns = ["Case", "GFLOP/s", "Ceiling", "Share"]
    if peer:
        columns += [f"PyTorch {peer.version}", "Speed-up"]
    print(f"{machine}; medians of {options.rounds}\n")
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    print("\n".join(row.line() for row in rows))
    faults = [fault for row in rows for fault in row.faults()]
    for fault in faults:
        print(f"speed: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
