"""Writes raw call traces for the made-up programs of sketch.py."""

import struct

from support.gmon import LE32

OUTSIDE = 0x7F001234  # In the C library, say.


def words(addresses, abi=LE32):
    return struct.pack(f"{abi.order}{len(addresses)}{'IQ'[abi.word == 8]}", *addresses)


def entries_and_returns(sketch, script):
    """The addresses for a script such as "main f . g . .", where a dot is a return."""
    stack, addresses = [], []
    for step in script.split():
        if step == ".":
            stack.pop()
            addresses.append(sketch.address[stack[-1]] + 20 if stack else OUTSIDE)
        else:
            stack.append(step)
            addresses.append(sketch.address[step])
    return addresses
