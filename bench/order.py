"""What `arcprof order` gains on real programs, beside other orders, and what it costs."""

import json
import os
import re
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

from analyser import workload
from subjects import HERE, SUBJECTS, Subject
from timing import Command, heading, measure, row

PAGE = 4096
# Where code starts within a page moves the misses by a quarter or more, through conflicts with the
# C library's code. So each order is linked at several offsets, and the figures are means.
OFFSETS = range(0, PAGE, PAGE // 8)
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--demangle=no"]
CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]


class Bench(NamedTuple):
    """Every order is linked by lld from the same objects, into a file of the same name."""

    arcprof: Path
    subject: Subject
    folder: Path

    def run(self, command: Command, **variables: str) -> "subprocess.CompletedProcess[str]":
        environment = {"PATH": os.environ["PATH"], "LC_ALL": "C", **variables}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(f"bench: {command} failed:\n{done.stderr}")
        return done

    def link(self, variant: str, *flags: str) -> str:
        objects = sorted((self.folder / variant).glob("*.o"))
        libraries = [w if w.startswith("-") else f"{variant}/{w}" for w in self.subject.libraries]
        self.run(["gcc", "-fuse-ld=lld", *flags, "-o", f"{variant}/prog", *objects, *libraries])
        return f"{variant}/prog"

    def padding(self, size: int) -> str:
        """Constants that push the code along, since lld puts them before it."""
        (self.folder / "padding.c").write_text(f"const char padding[{size + 1}] = {{ 1 }};")
        return "padding.c"

    def pages(self, arguments: list[str]) -> int:
        done = self.run(["release/prog", *arguments], LD_PRELOAD="./pages.so")
        return int(done.stderr.rpartition("pages touched:")[2])

    def misses(self, arguments: list[str]) -> int:
        output = "--cachegrind-out-file=cachegrind.out"
        done = self.run([*CACHEGRIND, *CACHES, output, "release/prog", *arguments])
        return int(re.findall(r"I1 +misses: +([\d,]+)", done.stderr)[0].replace(",", ""))

    def sizes(self) -> list[tuple[str, int]]:
        """Of each function, by one of its names."""
        listing = self.run(["nm", "-S", "release/prog"]).stdout.splitlines()
        rows = [words for words in map(str.split, listing) if len(words) == 4]
        return [(name, int(size, 16)) for _, size, kind, name in rows if kind in "tT"]

    def least_pages(self) -> float:
        """Cachegrind says which functions ran, so that this owes nothing to arcprof."""
        self.misses(self.subject.training)
        text = (self.folder / "cachegrind.out").read_text()
        ran = set(re.findall(r"^fn=(.*)$", text, re.MULTILINE))
        return sum(size for name, size in self.sizes() if name in ran) / PAGE

    def call_graph(self) -> str:
        command: Command = [self.arcprof, "report", "--format=json", "--no-fold", "--no-inline"]
        report = json.loads(self.run([*command, "profiled/prog", "gmon.out"]).stdout)
        return "".join(f"{a['caller']} {a['callee']} {a['calls']}\n" for a in report["arcs"])

    def orders(self) -> dict[str, list[str]]:
        """Train, and return the linker's flags for each order."""
        profiled = self.link("profiled", "-pg")
        self.run([profiled, *self.subject.training])
        (self.folder / "gprof.txt").write_text(self.run(["gprof", "-r", profiled]).stdout)
        (self.folder / "calls.txt").write_text(self.call_graph())
        self.run([self.arcprof, "record", "--", profiled, *self.subject.training])
        for goal in "speed", "startup":
            options = ["--linker=lld", f"--for={goal}", f"--target={self.link('release')}"]
            self.run([self.arcprof, "order", *options, "-o", f"{goal}.txt", "arcprof.pb.gz"])
        return {
            "default": [],
            "`gprof -r`": ["-Wl,--symbol-ordering-file=gprof.txt"],
            "lld's call-graph sort": ["-Wl,--call-graph-ordering-file=calls.txt"],
            "`order --for speed`": ["-Wl,--symbol-ordering-file=speed.txt"],
            "`order --for startup`": ["-Wl,--symbol-ordering-file=startup.txt"],
        }


def gain_on(bench: Bench) -> None:
    subject = bench.subject
    bench.run(
        ["gcc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "pages.so", HERE / "pages.c"]
    )
    orders = bench.orders()
    least = bench.least_pages()
    expected = bench.run(["release/prog", *subject.other]).stdout
    heading(
        f"{subject.name}, {len(bench.sizes()):,} functions",
        "Pages, training",
        f"Over the least ({least:.1f})",
        "Pages, other workload",
        "I1 misses, other workload",
    )
    for name, flags in orders.items():
        figures = []
        for offset in OFFSETS:
            bench.link("release", "-Wl,--no-warn-symbol-ordering", bench.padding(offset), *flags)
            if bench.run(["release/prog", *subject.other]).stdout != expected:
                raise SystemExit(f"bench: {subject.name} behaves differently in the order {name}")
            pages = bench.pages(subject.training), bench.pages(subject.other)
            figures.append((*pages, bench.misses(subject.other)))
        trained, other, misses = map(statistics.fmean, zip(*figures))
        row(name, f"{trained:.1f}", f"{trained / least - 1:+.1%}", f"{other:.1f}", f"{misses:,.0f}")


def gain(build: Path, _rounds: int) -> None:
    """These are counts and not times, so one round will do."""
    for subject in SUBJECTS:
        gain_on(Bench(build / "arcprof", subject, subject.folder(build)))


def against_report(build: Path, rounds: int) -> None:
    arcprof = build / "arcprof"
    jobs = [["--linker", linker] for linker in ("lld", "gold", "ld")]
    jobs.append(["--linker", "lld", "--for", "startup"])
    commands: list[Command] = [[arcprof, "report", "prog", "gmon.out"]]
    commands += [[arcprof, "order", *job, "prog", "gmon.out"] for job in jobs]
    report, *costs = measure(commands, workload(build, "--functions 100000"), rounds)
    heading("100,000 functions", "`report`", "`order`", "Cost")
    for job, cost in zip(jobs, costs):
        row(f"`{' '.join(job)}`", report, cost, f"{cost.seconds / report.seconds:.1f}×")
