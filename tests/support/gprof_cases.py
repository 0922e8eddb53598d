"""Seeded random programs, profiles and command lines for GNU gprof."""

from support import elf, gmon
from support.sketch import MACHINE_FOR

LOW = 0x10000
PROFILER_NAMES = "mcount _mcount __mcount __mcount_internal _gprof_mcount __mcleanup".split()
MANGLED_NAMES = [
    "_ZN2ns5parseEi",
    "_ZN2ns5parseEPKc",
    "_ZNSt6vectorIiSaIiEE9push_backERKi",
    "_ZNKSs4sizeEv",
    "_ZL4stepv",
    "_ZN1AC2Ev",
    "_Z3maxIdET_S0_S0_",
    "_Z3oldv@VERSION_1",
    "_Zbroken",
    "_GLOBAL__sub_I_main",
    "_GLOBAL__I_main",
    "_ZN4core3fmt5write17h0123456789abcdefE",
    "_RNvCs1234_7mycrate3foo",
    "_D3foo3barFiZv",
    "pkg__child__proc",
    "_ada_hello",
    "__ocean_MOD_step",
]
ODD_NAMES = ["main", "$x", "a$b", ".L1", ".dot", "__gnu_compiled_c", "gcc2_compiled.", "größe"]
SUFFIXES = (
    ".1 .1.2 .clone.1 .constprop.0 .constprop.1.constprop.2 .part.0 .isra.0 .cold .lto_priv.0 "
    ".constprop.0.isra.0 .constprop. .clone .1x ..1 .1. .o ."
).split()
STYLES = ["auto", "gnu-v3", "java", "gnat", "dlang", "rust", "none"]

# Each long option, with its shortest abbreviation before the bar.
LONG = {
    "a": "no-s|tatic",
    "A": "an|notated-source",
    "b": "b|rief",
    "c": "st|atic-call-graph",
    "C": "exe|c-counts",
    "I": "dir|ectory-path",
    "J": "no-a|nnotated-source",
    "l": "l|ine",
    "L": "pr|int-path",
    "m": "m|in-count",
    "s": "su|m",
    "t": "ta|ble-length",
    "x": "al|l-lines",
    "y": "se|parate-files",
    "Z": "no-e|xec-counts",
    "D": "ig|nore-non-functions",
    "i": "file-i|nfo",
    "n": "ti|me",
    "N": "no-t|ime",
    "O": "file-f|ormat",
    "p": "fl|at-profile",
    "P": "no-f|lat-profile",
    "q": "g|raph",
    "Q": "no-g|raph",
    "S": "ext|ernal-symbol-table",
    "T": "tr|aditional",
    "w": "w|idth",
    "z": "dis|play-unused-functions",
}


def random_name(rng, number):
    kind = rng.random()
    if kind < 0.04:
        return rng.choice(PROFILER_NAMES)
    if kind < 0.08:
        return rng.choice(ODD_NAMES)
    plain = rng.choice(["", "", "", "_", "__", "___"]) + rng.choice(["f", "g", "Long_name" * 3])
    name = rng.choice(MANGLED_NAMES) if kind < 0.25 else f"{plain}{rng.randint(0, 3 * number)}"
    return name + (rng.choice(SUFFIXES) if rng.random() < 0.15 else "")


def random_symbols(rng):
    """Symbols in no order, and the end of the code."""
    symbols, address = [], LOW + rng.choice([0, 0, 0, 16])
    count = rng.choice([2, 4, 8, 16, 40])
    sizes = rng.choice([[16], [16, 32, 64], [1, 2, 3, 7, 10, 33, 50]])
    for _ in range(count):
        size = rng.choice(sizes)
        for _ in range(rng.choice([1, 1, 1, 1, 2, 3])):
            binding = rng.choice([elf.GLOBAL] * 4 + [elf.LOCAL] * 3 + [elf.WEAK])
            kind = rng.choice([elf.FUNC] * 20 + [elf.NOTYPE] * 2 + [elf.OBJECT, elf.IFUNC])
            symbols.append(elf.Symbol(random_name(rng, count), address, size, binding, kind))
        address += size
    high = address + 16 - address % 16
    symbols.append(elf.Symbol("_start", rng.choice(symbols).address))
    if rng.random() < 0.8:
        symbols.append(elf.Symbol("etext", high, type=elf.NOTYPE))
    rng.shuffle(symbols)
    return symbols, high


