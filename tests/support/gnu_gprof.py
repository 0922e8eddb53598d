"""Compares `arcprof gprof` with GNU gprof, on made-up inputs or those in tests/programs."""

import difflib
import subprocess
from pathlib import Path

from support.run import ARCPROF, ENVIRONMENT, PROGRAMS, run

SUFFIXES = (".c", ".cc", ".f90")


def build(name, folder, compiler, *flags):
    """Build a test program as folder/prog."""
    sources = sorted(path for path in (PROGRAMS / name).rglob("*") if path.suffix in SUFFIXES)
    # Under DWARF 5, GNU gprof 2.40 names the wrong file for a function in a header.
    run(compiler, "-pg", "-gdwarf-4", *flags, *sources, "-o", "prog", cwd=folder)


def record(name, folder, compiler, *flags, runner=()):
    """Build it, and run it to get folder/gmon.out."""
    build(name, folder, compiler, *flags)
    run(*runner, "./prog", cwd=folder)


def run_exactly(command, folder, env):
    """Unlike `run`, this leaves carriage returns as they are."""
    environment = {**ENVIRONMENT, "GPROF_PATH": "", **(env or {})}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=120)
    result.stdout = result.stdout.decode("utf-8", "surrogateescape")
    result.stderr = result.stderr.decode("utf-8", "surrogateescape")
    return result


def assert_same_output(theirs, ours, arguments):
    lines = (result.stdout.splitlines(keepends=True) for result in (theirs, ours))
    if (theirs.returncode, theirs.stdout) != (ours.returncode, ours.stdout):
        difference = "".join(list(difflib.unified_diff(*lines, "gprof", "arcprof", n=1))[:40])
        raise AssertionError(
            f"{arguments}: statuses {theirs.returncode} and {ours.returncode}\n"
            f"{theirs.stderr[:200]}{ours.stderr[:400]}{difference}"
        )


def take_annotations(folder):
    """What -y wrote, which is then removed."""
    written = {path.name: path.read_bytes() for path in Path(folder).glob("*-ann")}
    for name in written:
        Path(folder, name).unlink()
    return written


def compare(folder, *arguments, gprof="gprof", ours_only=(), status=0, env=None):
    """Check that both write the same bytes and end alike. Returns arcprof's result."""
    theirs = run_exactly([gprof, *arguments], folder, env)
    assert status in (None, theirs.returncode), theirs.stderr
    their_files = take_annotations(folder)
    ours = run_exactly([ARCPROF, "gprof", *ours_only, *arguments], folder, env)
    assert_same_output(theirs, ours, arguments)
    assert take_annotations(folder) == their_files, arguments
    return ours
