"""Times commands side by side, and prints the results as a Markdown table."""

import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple, Sequence, Union

Command = Sequence[Union[str, Path]]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def run_once(command: Command, folder: Path) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"bench: {command[0]} ended with status {child.returncode} in {folder}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def measure(commands: Sequence[Command], folder: Path, rounds: int) -> list[Cost]:
    """The median cost of each command. They take turns, so that a busy spell hits them all."""
    runs = [[run_once(command, folder) for command in commands] for _ in range(rounds)]
    return [
        Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))
        for costs in zip(*runs)
    ]


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
