"""Profiles with samples at chosen addresses of a real program, and other tools' view of those."""

import random
import re
from collections import Counter
from pathlib import PurePosixPath
from typing import NamedTuple

from support import gmon
from support.run import PROGRAMS, run

SOURCES = PROGRAMS / "object"
RATE = 100


class Place(NamedTuple):
    function: str
    file: str
    line: int


def functions(program, nm="nm", *options):
    """The addresses of each function that has a size."""
    rows = [line.split() for line in run(nm, "-S", *options, program).stdout.splitlines()]
    sized = [row for row in rows if len(row) == 4 and row[2] in "TtWi"]
    return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, _, name in sized}


def scatter(extents, most=1500):
    """Unequal numbers of samples at up to `most` addresses in those ranges."""
    chance = random.Random(1)
    addresses = sorted({address for extent in extents for address in extent})
    chosen = chance.sample(addresses, min(most, len(addresses)))
    return {address: chance.randint(1, 9) for address in sorted(chosen)}


def write_profile(path, samples, abi=gmon.LE64):
    """Its bins are one byte wide, so each sample stands for exactly one address."""
    low, high = min(samples), max(samples) + 1
    bins = {address - low: count for address, count in samples.items()}
    path.write_bytes(gmon.tagged(low, high, bins, abi=abi, count=high - low, rate=RATE))
    return path


def chains(program, addresses, tool="addr2line"):
    """For each address, its frames from the innermost out. `tool` has addr2line's interface."""
    listing = "".join(f"{address:#x}\n" for address in addresses)
    text = run(tool, "-a", "-f", "-i", "-e", program, input=listing).stdout
    found = {}
    for address, block in zip(addresses, re.split(r"^0x\w+\n", text, flags=re.MULTILINE)[1:]):
        lines = block.splitlines()
        places = [re.match(r"(.*):(\d+|\?)", where).groups() for where in lines[1::2]]
        found[address] = [
            Place(name, PurePosixPath(file).name, int(line.replace("?", "0")))
            for name, (file, line) in zip(lines[::2], places)
        ]
    return found


def samples_by(key, samples, frames):
    """`key` turns an address's frames into the set of things that its samples count toward."""
    totals = Counter()
    for address, count in samples.items():
        totals.update(dict.fromkeys(key(frames[address]), count))
    return dict(totals)


def line_samples(found, *fields):
    """A report's samples for each known line, by base name, number and any other fields."""
    totals = Counter()
    for row in found["lines"]:
        if row["line"] and row["self_seconds"]:
            key = (PurePosixPath(row["file"]).name, row["line"], *(row[field] for field in fields))
            totals[key] += round(row["self_seconds"] * RATE)
    return dict(totals)


def innermost_line(frames):
    return [(frames[0].file, frames[0].line)] if frames[0].line else []


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]
