"""`arcprof histogram` beside the plain way to do its job."""

import subprocess
from pathlib import Path

from analyser import workload
from timing import Command, heading, measure, row

HERE = Path(__file__).resolve().parent
FUNCTIONS, ADDRESSES = 100_000, 100_000_000


def counts(command: Command, folder: Path) -> list[list[str]]:
    """The count and the name that end each line."""
    lines = subprocess.check_output(command, cwd=folder, text=True).splitlines()
    return sorted(line.split()[-2:] for line in lines)


def against_baseline(build: Path, rounds: int) -> None:
    folder = workload(build, f"--functions {FUNCTIONS} --trace {ADDRESSES}")
    subprocess.run(["gcc", "-O3", "-o", folder / "plain", HERE / "plain_histogram.c"], check=True)
    listing = subprocess.check_output(["nm", "-nS", "prog"], cwd=folder, text=True)
    symbols = [words for words in map(str.split, listing.splitlines()) if len(words) == 4]
    (folder / "symbols").write_text(
        "".join(f"{start} {size} {name}\n" for start, size, kind, name in symbols if kind in "tT")
    )

    commands: list[Command] = [
        [folder / "plain", "symbols", "trace.bin"],
        [build / "arcprof", "histogram", "-e", "prog", "trace.bin"],
    ]
    if counts(commands[0], folder) != counts(commands[1], folder):
        raise SystemExit("bench: histogram and the baseline disagree")
    plain, ours = measure(commands, folder, rounds)
    heading("Job", "`bsearch` and a hash table", "arcprof", "Addresses a second", "Speed")
    row(
        f"`histogram`, {ADDRESSES:,} addresses, {FUNCTIONS:,} functions",
        plain,
        ours,
        f"{ADDRESSES / ours.seconds / 1e6:.0f} million",
        f"{plain.seconds / ours.seconds:.1f}×",
    )
