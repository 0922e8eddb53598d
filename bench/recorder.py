"""What `arcprof record` costs a program, beside glibc, perf, gperftools, uftrace and gprofng."""

import re
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple, Optional, Sequence

from timing import Command, heading, row

SOURCE = Path(__file__).resolve().parent / "recorded.c"
RESTRICTED = SOURCE.parents[1] / "tests" / "programs" / "record" / "restricted.c"
CALLS = 40_960_000
TRACED_CALLS = 1_024_000  # uftrace writes every call to disk.
STEPS = 2_500_000_000
LIBRARIES = 1000
HEAVY_SOURCE = """#include <regex>
bool matches(const std::string &text) { return std::regex_match(text, std::regex("a+b")); }
"""
MINUTES = 10


class Run(NamedTuple):
    inside: float  # CPU seconds of the work, by the program's own clock.
    whole: float  # Wall seconds of the command.


def run_once(command: Command, folder: Path, rest: float) -> Optional[Run]:
    """None if the tool is missing or cannot work here."""
    time.sleep(rest)
    start = time.perf_counter()
    try:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    whole = time.perf_counter() - start
    took = re.search(r"^took (\S+)", result.stdout, re.MULTILINE)
    return Run(float(took[1]), whole) if took and "preloaded" not in result.stderr else None


def medians(
    commands: Sequence[Command], folder: Path, rounds: int, rest: float = 0
) -> list[Optional[Run]]:
    """The commands take turns, so that a busy spell hits them all."""
    turns = [[run_once(command, folder, rest) for command in commands] for _ in range(rounds)]
    done = [[run for run in runs if run] for runs in zip(*turns)]
    return [
        Run(median(run.inside for run in runs), median(run.whole for run in runs)) if runs else None
        for runs in done
    ]


def per_call(arcprof: Path, folder: Path, rounds: int) -> None:
    record: Command = [arcprof, "record", "-q"]
    tools: list[tuple[str, Command, int]] = [
        ("glibc, `-pg`", ["./pg"], CALLS),
        ("arcprof, `-pg`", [*record, "./pg"], CALLS),
        ("arcprof, `-finstrument-functions`", [*record, "./instrumented"], CALLS),
        ("uftrace, `-pg`", ["uftrace", "record", "--no-libcall", "./pg"], TRACED_CALLS),
    ]
    jobs = {"8 arcs": ("calls", 1), "512 arcs": ("spread", 1), "8 arcs, 2 threads": ("calls", 2)}
    cells: list[list[str]] = []
    for work, threads in jobs.values():
        commands: list[Command] = [["./plain", work, str(CALLS), str(threads)]]
        commands += [[*words, work, str(calls), str(threads)] for _, words, calls in tools]
        plain, *runs = medians(commands, folder, rounds)
        assert plain
        added = [
            run and (run.inside / calls - plain.inside / CALLS) / threads * 1e9
            for run, (_, _, calls) in zip(runs, tools)
        ]
        glibc = added[0]
        assert glibc
        cells.append([f"{ns:.2f} ns, {ns / glibc:.2f}×" if ns else "did not run" for ns in added])
    heading("CPU time added per call", *jobs)
    for (name, _, _), results in zip(tools, zip(*cells)):
        row(name, *results)


