"""What must hold for each kind of Solaris profile, on every CPU."""

from support import solaris
from support.run import report
from support.solaris import OUTSIDE, parts, rows

LOAD = 0x7F000000


def check_versioned(site, folder):
    """Blue is loaded where red was, and a second run has red elsewhere."""
    abi, prog, red, blue = site.abi, site.prog, site.red.at(LOAD), site.blue.at(LOAD)
    first = solaris.versioned(
        abi,
        solaris.modules(abi, ("/gone/old-name", *prog.entry()[1:]), red.entry()),
        solaris.samples(abi, {prog["leaf"]: 50, red["red"]: 20, red["helper"]: 4}),
        solaris.graph(
            abi,
            [
                (prog["main"], red["red"], 5),
                (prog["even"], red["red"], 1),
                (red["red"], red["helper"], 6),
            ],
        ),
        solaris.an_object(abi, 0xFFFFFFFF, bytes(24)),
        solaris.modules(abi, blue.entry()),
        solaris.samples(abi, {blue["blue"]: 9}),
        solaris.graph(abi, [(prog["main"], blue["blue"], 2)]),
    )
    moved = red.at(LOAD + 0x500000)
    second = site.profile([prog, moved], {moved["red"]: 10}, [(prog["main"], moved["red"], 3)])
    (folder / "first").write_bytes(first)
    (folder / "second").write_bytes(second)

    expected = [("leaf", 0.5, 0), ("red", 0.3, 9), ("blue", 0.09, 2), ("helper", 0.04, 6)]
    result = site.gprof("-s", prog.path, "first", "second", cwd=folder)
    assert rows(result.stdout) == expected and result.stderr == ""
    assert parts(result.stdout)[3] == (
        f"Object modules\n\n 1: {prog.path}\n 2: {red.listed}\n 3: {blue.listed}\n"
    )
    assert (folder / "gmon.sum").read_bytes()[:4] == abi.pack("I", 0x50524F46)
    assert site.gprof(prog.path, "gmon.sum", cwd=folder).stdout == result.stdout

    for files in ["first", "second"], ["gmon.sum"]:
        found = report("--sysroot", site.root, prog.path, *files, cwd=folder)
        assert found.column("self_samples") == {"leaf": 50, "red": 30, "blue": 9, "helper": 4}
        assert found.arcs() == {
            ("main", "red"): 8,
            ("even", "red"): 1,
            ("red", "helper"): 6,
            ("main", "blue"): 2,
        }
        assert not found["warnings"]


def check_old_style(site, folder):
    prog = site.prog
    low = prog.symbols["leaf"] // 4 * 4
    high = prog["main"] + 12
    bins = {prog["leaf"]: 30, prog["main"]: 7}
    arcs = [(prog["even"], prog["leaf"], 4), (prog["idle"], prog["leaf"], 0)]
    for by_gcc in True, False:
        contents = solaris.old_style(site.abi, low, high, bins, arcs, by_gcc=by_gcc)
        (folder / "gmon.out").write_bytes(contents)
        found = report(prog.path, "gmon.out", cwd=folder)
        assert found.column("self_samples") == {"leaf": 30, "main": 7}
        assert found.arcs() == {("even", "leaf"): 4}
        text = site.gprof("-s", prog.path, "gmon.out", "gmon.out", cwd=folder).stdout
        assert rows(text) == [("leaf", 0.6, 8), ("main", 0.14, 0)]
        assert text.count("each sample hit covers 4 byte(s) for 1.35% of 0.74 seconds\n") == 2
        assert site.gprof(prog.path, "gmon.sum", cwd=folder).stdout == text


def check_linker(site, folder):
    for name in "red", "blue":
        library = getattr(site, name).at(0)
        bins = {library[name]: 12, library["helper"]: 3}
        arcs = [(OUTSIDE, library[name], 7), (library[name], library["helper"], 2), (-2, 8, 0)]
        path = folder / f"lib{name}.so.1.profile{'x' * (site.abi.word == 8)}"
        path.write_bytes(solaris.linker(site.abi, library.size, bins, arcs))
        for where in [library.path], ["--sysroot", site.root]:
            found = report(*where, path)
            assert found.column("self_samples") == {name: 12, "helper": 3}
            assert found.arcs() == {("[outside the library]", name): 7, (name, "helper"): 2}
            assert len(found["warnings"]) == 1 and found.warns("only calls through a PLT")
        result = site.gprof("-s", library.path, path, cwd=folder)
        assert rows(result.stdout) == [(name, 0.12, 7), ("helper", 0.03, 2)]
        assert "7/7           <external> [" in result.stdout and result.stderr == ""
        assert site.gprof(library.path, "gmon.sum", cwd=folder).stdout == result.stdout


def check_static_calls(site, folder):
    prog = site.prog
    profile = site.profile([], {prog["leaf"]: 1}, [(prog["even"], prog["leaf"], 4)])
    (folder / "gmon.out").write_bytes(profile)
    assert "idle" not in site.gprof(prog.path, cwd=folder).stdout
    assert "0/4           idle [" in site.gprof("-c", prog.path, cwd=folder).stdout


CHECKS = [check_versioned, check_old_style, check_linker, check_static_calls]