def random_arcs(rng, starts, high):
    def inside(start):
        stray = rng.random() < 0.02
        return rng.randint(LOW - 8, high + 8) if stray else start + rng.choice([0, 1, 4, 8])

    counts = rng.choice([[1], [0, 1, 2], [0, 1, 3, 7, 10, 100], [1, 12345, 10**7, 10**8]])
    callers = rng.sample(starts, len(starts))
    backward_share = rng.choice([0, 0.1, 0.5])
    arcs = []
    for _ in range(rng.choice([1, 1, 2, 3]) * len(starts)):
        ends = sorted(rng.choices(range(len(starts)), k=2), reverse=rng.random() < backward_share)
        arcs.append((*(inside(callers[end]) for end in ends), rng.choice(counts)))
    return arcs + rng.choices(arcs, k=rng.choice([0, 2]))


def random_bins(rng, count):
    samples = rng.choice([[1], [1, 2], [1, 5, 100, 9000]])
    return {rng.randrange(count): rng.choice(samples) for _ in range(rng.choice([0, 3, 10, 60]))}


def random_profiles(rng, abi, starts, high):
    """The contents of each file, and the values of -O that suit them all."""
    style = rng.choice(["tagged"] * 5 + ["4.4", "old", "padded" if abi.word == 8 else "old"])
    pieces = rng.choice([1, 1, 2, 4]) if style == "tagged" else 1
    length = (high - LOW) // pieces
    count = max(1, int(length / rng.choice([4, 4, 4, 2, 3.99, 1, 5.3, 8, 30])))
    ranges = [(LOW + i * length, LOW + (i + 1) * length) for i in range(pieces)]
    rates = rng.choice([[100], [100], [1], [60], [1000], [10**6], [100, 250]])
    unit = rng.choice([(b"seconds", b"s")] * 5 + [(b"i-cache misses", b"1"), (b"cycles", b"c")])

    files = []
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        arcs = random_arcs(rng, starts, high) if rng.random() < 0.95 else []
        rate = rng.choice(rates)
        if style != "tagged":
            bins = random_bins(rng, count)
            files.append(gmon.bsd(LOW, high, bins, arcs, abi, rate, style, count))
            continue
        records = [
            gmon.histogram(*span, random_bins(rng, count), count, rate, *unit, abi=abi)
            for span in rng.choices(ranges, k=rng.randint(1, pieces + 1))
        ]
        records += [gmon.arc(*arc, abi=abi) for arc in arcs]
        if rng.random() < 0.05:
            records.append(gmon.blocks({start: 3 for start in starts[:2]}, abi))
        if rng.random() < 0.2:
            rng.shuffle(records)
        files.append(gmon.header(abi) + b"".join(records))
    return files, ["auto", {"tagged": "magic", "4.4": "4.4bsd"}.get(style, "bsd")]


def listing(symbols):
    def letter(symbol):
        return "W" if symbol.binding == elf.WEAK else "tT"[symbol.binding == elf.GLOBAL]

    return "".join(f"{s.address:016x} {letter(s)} {s.name}\n" for s in symbols)


def write_case(rng, folder):
    """Write a program, its listing and its profiles. Returns operands, names and -O values."""
    abi = rng.choice([gmon.LE64, gmon.LE64, gmon.LE32])
    symbols, high = random_symbols(rng)
    (folder / "prog").write_bytes(elf.executable(symbols, LOW, high, abi, MACHINE_FOR[abi]))
    (folder / "prog.nm").write_text(listing(symbols), encoding="utf-8")
    starts = sorted({symbol.address for symbol in symbols} - {high})
    files, formats = random_profiles(rng, abi, starts, high)
    for number, contents in enumerate(files):
        (folder / f"gmon.{number}").write_bytes(contents)
    operands = ["prog", *(f"gmon.{number}" for number in range(len(files)))]
    return operands, [symbol.name for symbol in symbols], formats


