"""arcprof's analyser beside GNU gprof, on generated programs."""

import subprocess
from pathlib import Path

from timing import Cost, heading, measure, row

MAKE_WORKLOAD = Path(__file__).resolve().parent.parent / "scripts" / "make-workload"


def workload(build: Path, options: str) -> Path:
    """A generated program and its profiles. They are kept, because making them is slow."""
    folder = build / "workloads" / options.replace("--", "").replace(" ", "-")
    if not (folder / "complete").exists():
        subprocess.run([MAKE_WORKLOAD, *options.split(), "--out", folder], check=True)
        (folder / "complete").touch()
    return folder


def compare(job: str, ours: Cost, theirs: Cost) -> None:
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    row(job, theirs, ours, f"{speed:.1f}×", f"{memory:.2f}×")


def against_gprof(build: Path, rounds: int) -> None:
    arcprof = build / "arcprof"
    heading("Job", "GNU gprof", "arcprof", "Speed", "Memory")
    for names, option in ("C", ""), ("C++", " --cxx"):
        theirs, ours, report = measure(
            [
                ["gprof", "-b", "prog"],
                [arcprof, "gprof", "-b", "prog"],
                [arcprof, "report", "prog", "gmon.out"],
            ],
            workload(build, "--functions 100000" + option),
            rounds,
        )
        compare(f"`gprof -b`, 100,000 functions, {names} names", ours, theirs)
        compare("`report` on the same", report, theirs)

    runs = [f"gmon.out.{number}" for number in range(1, 101)]
    for job, options, arguments in (
        ("`gprof -b`, one cycle of 10,000", "--shape cycle", ["-b", "prog"]),
        ("`gprof -s`, 100 profiles of 10,000", "--runs 100", ["-s", "prog", *runs]),
    ):
        folder = workload(build, "--functions 10000 " + options)
        theirs, ours = measure(
            [["gprof", *arguments], [arcprof, "gprof", *arguments]], folder, rounds
        )
        compare(job, ours, theirs)


def growth(build: Path, rounds: int) -> None:
    """Sizes at which GNU gprof crashes or takes minutes, against a quarter of each."""
    heading("`arcprof gprof -b`", "A quarter of it", "All of it", "Growth (4× is linear)")
    for shape, size in ("chain", 300_000), ("random", 400_000):
        small, large = (
            measure(
                [[build / "arcprof", "gprof", "-b", "prog"]],
                workload(build, f"--functions {functions} --shape {shape}"),
                rounds,
            )[0]
            for functions in (size // 4, size)
        )
        row(f"{shape}, {size:,} functions", small, large, f"{large.seconds / small.seconds:.1f}×")
