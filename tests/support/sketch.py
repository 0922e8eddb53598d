"""A made-up program and its profile, described by function names."""

from support import elf, gmon

LOW, SIZE = 0x10000, 64
MACHINE_FOR = {gmon.LE64: "x86-64", gmon.BE64: "s390", gmon.LE32: "i386", gmon.BE32: "ppc"}


class Sketch:
    """Functions of 64 bytes each, end to end."""

    def __init__(self, ticks=None, calls=None, idle=()):
        """`ticks` maps a name to its samples, and `calls` a (caller, callee) pair to its count."""
        self.ticks, self.calls = ticks or {}, calls or {}
        names = [*self.ticks, *(name for pair in self.calls for name in pair), *idle]
        self.address = {name: LOW + SIZE * i for i, name in enumerate(dict.fromkeys(names))}
        self.low, self.high = LOW, LOW + SIZE * max(len(self.address), 1)

    def bins(self):
        return {(self.address[name] - LOW) // 4 + 4: n for name, n in self.ticks.items()}

    def arcs(self):
        at = self.address
        return [(at[a] + 32, at[b] + 8, count) for (a, b), count in self.calls.items()]

    def symbols(self):
        functions = [elf.Symbol(name, at, SIZE) for name, at in self.address.items()]
        return functions + [elf.Symbol("etext", self.high, type=elf.NOTYPE)]

    def program(self, abi=gmon.LE64, extra=(), **options):
        symbols = self.symbols() + list(extra)
        return elf.executable(symbols, self.low, self.high, abi, MACHINE_FOR[abi], **options)

    def listing(self):
        return "".join(f"{s.address:016x} T {s.name}\n" for s in self.symbols())

    def profile(self, abi=gmon.LE64, writer=gmon.tagged, **options):
        return writer(self.low, self.high, self.bins(), self.arcs(), abi=abi, **options)

    def write(self, folder, abi=gmon.LE64, **options):
        """Write prog and gmon.out, and return their paths."""
        return save(folder, prog=self.program(abi), gmon_out=self.profile(abi, **options))


def save(folder, **files):
    """Write each file, with _ in its name as a dot, and return the paths."""
    paths = [folder / name.replace("_", ".") for name in files]
    for path, contents in zip(paths, files.values()):
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return paths
