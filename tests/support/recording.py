"""Builds and records the programs in tests/programs/record, and says what their profiles hold."""

import functools
import tempfile
from pathlib import Path

from support.run import ARCPROF, PROGRAMS, arcprof, report, run

SOURCES = PROGRAMS / "record"
LIBRARIES = ARCPROF.parent
ARCHIVE = ("-static", "-Wl,-u,arcprof_set_recording", LIBRARIES / "libarcprof-rt.a")
BUILT = tempfile.TemporaryDirectory(prefix="arcprof-test-")

# For each scenario of stacks.c: functions that must be on the stack for nearly all the time.
STACKS = {
    "deep": ["hot", "descend", "deep", "main"],
    "through_libc": ["hot", "compare", "through_libc", "main"],
    "in_vdso": ["in_vdso", "main"],
    "in_handler": ["hot", "handler", "[signal]", "in_handler", "main"],
    "on_signal_stack": ["hot", "handler", "[signal]", "on_signal_stack", "main"],
    "realigned": ["hot", "realigned", "main"],
    "after_longjmp": ["after_longjmp", "main"],
    "coroutine": ["hot", "coroutine_body"],
    "through_generated": ["hot", "through_generated", "main"],
    "in_generated": ["in_generated", "main"],
    "small_thread": ["hot", "thread_body"],
}


@functools.lru_cache(maxsize=None)
def build(source, *flags, compiler="gcc"):
    program = Path(tempfile.mkdtemp(dir=BUILT.name)) / Path(source).stem
    run(compiler, "-O2", "-g", "-D_GNU_SOURCE", "-pthread", SOURCES / source, *flags, "-o", program)
    return program


def build_plugins(folder, compiler="gcc"):
    for name in "first", "other":
        library = build("plugin.c", "-pg", "-shared", "-fPIC", f"-DNAME={name}", compiler=compiler)
        (folder / f"{name}.so").write_bytes(library.read_bytes())


def record(folder, *command, options=(), **how):
    """The report on a command, with the run of `arcprof record` as its `result`."""
    result = arcprof("record", "-q", *options, "--", *command, cwd=folder, **how)
    profile = report("--no-inline", "--by", "thread", cwd=folder)
    profile.result = result
    return profile


def total(profile, name):
    return sum(f["total_seconds"] for f in profile["functions"] if f["name"] == name)


def calls(profile, name):
    return sum(f["calls"] or 0 for f in profile["functions"] if f["name"] == name)


def burnt(profile, name, seconds):
    """Whether a function has the CPU time that it was made to use, give or take a few ticks."""
    return 0.85 * seconds - 0.025 < total(profile, name) < 1.15 * seconds + 0.025


def check_stack(profile, scenario):
    for name in STACKS[scenario]:
        assert total(profile, name) > 0.07, (name, profile.column("total_seconds"))
        assert total(profile, name) <= profile["total_seconds"]
    assert total(profile, "[truncated]") < 0.015
    assert not [f for f in profile["functions"] if "arcprof-rt" in (f["module"] or "")]


def check_waits(profile):
    """Each wait of waits.c ran its 40 ms, and has the time that the program measured."""
    measured = dict(line.split() for line in profile.result.stdout.splitlines())
    assert len(measured) == 19
    for name, milliseconds in measured.items():
        seconds = float(milliseconds) / 1000
        assert seconds > 0.039 or name == "signalfd", name
        assert abs(total(profile, f"wait_in_{name}") - seconds) < 0.02 + seconds / 2, name
