"""A program for other profilers to sample, and writers of gperftools and LD_PROFILE files."""

from pathlib import Path
from typing import NamedTuple

from support.gmon import LE64, counters, header
from support.run import PROGRAMS, run

SOURCES = PROGRAMS / "foreign"
LIBRARY = "libwork.so.1"


def build_library(folder, *flags, source=SOURCES / "library.c"):
    linking = ["-fPIC", "-shared", f"-Wl,-soname,{LIBRARY}", "-o", folder / LIBRARY]
    run("gcc", "-g", "-O0", f"-I{SOURCES}", *linking, *flags, source)
    return folder / LIBRARY


def build_work(folder, *flags):
    sources = [SOURCES / "work.c", build_library(folder), f"-Wl,-rpath,{folder}"]
    run("gcc", "-g", "-O0", "-pthread", "-Wl,--build-id", *flags, *sources, "-o", folder / "work")
    return folder / "work"


class Image(NamedTuple):
    """A position-independent file, whose code's offsets are its addresses."""

    path: Path
    build_id: str
    spans: dict

    @classmethod
    def of(cls, path):
        rows = [line.split() for line in run("nm", "-S", path).stdout.splitlines()]
        spans = {r[3]: (int(r[0], 16), int(r[1], 16)) for r in rows if len(r) == 4 and r[2] in "tT"}
        notes = run("readelf", "-n", path).stdout
        return cls(path, notes.split("Build ID:")[1].split()[0], spans)

    def start(self, function):
        return self.spans[function][0]

    def end(self, function):
        return sum(self.spans[function])


def gperftools(stacks, maps, abi=LE64, period=10_000):
    """`stacks` is of (count, addresses from the leaf), and `maps` of (start, end, offset, path)."""
    words = [0, 3, 0, period, 0]
    for count, addresses in stacks:
        words += [count, len(addresses), *addresses]
    words += [0, 1, 0]
    lines = (
        f"{a:08x}-{b:08x} r-xp {offset:08x} 00:00 7    {path}\n" for a, b, offset, path in maps
    )
    return abi.pack("W" * len(words), *words) + "".join(lines).encode()


def ld_profile(low, high, samples, arcs, abi=LE64, used=None, rate=100):
    """`samples` is by address, and `arcs` of (from or 0, to, count), in link addresses."""
    bins = {(address - low) // 4: count for address, count in samples.items()}
    count = (high - low) // 4
    shape = abi.pack("IWWII15sc", 0, low, high, count, rate, b"seconds", b"s")
    table = abi.pack("II", 1, len(arcs) if used is None else used)
    table += b"".join(abi.pack("WWI", a and a - low, b - low, calls) for a, b, calls in arcs)
    return header(abi, 0x1FFFF) + shape + counters(abi, count, bins) + table
