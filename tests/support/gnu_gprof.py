"""Compares `arcprof gprof` with GNU gprof, on made-up inputs or on the programs in tests/programs."""

import difflib

from support.run import PROGRAMS, arcprof, run

SUFFIXES = (".c", ".cc", ".f90")


def record(name, folder, compiler, *flags, runner=()):
    """Build a test program as folder/prog, and run it to get folder/gmon.out."""
    sources = sorted(path for path in (PROGRAMS / name).rglob("*") if path.suffix in SUFFIXES)
    # Under DWARF 5, GNU gprof 2.40 names the wrong file for a function in a header.
    run(compiler, "-pg", "-gdwarf-4", *flags, *sources, "-o", "prog", cwd=folder)
    run(*runner, "./prog", cwd=folder)


def assert_same_output(theirs, ours, arguments):
    lines = (result.stdout.splitlines(keepends=True) for result in (theirs, ours))
    if (theirs.returncode, theirs.stdout) != (ours.returncode, ours.stdout):
        difference = "".join(list(difflib.unified_diff(*lines, "gprof", "arcprof", n=1))[:40])
        raise AssertionError(
            f"{arguments}: statuses {theirs.returncode} and {ours.returncode}\n"
            f"{theirs.stderr[:200]}{ours.stderr[:400]}{difference}"
        )


def compare(folder, *arguments, gprof="gprof", ours_only=(), status=0):
    """Check that both print the same bytes and end alike. Returns arcprof's result."""
    theirs = run(gprof, *arguments, cwd=folder, status=status)
    ours = arcprof("gprof", *ours_only, *arguments, cwd=folder, status=None)
    assert_same_output(theirs, ours, arguments)
    return ours
