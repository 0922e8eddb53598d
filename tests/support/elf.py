"""Writes a minimal ELF executable of any ABI, so that `make test` needs no cross compiler."""

from typing import NamedTuple

from support.gmon import LE64

MACHINES = {"x86-64": 62, "i386": 3, "arm": 40, "ppc": 20, "s390": 22, "aarch64": 183}
NOTYPE, OBJECT, FUNC, FILE, IFUNC = 0, 1, 2, 4, 10
LOCAL, GLOBAL, WEAK = 0, 1, 2


class Symbol(NamedTuple):
    name: str
    address: int = 0
    size: int = 0
    binding: int = GLOBAL
    type: int = FUNC
    section: int = 1  # 1 is .text; 0 is undefined.


def source_file(name):
    return Symbol(name, binding=LOCAL, type=FILE, section=0xFFF1)


def symbol_entry(abi, name, symbol):
    info = symbol.binding << 4 | symbol.type
    if abi.word == 8:
        return abi.pack("IBBHQQ", name, info, 0, symbol.section, symbol.address, symbol.size)
    return abi.pack("IIIBBH", name, symbol.address, symbol.size, info, 0, symbol.section)


def executable(symbols, low, high, abi=LE64, machine="x86-64", code=b"", pie=False, os_abi=0):
    """One .text section over [low, high), which starts with `code`."""
    symbols = sorted(symbols, key=lambda symbol: symbol.binding != LOCAL)
    names, table = bytearray(1), [symbol_entry(abi, 0, Symbol("", 0, 0, LOCAL, NOTYPE, 0))]
    for symbol in symbols:
        table.append(symbol_entry(abi, len(names), symbol))
        names += symbol.name.encode("utf-8", "surrogateescape") + b"\0"
    locals_end = 1 + sum(symbol.binding == LOCAL for symbol in symbols)

    # Name, type, flags, address, contents, link, info, entry size.
    sections = [
        (1, 1, 6, low, code.ljust(high - low, b"\0"), 0, 0, 0),
        (7, 2, 0, 0, b"".join(table), 3, locals_end, len(table[0])),
        (15, 3, 0, 0, bytes(names), 0, 0, 0),
        (23, 3, 0, 0, b"\0.text\0.symtab\0.strtab\0.shstrtab\0", 0, 0, 0),
    ]
    start, body = 64, b""
    headers = [abi.pack("IIWWWWIIWW", *[0] * 10)]
    for name, kind, flags, address, contents, link, info, entry in sections:
        place = (start + len(body), len(contents))
        headers.append(
            abi.pack("IIWWWWIIWW", name, kind, flags, address, *place, link, info, 1, entry)
        )
        body += contents + bytes(-len(contents) % 8)

    ident = b"\x7fELF" + bytes([abi.word // 4, 1 + (abi.order == ">"), 1, os_abi]) + bytes(8)
    kind = (3 if pie else 2, MACHINES[machine], 1, low, 0, start + len(body), 0)
    sizes = (40 + 3 * abi.word, 0, 0, len(headers[0]), len(headers), len(sections))
    head = ident + abi.pack("HHIWWWIHHHHHH", *kind, *sizes)
    return head.ljust(start, b"\0") + body + b"".join(headers)
