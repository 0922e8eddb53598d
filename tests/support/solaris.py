"""Writes Solaris profiles, and links programs for them. Shares nothing with the readers."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from support import gmon
from support.run import PROGRAMS, arcprof, run

OUTSIDE = -1
LONG_AGO = 1_000_000_000


def old_style(abi, low, high, bins, arcs, width=4, by_gcc=True):
    """`bins` maps an address to its samples. GCC's runtime stores the size in 32 bits."""
    count = (high - low) // width
    size = 3 * abi.word + 2 * count
    head = abi.pack("WWI4x" if by_gcc and abi.word == 8 else "WWW", low, high, size)
    body = gmon.counters(abi, count, {(at - low) // width: n for at, n in bins.items()})
    return head + body + b"".join(abi.pack("WWW", *arc) for arc in arcs)


def linker(abi, size, bins, arcs, spare=3):
    """The run-time linker's profile. Addresses count from the library's start."""
    table = b"".join(
        abi.pack("WWII", source % 256**abi.word, to, calls, 0)
        for source, to, calls in [(0, 0, 0), *arcs, *[(0, 0, 0)] * spare]
    )
    count = (size // 2 + abi.word - 1) // abi.word * abi.word // 2
    body = gmon.counters(abi, count, {at // 4: n for at, n in bins.items()})
    head = 52 if abi == gmon.LE32 else 56
    sizes = (size, len(body), head + len(body) + len(table), len(arcs) + 1, len(arcs) + 1 + spare)
    header = abi.pack("II24xWIIII", 0xFFFFFFFF, abi.word // 4, *sizes)
    return header.ljust(head, b"\0") + body + table


def versioned(abi, *objects, major=1):
    return abi.pack("IHHQ", 0x50524F46, major, 0, 16) + b"".join(objects)


def an_object(abi, kind, body, version=1):
    body += bytes(-len(body) % 8)
    return abi.pack("IIQ", kind, version, 16 + len(body)) + body


def modules(abi, *entries):
    """Each entry is (path, load address, end), and is followed by its path."""
    body, at = abi.pack("Q", 24), 24
    for i, (path, start, end) in enumerate(entries):
        text = os.fsencode(path) + b"\0"
        text += bytes(-len(text) % 8)
        following = at + 32 + len(text)
        body += abi.pack("QQQQ", following * (i + 1 < len(entries)), at + 32, start, end) + text
        at = following
    return an_object(abi, 3, body)


def samples(abi, hits):
    counters = [at for at, count in hits.items() for _ in range(count)]
    return an_object(abi, 1, abi.pack(f"QQ{len(counters)}Q", 32, len(counters), *counters))


def graph(abi, arcs):
    """Only the head of each callee's chain gets a true callee and link; the rest hold rubbish."""
    chains = {}
    for source, to, count in arcs:
        chains.setdefault(to, []).append((source, count))
    body, at = abi.pack("Q", 24), 24
    for i, (to, callers) in enumerate(chains.items()):
        next_to = (at + 48 * len(callers)) * (i + 1 < len(chains))
        for j, (source, count) in enumerate(callers):
            at += 48
            links = (0xBAD if j else next_to, at * (j + 1 < len(callers)))
            body += abi.pack("6Q", *links, source, 0xBAD if j else to, count, 0xBAD)
    return an_object(abi, 2, body)


class Image(NamedTuple):
    """An ELF file, loaded at `start`."""

    path: Path
    listed: str
    symbols: dict
    origin: int
    size: int
    start: int

    def __getitem__(self, name):
        """An aligned address inside a function."""
        return (self.symbols[name] + 7) // 4 * 4 - self.origin + self.start

    def at(self, start):
        return self._replace(start=start)

    def entry(self):
        return self.listed, self.start, self.start + self.size


def image(path, listed):
    os.utime(path, (LONG_AGO, LONG_AGO))
    text = run("readelf", "-lsW", path).stdout
    loads = re.findall(r"LOAD +\S+ (\S+) \S+ \S+ (\S+)", text)
    origin, end = int(loads[0][0], 16), int(loads[-1][0], 16) + int(loads[-1][1], 16)
    found = re.findall(r": (\w+) +\d+ FUNC .* (\S+)$", text, re.M)
    return Image(path, listed, {n: int(a, 16) for a, n in found}, origin, end - origin, origin)


class Site(NamedTuple):
    """A machine's files under `root`. Blue was linked for an address other than 0."""

    abi: gmon.Abi
    root: Path
    prog: Image
    red: Image
    blue: Image

    def profile(self, loaded, hits, arcs):
        abi = self.abi
        listed = modules(abi, *(each.entry() for each in loaded))
        return versioned(abi, listed, samples(abi, hits), graph(abi, arcs))

    def gprof(self, *arguments, **options):
        words = ["gprof", "--dialect=solaris", "-b", "--sysroot", self.root]
        return arcprof(*words, *arguments, **options)


def build(root, abi, compiler, link, base_option="-Ttext-segment"):
    def make(listed, source, flags, link_flags):
        path = root / listed[1:]
        path.parent.mkdir(parents=True, exist_ok=True)
        run(*compiler, "-O0", "-c", *flags, PROGRAMS / "solaris" / source, "-o", root / "part.o")
        run(*link, *link_flags, root / "part.o", "-o", path)
        contents = bytearray(path.read_bytes())
        contents[7] = 6  # ELFOSABI_SOLARIS
        path.write_bytes(contents)
        return image(path, listed)

    def library(name, *flags):
        listed = f"/usr/lib/lib{name}.so.1"
        return make(listed, "library.c", ["-fPIC", f"-DENTRY={name}"], ["-shared", *flags])

    prog = make("/opt/prog", "main.c", ["-fno-pic"], ["-e", "main"])
    return Site(abi, root, prog, library("red"), library("blue", f"{base_option}=0x300000"))


def parts(text):
    """The call graph, the flat profile, the index and the modules."""
    graph_part, flat_part, index_part, module_part = text.split("\f\n")
    return graph_part, flat_part, index_part, module_part


def rows(text):
    """(name, self seconds, calls) for each flat row."""
    pattern = r"^ *[\d.]+ +[\d.]+ +([\d.]+) (?: *(\d+) +[\d.]+ +[\d.]+| {26}) +(.+?)(?:\t.*)? \S+$"
    found = re.findall(pattern, parts(text)[1], re.M)
    return [(name, float(time), int(calls or 0)) for time, calls, name in found]
