"""The same seeded data gives the same report, whatever format holds it."""

import random
from collections import Counter

import pytest
from support import foreign, gmon, oprofile, perf, pprof, solaris
from support.run import arcprof, report, run
from support.sketch import save

NAMES = [f"f{i}" for i in range(12)]
BASE, SIZE = 0x7F0000000000, 0x4000
TICK = 10 * pprof.MILLISECOND


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    body = "{ volatile int n = 0; " + "n++; " * 8 + "}\n"
    (folder / "prog.c").write_text("".join(f"void {name}(void) {body}" for name in NAMES))
    flags = "-fPIE", "-pie", "-nostdlib", "-Wl,--build-id,-e,f0"
    run("gcc", *flags, folder / "prog.c", "-o", folder / "prog")
    return foreign.Image.of(folder / "prog")


def random_stacks(seed):
    """{(root, ..., leaf): samples}"""
    chance = random.Random(seed)
    return {
        tuple(chance.choices(NAMES, k=chance.randint(1, 6))): chance.randint(1, 20)
        for _ in range(30)
    }


def stack_files(folder, image, stacks):
    def addresses(stack):
        return [BASE + image.start(name) + (20 if i else 32) for i, name in enumerate(stack[::-1])]

    for order, form in ("<", "file_form"), (">", "pipe_form"):
        recording = perf.Recording(order).map(1, BASE, SIZE, str(image.path))
        for stack, count in stacks.items():
            for _ in range(count):
                recording.sample(1, *addresses(stack), weight=TICK)
        yield save(folder, **{form: getattr(recording, form)()})
    counted = [(count, addresses(stack)) for stack, count in stacks.items()]
    for abi in gmon.LE64, gmon.BE64:
        yield save(
            folder, cpu=foreign.gperftools(counted, [(BASE, BASE + SIZE, 0, image.path)], abi)
        )
    lines = {";".join(stack): count for stack, count in stacks.items()}
    yield save(folder, folded="".join(f"{stack} {count}\n" for stack, count in lines.items()))
    yield [pprof.saved(folder / "saved", lines)]


def flat_files(folder, image, selves):
    hits = {(image.start(name) + 32) // 4 * 4: count for name, count in selves.items()}
    bins = {address // 4: count for address, count in hits.items()}
    for writer in gmon.tagged, gmon.bsd:
        yield [image.path, *save(folder, gmon_out=writer(0, SIZE, bins))]
    yield [image.path, *save(folder, old=solaris.old_style(gmon.LE64, 0, SIZE, hits, []))]
    yield [image.path, *save(folder, prog_profile=foreign.ld_profile(0x1000, 0x2000, hits, []))]
    session = oprofile.Session(folder / "session", application=image.path)
    session.add(image.path, list(hits.items()))
    yield [session.folder]


def with_saved_copies(folder, files):
    for inputs in files:
        arcprof("merge", "-o", folder / "copy", *inputs)
        yield from (report(*inputs), report(folder / "copy"))


@pytest.mark.parametrize("seed", range(3))
def test_every_format_gives_the_same_shares(tmp_path, image, seed):
    stacks = random_stacks(seed)
    whole = sum(stacks.values())
    selves, totals = Counter(), Counter()
    for stack, count in stacks.items():
        selves[stack[-1]] += count
        totals.update(dict.fromkeys(stack, count / whole))

    for found in with_saved_copies(tmp_path, stack_files(tmp_path, image, stacks)):
        assert found.column("self_samples") == selves
        assert found.column("total_share") == pytest.approx(totals)
        assert sum(found.column("self_share").values()) == pytest.approx(1)
    for found in with_saved_copies(tmp_path, flat_files(tmp_path, image, selves)):
        assert found.column("self_samples") == pytest.approx(selves)
        assert sum(found.column("self_share").values()) == pytest.approx(1)
