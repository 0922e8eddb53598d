"""Real programs to reorder, built from the sources that Debian's packages hold."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Callable, NamedTuple

HERE = Path(__file__).resolve().parent
FLAGS = {"profiled": "-O2 -ffunction-sections -pg", "release": "-O2 -ffunction-sections"}

DUKTAPE_MAIN = """
#include <stdio.h>
#include "duktape.h"
int main(int argc, char **argv)
{
    static char text[1 << 16];
    fread(text, 1, sizeof(text) - 1, fopen(argv[1], "r"));
    duk_context *context = duk_create_heap_default();
    int failed = duk_peval_string(context, text);
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
"""
BINUTILS_OPTIONS = (
    "-q --disable-nls --disable-libctf --disable-plugins --disable-werror --with-system-zlib "
    "--disable-dependency-tracking --without-zstd --without-debuginfod --without-msgpack"
)
BINUTILS_PARTS = (
    "binutils/*.o",
    "opcodes/.libs/libopcodes.a",
    "bfd/.libs/libbfd.a",
    "libiberty/libiberty.a",
    "libsframe/.libs/libsframe.a",
)


def shell(command: str, folder: Path) -> None:
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"bench: '{command}' failed in {folder}:\n{done.stderr[-2000:]}")


def compile_duktape(folder: Path) -> None:
    (folder / "main.c").write_text(DUKTAPE_MAIN)
    for variant, flags in FLAGS.items():
        source = "/usr/share/duktape"
        shell(f"gcc {flags} -I{source} -c ../main.c {source}/duktape.c", folder / variant)


def compile_objdump(folder: Path) -> None:
    tree = folder / "source" / "build"
    tree.mkdir(parents=True)
    unused = " ".join(f"--exclude={part}" for part in "gas gold gprof gprofng ld".split())
    shell(f"tar xf /usr/src/binutils/binutils-*.tar.xz --strip-components=1 {unused}", tree.parent)
    shell(f"../configure {BINUTILS_OPTIONS} CFLAGS=-O0", tree)
    make = f"make -j{(os.cpu_count() or 1) + 1} MAKEINFO=true"
    shell(f"{make} configure-bfd configure-opcodes configure-libsframe configure-libiberty", tree)
    for variant, flags in FLAGS.items():
        shell(r"find . \( -name '*.[oa]' -o -name '*.l[oa]' \) -delete", tree)
        shell(f"{make} CFLAGS='{flags}' all-opcodes configure-binutils", tree)
        shell(f"{make} CFLAGS='{flags}' -C binutils objdump", tree)
        shell(f"cp {' '.join(BINUTILS_PARTS)} '{folder / variant}'", tree)
    shutil.rmtree(tree.parent)


class Subject(NamedTuple):
    name: str
    compile: Callable[[Path], None]
    libraries: list[str]
    training: list[str]
    other: list[str]

    def folder(self, build: Path) -> Path:
        """Its objects, in a folder for each variant. They are kept, because making them is slow."""
        folder = build / "workloads" / self.name
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            for variant in FLAGS:
                (folder / variant).mkdir(parents=True)
            self.compile(folder)
            (folder / "complete").touch()
        return folder


SUBJECTS = [
    Subject("duktape", compile_duktape, ["-lm"], [f"{HERE}/orders.js"], [f"{HERE}/calculator.js"]),
    Subject(
        "objdump",
        compile_objdump,
        ["libopcodes.a", "libbfd.a", "libiberty.a", "libsframe.a", "-lz"],
        ["-d", "-r", "-t", "release/stabs.o"],
        ["-x", "-d", "-C", "-M", "intel", "release/libsframe.a", "release/debug.o"],
    ),
]
