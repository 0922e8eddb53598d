"""arcprof's analyser beside GNU gprof, on generated programs."""

import random
import struct
import subprocess
from pathlib import Path

from timing import Command, Cost, heading, measure, row

MAKE_WORKLOAD = Path(__file__).resolve().parent.parent / "scripts" / "make-workload"
LARGE_PROGRAM = Path("/usr/bin/python3-dbg")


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


def made_up_profile(program: Path) -> bytes:
    """Samples and calls all over a 64-bit little-endian program that was not built with -pg."""
    listing = subprocess.check_output(["nm", "-S", "--defined-only", program], text=True)
    rows = [line.split() for line in listing.splitlines()]
    spans = sorted((int(r[0], 16), int(r[1], 16)) for r in rows if len(r) == 4 and r[2] in "tT")
    low, high = spans[0][0] // 4 * 4, (sum(spans[-1]) + 3) // 4 * 4
    rng = random.Random(1)
    bins = [0] * ((high - low) // 4)
    arcs = []
    for start, size in rng.choices(spans, k=4 * len(spans)):
        inside = start + rng.randrange(max(size, 1))
        bins[(inside - low) // 4] += 1
        arcs.append(struct.pack("<BQQI", 1, inside, rng.choice(spans)[0], rng.randint(1, 1000)))
    header = struct.pack(
        "<4sI12xBQQII15sc", b"gmon", 1, 0, low, high, len(bins), 100, b"seconds", b"s"
    )
    return header + struct.pack(f"<{len(bins)}H", *bins) + b"".join(arcs)


def lines(build: Path, rounds: int) -> None:
    """-l and -A. At 100,000 functions GNU gprof takes minutes, so the peer is our own -b."""
    ours: Command = [build / "arcprof", "gprof"]
    jobs = (["-b", "-l"], ["-A", "-l"])
    heading("Job", "GNU gprof", "arcprof", "Speed", "Memory")
    for job in jobs:
        commands: list[Command] = [["gprof", *job, "prog"], [*ours, *job, "prog"]]
        slow, fast = measure(commands, workload(build, "--functions 10000"), rounds)
        compare(f"`gprof {' '.join(job)}`, 10,000 functions", fast, slow)

    folder = build / "workloads" / LARGE_PROGRAM.name
    folder.mkdir(exist_ok=True)
    (folder / "gmon.out").write_bytes(made_up_profile(LARGE_PROGRAM))
    commands = [["gprof", "-b", "-l", LARGE_PROGRAM], [*ours, "-b", "-l", LARGE_PROGRAM]]
    slow, fast = measure(commands, folder, rounds)
    compare(f"`gprof -b -l`, {LARGE_PROGRAM.name}", fast, slow)

    heading("100,000 functions", "`arcprof gprof -b`", "By line", "Cost")
    by_function, *by_line = measure(
        [[*ours, *job, "prog"] for job in (["-b"], *jobs)],
        workload(build, "--functions 100000"),
        rounds,
    )
    for job, cost in zip(jobs, by_line):
        row(f"`{' '.join(job)}`", by_function, cost, f"{cost.seconds / by_function.seconds:.1f}×")
