"""Writes gmon.out files of any ABI. Shares nothing with the readers under test."""

import struct
from typing import NamedTuple


class Abi(NamedTuple):
    word: int
    order: str

    def pack(self, layout, *values):
        """Like struct.pack, with W for a word."""
        return struct.pack(self.order + layout.replace("W", "IQ"[self.word == 8]), *values)

    def __str__(self):
        return f"{8 * self.word}{'be' if self.order == '>' else 'le'}"


LE64, BE64, LE32, BE32 = ABIS = [Abi(8, "<"), Abi(8, ">"), Abi(4, "<"), Abi(4, ">")]


def counters(abi, count, bins, kind="H"):
    """`bins` maps a bin's number to its samples."""
    return abi.pack(f"{count}{kind}", *(bins.get(i, 0) for i in range(count)))


def header(abi=LE64, version=1, spare=bytes(12)):
    return b"gmon" + abi.pack("I", version) + spare


def histogram(low, high, bins, count=None, rate=100, unit=b"seconds", letter=b"s", abi=LE64):
    count = (high - low) // 4 if count is None else count
    fields = abi.pack("BWWII15sc", 0, low, high, count, rate, unit, letter)
    return fields + counters(abi, count, bins)


def arc(source, target, count, abi=LE64):
    return abi.pack("BWWI", 1, source, target, count)


def blocks(counts, abi=LE64, number="I"):
    pairs = b"".join(abi.pack("WW", *pair) for pair in counts.items())
    return abi.pack("B" + number, 2, len(counts)) + pairs


def version_0_blocks(counts, abi=LE64):
    place = b"main\0main.c\0" + abi.pack("i", 12)
    entries = b"".join(abi.pack("WW", count, address) + place for address, count in counts.items())
    return abi.pack("BI", 2, len(counts)) + b"main.c\0" + entries


def tagged(low, high, bins, arcs=(), abi=LE64, **shape):
    records = b"".join(arc(*each, abi=abi) for each in arcs)
    return header(abi) + histogram(low, high, bins, abi=abi, **shape) + records


def bsd(low, high, bins, arcs=(), abi=LE64, rate=100, style="4.4", count=None, counter=(0, "H")):
    """`style` is "4.4", "old", or "padded" for the old 64-bit header as a compiler lays it out."""
    body = counters(abi, (high - low) // 4 if count is None else count, bins, counter[1])
    tails = {"4.4": abi.pack("IIi8x", 0x51879, rate, counter[0]), "old": b"", "padded": bytes(4)}
    size = 2 * abi.word + 4 + len(tails[style]) + len(body)
    records = b"".join(abi.pack("WWW", *each) for each in arcs)
    return abi.pack("WWI", low, high, size) + tails[style] + body + records
