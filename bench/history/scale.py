#!/usr/bin/env python3
"""Times `flopgate history` on seeded repositories of 200 benchmarks on three machines.

usage: bench/history/scale.py FLOPGATE [COMMITS...]
"""

import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCHMARKS = 200
STEPS_PER_COMMIT = 0.001  # of each benchmark
MACHINES = {"Zen 3": 1.0, "Zen 4": 0.8, "Ice Lake": 1.15}


def git(repository: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", str(repository), *arguments], text=True)


def importer(repository: Path) -> "subprocess.Popen[str]":
    command = ["git", "-C", str(repository), "fast-import", "--quiet"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, text=True)


def commit_header(ref: str, date: int, message: str) -> str:
    return f"commit {ref}\ncommitter a <a@example.invalid> {date} +0000\ndata <<E\n{message}\nE\n"


def record(rng: random.Random, base: str, levels: list[float]) -> tuple[str, int]:
    """One commit's note, and how many benchmarks it changes. It moves `levels` on."""
    machine = rng.choice(list(MACHINES))
    rows = []
    steps = 0
    for index, level in enumerate(levels):
        step = rng.choice([1.08, 1 / 1.08]) if rng.random() < STEPS_PER_COMMIT else 1.0
        steps += step != 1.0
        levels[index] = level * step
        outlier = rng.uniform(1.1, 1.5) if rng.random() < 0.05 else 1.0
        ns = levels[index] * MACHINES[machine] * outlier * math.exp(rng.gauss(0, 0.02))
        ratio = step * math.exp(rng.gauss(0, 0.007))
        rows.append(
            f'{{"suite":"linalg","executable":"linalg_bench","name":"gemm/m:{index}/n:64/k:64",'
            f'"ns":{ns:.6g},"ratio":{ratio:.6g},"interval":[{ratio / 1.02:.6g},{ratio * 1.02:.6g}],'
            f'"flops":{{"count":"{8192 * index}","base":"{8192 * index}"}}}}'
        )
    head = f'"format":1,"id":"{rng.getrandbits(64):016x}","machine":"{machine}","base":"{base}"'
    return f'{{{head},"benchmarks":[{",".join(rows)}]}}', steps


def make_repository(repository: Path, commits: int) -> int:
    """Returns the number of steps that its notes hold."""
    git(repository, "init", "--quiet", "--initial-branch=main")
    importer(repository).communicate(
        "".join(
            commit_header("refs/heads/main", 1_600_000_000 + 3600 * i, f"Change {i}")
            for i in range(commits)
        )
    )
    ids = git(repository, "rev-list", "--reverse", "main").split()
    rng = random.Random(1)
    levels = [1000.0 * (index + 1) for index in range(BENCHMARKS)]
    steps = 0
    with importer(repository) as process:
        assert process.stdin
        process.stdin.write(commit_header("refs/notes/flopgate", 1_700_000_000, "Record"))
        for base, commit in zip(["", *ids], ids, strict=False):
            note, more = record(rng, base, levels)
            steps += more
            process.stdin.write(f"N inline {commit}\ndata <<E\n{note}\nE\n")
    return steps


def measure(flopgate: Path, repository: Path, outputs: list[str]) -> str:
    start = time.monotonic()
    with subprocess.Popen(
        [flopgate, "history", *outputs], cwd=repository, stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("flopgate history failed")
    return f"{time.monotonic() - start:.2f} s, {usage.ru_maxrss // 1024} MiB"


def main() -> None:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    flopgate = Path(sys.argv[1]).resolve()
    for commits in map(int, sys.argv[2:] or ["2000", "20000"]):
        with tempfile.TemporaryDirectory() as folder:
            repository = Path(folder)
            steps = make_repository(repository, commits)
            for outputs in ("", "--json history.json --html history.html"):
                figures = measure(flopgate, repository, outputs.split())
                print(f"{commits} commits: history {outputs}: {figures}", flush=True)
            found = (repository / "history.json").read_bytes().count(b'"confidence"')
            print(f"{commits} commits: {found} changes listed, of {steps} planted")


if __name__ == "__main__":
    main()
