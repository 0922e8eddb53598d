"""Seeded random programs with line tables, their sources, and profiles with block counts."""

import shutil
from typing import NamedTuple

from support import gmon, gprof_cases
from support.run import run

SOURCE_LINES = 24
PATHS = ["a.c", "b.c", "sub/a.c", "sub/deep/c.h", "sub/../b.c"]
SOURCE_TEXTS = [b"", b"\tx++;", b"caf\xe9", b"/* " + b"long " * 3000 + b"*/", b"a\rb", b"\0\f"]


class Case(NamedTuple):
    operands: list
    names: list
    files: list


def random_function(rng, name, later, files):
    """Its calls all lead forward, because GNU gprof's -c finds no others."""
    text = [f".p2align {rng.choice([0, 0, 2, 4])}"]
    for symbol in [name] + [f"_{name}_alias"] * (rng.random() < 0.1):
        text += [f".globl {symbol}"] * (name in later or rng.random() < 0.5)
        text += [f".type {symbol},@function", f"{symbol}:"]
    file, line = rng.randint(1, files), rng.randint(1, SOURCE_LINES)
    callees = [other for other in later if other != name]
    for _ in range(rng.choice([1, 2, 4, 12])):
        if rng.random() < 0.9:
            text.append(f".loc {file} {line}")
        for _ in range(rng.choice([1, 1, 3, 14])):
            text.append(f"call {rng.choice(callees)}" if callees and rng.random() < 0.1 else "nop")
        file = rng.randint(1, files) if rng.random() < 0.1 else file
        line = max(1, min(SOURCE_LINES, line + rng.choice([1, 1, 1, 0, 2, -1, -3])))
    return text + ["ret", f".size {name},.-{name}"]


def write_program(rng, folder):
    """Returns the functions' names."""
    kinds = ["f{}", "f{}", "_g{}", "_Z2f{}i", "h{}.constprop.0", "k{}.part.0"]
    names = ["main"] + [rng.choice(kinds).format(i) for i in range(rng.choice([1, 3, 9]))]
    names += ["mcount"] * (rng.random() < 0.2)
    exported = [name for name in names if name == "main" or rng.random() < 0.6]
    cut = rng.randint(1, len(names))
    for number, unit in enumerate([names[:cut], names[cut:]]):
        paths = rng.sample(PATHS, rng.randint(1, 3))
        prefix = rng.choice(["", "", f"{folder}/"])
        text = [f'.file {i + 1} "{prefix}{path}"' for i, path in enumerate(paths)] + [".text"]
        for name in unit:
            later = [other for other in names[names.index(name) :] if other in exported]
            text += random_function(rng, name, later, len(paths))
        if number and rng.random() < 0.2:
            text = [line for line in text if not line.startswith((".loc", ".file"))]
        text += [".globl etext", "etext:"] * (number and rng.random() < 0.8)
        (folder / "unit.s").write_text("\n".join(text) + "\n")
        run("as", "unit.s", "-o", f"{number}.o", cwd=folder)
    run("ld", "-emain", f"-Ttext={gprof_cases.LOW:x}", "0.o", "1.o", "-o", "prog", cwd=folder)
    return names


def write_sources(rng, folder):
    """Some are missing, some are only under moved/ or flat/, and some are too short."""
    (folder / "sub" / "deep").mkdir(parents=True)
    for path in PATHS[:-1]:
        ending = rng.choice([b"\n", b"\n", b"\r\n"])
        count = rng.choice([SOURCE_LINES] * 4 + [SOURCE_LINES + 5, 9, 0])
        lines = rng.choices(SOURCE_TEXTS, weights=[9, 30, 3, 0.3, 1, 1], k=count)
        name = path.split("/")[-1]
        for place in rng.sample([path] * 3 + [f"moved/{path}", f"flat/{name}", f"moved/{name}"], 2):
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).write_bytes(ending.join(lines) + rng.choice([ending, ending, b""]))


def random_profile(rng, starts, high):
    low = gprof_cases.LOW
    version = rng.choice([1, 1, 0])
    count = (high - low) // 2
    records = []
    if rng.random() < 0.9:
        records.append(gmon.histogram(low, high, gprof_cases.random_bins(rng, count), count))
    if records and rng.random() < 0.9:
        for source, target, calls in gprof_cases.random_arcs(rng, starts, high):
            records.append(gmon.arc(source + rng.choice([0, 0, 5, 20]), target, calls))
    for _ in range(rng.choice([0, 1, 1, 2])):
        counts = rng.choice([[0, 1], [0, 1, 5, 5, 70], [3, 10**6, 10**12]])
        places = rng.choices(range(low - 2, high + 2), k=rng.choice([3, 30, high - low]))
        blocks = {address: rng.choice(counts) for address in places}
        records.append(gmon.blocks(blocks) if version else gmon.version_0_blocks(blocks))
    return gmon.header(version=version) + b"".join(records)


def write_case(rng, folder):
    """Replace the contents of `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    names = write_program(rng, folder)
    write_sources(rng, folder)
    listing = run("nm", "-S", "--defined-only", "prog", cwd=folder).stdout
    rows = [row.split() for row in listing.splitlines()]
    (folder / "prog.nm").write_text("".join(f"{r[0]} {r[-2]} {r[-1]}\n" for r in rows))
    spans = [(int(r[0], 16), int(r[1], 16)) for r in rows if len(r) == 4]
    high = (max(map(sum, spans)) + 3) // 4 * 4
    profiles = [f"gmon.{number}" for number in range(rng.choice([1, 1, 2]))]
    for profile in profiles:
        (folder / profile).write_bytes(random_profile(rng, sorted(dict(spans)), high))
    return Case(["prog", *profiles], names, ["a.c", "b.c", "c.h"])
