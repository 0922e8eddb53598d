"""`arcprof report` beside `perf report`, on real recordings of 200,000 samples with call chains."""

import os
import random
import re
import subprocess
from pathlib import Path

from timing import heading, measure, row

SAMPLES = 200_000
FUNCTIONS = 2000
LAYERS = 10
RATE = 20_000


def source() -> str:
    """Layers of functions that each call one of three in the next, so that stacks are many."""
    rng = random.Random(1)
    width = FUNCTIONS // LAYERS
    lines = ["#include <time.h>", "static volatile unsigned sink;", "static unsigned state = 1;"]
    lines.append("#define NEXT ((state = state * 1664525 + 1013904223) >> 16)")
    for layer in reversed(range(LAYERS)):
        for number in range(width):
            body = f"for (int i = 0; i < {rng.randint(5, 200)}; i++) sink += i;"
            if layer + 1 < LAYERS:
                a, b, c = (f"f{layer + 1}_{rng.randrange(width)}()" for _ in range(3))
                body += f" switch (NEXT % 3) {{ case 0: {a}; break; case 1: {b}; break;"
                body += f" default: {c}; }}"
            lines.append(f"void f{layer}_{number}(void) {{ {body} }}")
    roots = ", ".join(f"f0_{number}" for number in range(width))
    lines.append(f"static void (*const roots[])(void) = {{ {roots} }};")
    lines.append(
        f"int main(void) {{ while (clock() < {SAMPLES // RATE}L * CLOCKS_PER_SEC)"
        f" for (int i = 0; i < 1000; i++) roots[NEXT % {width}](); }}"
    )
    return "\n".join(lines) + "\n"


def record(folder: Path, name: str, *options: str) -> bool:
    """Recordings are kept, because making them is slow. False if the kernel refuses."""
    if (folder / name).exists():
        return True
    words = ["perf", "record", "-q", "-N", "-g", "-e", "cpu-clock", "-c", str(10**9 // RATE)]
    if subprocess.run([*words, *options, "-o", "new", "./prog"], cwd=folder).returncode:
        return False
    os.replace(folder / "new", folder / name)
    return True


def against_perf_report(build: Path, rounds: int) -> None:
    folder = build / "workloads" / "perf"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "prog").exists():
        (folder / "prog.c").write_text(source())
        subprocess.run(["gcc", "-g", "-O0", "prog.c", "-o", "prog"], cwd=folder, check=True)
    if not (record(folder, "plain") and record(folder, "zstd", "-z")):
        print("\nperf cannot record here; see the sysctl kernel.perf_event_paranoid")
        return

    arcprof = build / "arcprof"
    heading("perf.data", "`perf report --stdio`", "`arcprof report --top 0`", "Speed", "Memory")
    for name, label, options in (
        ("plain", "", []),
        ("zstd", ", compressed", []),
        ("plain", "; perf with `--no-children -g none`", ["--no-children", "-g", "none"]),
    ):
        facts = subprocess.check_output([arcprof, "info", name], cwd=folder, text=True)
        (samples,) = re.findall(r"cpu: (\d+) samples", facts)
        theirs, ours = measure(
            [
                ["perf", "report", "--stdio", *options, "-i", name],
                [arcprof, "report", "--top", "0", name],
            ],
            folder,
            rounds,
        )
        speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
        job = f"{int(samples):,} samples with call chains{label}"
        row(job, theirs, ours, f"{speed:.1f}×", f"{memory:.2f}×")