def sampling(arcprof: Path, folder: Path, rounds: int) -> None:
    perf = "perf record -N -o perf.data -e cpu-clock"
    gperftools = ["CPUPROFILE=gperftools.out", "CPUPROFILE_FREQUENCY=250"]
    tools: dict[str, Command] = {
        "arcprof": [arcprof, "record", "-q"],
        "arcprof, `--clock wall`": [arcprof, "record", "-q", "--clock", "wall"],
        "arcprof, without perf events": ["./restricted", arcprof, "record", "-q"],
        "perf, `-g`": f"{perf} -g".split(),
        "perf, `--call-graph dwarf`, 250 Hz": f"{perf} -F 250 --call-graph dwarf".split(),
        "gperftools, 250 Hz": ["env", "LD_PRELOAD=libprofiler.so.0", *gperftools],
        "gprofng, 250 Hz": "gprofng collect app -p 4 -O experiment.er".split(),
    }
    prefixes: list[Command] = [[], *tools.values()]
    alone, *long = medians(
        [[*each, "./plain", "compute", str(STEPS), "1"] for each in prefixes], folder, rounds
    )
    # The first perf event after a second without any waits for the kernel, as a user's would.
    brief_alone, *brief = medians(
        [[*each, "./plain", "compute", str(STEPS // 50), "1"] for each in prefixes],
        folder,
        rounds,
        rest=1.2,
    )
    assert alone and brief_alone
    heading(
        "Sampling, 35 frames deep",
        f"Slows the work of {alone.whole:.1f} s by",
        "The whole command by",
        f"Adds to a run of {brief_alone.whole * 1000:.0f} ms",
    )
    for name, run, brief_run in zip(tools, long, brief):
        if not run or not brief_run:
            row(name, *["did not run"] * 3)
            continue
        slowdowns = run.inside / alone.inside - 1, run.whole / alone.whole - 1
        added = (brief_run.whole - brief_alone.whole) * 1000
        row(name, *(f"{each:.1%}" for each in slowdowns), f"{added:.0f} ms")


def compiling(arcprof: Path, folder: Path, rounds: int) -> None:
    """bash times the compiler alone, so that neither tool's start and end count."""
    (folder / "heavy.cc").write_text(HEAVY_SOURCE)
    script = 'TIMEFORMAT="took %R"; { time g++ -O2 -c heavy.cc; } 2>&1'
    tools: dict[str, Command] = {
        "arcprof, whole stacks": [arcprof, "record", "-q", "--rate", "4000"],
        "perf, `-g`": "perf record -N -o perf.data -e cpu-clock -F 4000 -g".split(),
    }
    prefixes: list[Command] = [[], *tools.values()]
    alone, *runs = medians([[*each, "bash", "-c", script] for each in prefixes], folder, 3 * rounds)
    assert alone
    heading(
        f"`g++` for {alone.inside:.1f} s, at 4,000 Hz",
        "The compiler takes",
        "The whole command takes",
    )
    for name, run in zip(tools, runs):
        ratios = (run.inside / alone.inside, run.whole / alone.whole) if run else ()
        row(name, *([f"{each:.3f}×" for each in ratios] or ["did not run"] * 2))


def starting(arcprof: Path, folder: Path, rounds: int) -> None:
    for number in range(2 * LIBRARIES):
        shutil.copy(folder / "library", folder / f"library{number}.so")
    jobs = {
        f"{LIBRARIES:,} libraries, 1 ms in each": ("libraries", LIBRARIES),
        f"{2 * LIBRARIES:,} libraries": ("libraries", 2 * LIBRARIES),
        "2,000 threads in turn, 1 ms in each": ("tasks", 2000),
    }
    prefixes: list[Command] = [
        [],
        [arcprof, "record", "-q"],
        ["./restricted", arcprof, "record", "-q"],
    ]
    heading(
        "Starting things",
        "The program's CPU time",
        "The whole command",
        "The same without perf events",
    )
    for name, (work, count) in jobs.items():
        alone, run, restricted = medians(
            [[*each, "./plain", work, str(count), "1"] for each in prefixes], folder, rounds
        )
        assert alone and run and restricted
        ratios = run.inside / alone.inside, run.whole / alone.whole, restricted.whole / alone.whole
        row(name, *(f"{each - 1:+.1%}" for each in ratios))


def fresh_folder(build: Path, name: str) -> Path:
    folder = build / "workloads" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def run(build: Path, rounds: int) -> None:
    folder = fresh_folder(build, "recorder")
    builds = {"plain": "-O2", "pg": "-pg", "instrumented": "-finstrument-functions"}
    for name, flag in builds.items():
        subprocess.run(["cc", "-O2", "-pthread", flag, SOURCE, "-o", folder / name], check=True)
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", SOURCE, "-o", folder / "library"], check=True)
    subprocess.run(["cc", "-O2", RESTRICTED, "-o", folder / "restricted"], check=True)
    for table in per_call, sampling, compiling, starting:
        table(build / "arcprof", folder, rounds)


def resident_kib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0])


def long_run(build: Path, _rounds: int) -> None:
    """Memory and file size, each minute, of a program that keeps starting and ending threads."""
    folder = fresh_folder(build, "recorder-long")
    source = SOURCE.with_name("churning.c")
    subprocess.run(["cc", "-O2", "-pthread", "-pg", source, "-o", folder / "churning"], check=True)
    command: Command = [build / "arcprof", "record", "-q", "--rate", "10000", "./churning"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as recorder:
        assert recorder.stdout
        program = int(recorder.stdout.readline())
        maps = Path(f"/proc/{program}/maps").read_text()
        raw = Path(re.findall(r"/.*\.raw$", maps, re.MULTILINE)[0])
        heading("Minute at 10,000 Hz", "The program's RSS", "`arcprof record`'s RSS", "Raw file")
        for minute in range(1, MINUTES + 1):
            time.sleep(60)
            sizes = resident_kib(program), resident_kib(recorder.pid), raw.stat().st_size // 1024
            row(minute, *(f"{size:,} KiB" for size in sizes))
        threads = int(recorder.communicate()[0])
    if recorder.returncode:
        raise SystemExit(f"bench: record ended with status {recorder.returncode} in {folder}")
    print(f"\nThe program ran {threads:,} threads.")