def abbreviated(rng, name):
    least, rest = name.split("|")
    return "--" + least + rest[: rng.choice([len(rest), rng.randint(0, len(rest))])]


def spell(rng, letter, value=None):
    """One of the ways to write an option."""
    is_long = letter in LONG and rng.random() < 0.3
    option = abbreviated(rng, LONG[letter]) if is_long else "-" + letter
    if value is None:
        return [option]
    if letter not in "pPqQAJCZ" and rng.random() < 0.5:
        return [option, value]
    return [option + "=" * is_long + value]


def random_options(rng, names, formats=("auto", "magic"), files=("none.c",), more="", never=""):
    """Options that always include -b. They come from a few names, so that they often overlap.

    The letters in `more` are likelier than the rest, and those in `never` do not come up.
    """
    names = rng.choices(names, k=4) + rng.choices(["main", "absent", "mcount"])

    def symspec():
        name, file = rng.choice(names), rng.choice(files)
        plain = ":" + name if "." in name else name
        line = rng.randint(0, 25)
        by_place = [file, file + ":", f"{file}:{name}", f"{file}:{line}", f"{line}", f":{line}x"]
        return rng.choice([plain] * 8 + [":" + name, ":", *by_place])

    def arc():
        return "/".join(rng.choice([symspec()] * 4 + [""]) for _ in range(2))

    values = {
        **dict.fromkeys("aDiBTzclLsxy", lambda: None),
        **dict.fromkeys("eEfFnN", symspec),
        **dict.fromkeys("pPAJCZ", lambda: rng.choice([None, symspec(), symspec()])),
        **dict.fromkeys("qQ", lambda: rng.choice([None, symspec(), symspec(), arc()])),
        "k": lambda: rng.choice([arc()] * 5 + [symspec()]),
        # Told that a tagged file is "bsd", GNU gprof fills gigabytes before it gives up.
        "O": lambda: rng.choice([*formats * 6, "magic", "4.4bsd", "prof", "x"]),
        "S": lambda: "prog.nm",
        "I": lambda: rng.choice(["moved", "flat", "absent:moved", "flat:moved/", "."]),
        "m": lambda: rng.choice(["0", "1", "6", "1000", "-1", "few"]),
        "t": lambda: rng.choice(["0", "1", "3", "100", "-2", "top"]),
        "w": lambda: rng.choice(["0", "1", "20", "79", "81", "200", "-5", "wide"]),
    }
    options = [spell(rng, "b")]
    letters = [letter for letter in [*values, *"zzpq", *more] if letter not in never]
    for letter in rng.choices(letters, k=rng.choice([0, 1, 2, 3, 5, 8])):
        options.append(spell(rng, letter, values[letter]()))
    for _ in range(rng.choice([0, 0, 0, 1, 2])):
        on, off = abbreviated(rng, "dem|angle"), abbreviated(rng, "no-d|emangle")
        options.append([rng.choice([on, off, f"{on}={rng.choice(STYLES)}"])])
    if rng.random() < 0.1:
        options.append([abbreviated(rng, "in|line-file-names")])
    rng.shuffle(options)
    return [word for option in options for word in option]


def command_line(rng, folder, options, operands):
    """Options before or after the operands, and now and then partly in an @FILE."""
    words = options + operands if rng.random() < 0.8 else operands + options
    if rng.random() < 0.9:
        return words
    cut = rng.randrange(len(words))
    quoted = (rng.choice(["{}", "'{}'", '"{}"']).format(word) for word in words[cut:])
    (folder / "more").write_text(rng.choice(" \n\t").join(quoted) + "\n", encoding="utf-8")
    return words[:cut] + ["@more"]
