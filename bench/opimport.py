"""`arcprof opimport` beside a plain copy of the same sample file."""

import random
import struct
from pathlib import Path

from timing import heading, measure, row

NODES = 1_000_000
SLOTS = 1 << NODES.bit_length()

SIZES = dict(double=8, u64=8, u8=1, u32=4, int=4, unsigned_int=4, odb_key_t=8, odb_index_t=4)
SIZES |= dict(odb_value_t=4, odb_node_nr_t=4, odb_descr_t=32, odb_node_t=16, struct_opd_header=72)
OFFSETS = dict(node_key=0, node_value=8, node_next=12, descr_size=0, descr_current_size=4)
HEADER = dict(magic=0, version=4, cpu_type=8, ctr_event=12, ctr_um=16, ctr_count=20, is_kernel=24)
HEADER |= dict(cpu_speed=32, mtime=40, cg_to_is_kernel=48, anon_start=56, cg_to_anon_start=64)


def abi_text() -> str:
    """As OProfile 1.x writes it on PowerPC."""
    groups = {"sizeof_": SIZES, "offsetof_": OFFSETS, "offsetof_header_": HEADER}
    lines = [f"{start}{k} {v}\n" for start, keys in groups.items() for k, v in keys.items()]
    return "".join(lines) + "little_endian 0\n"


def sample_file() -> bytes:
    """Keys in random order, so that each falls in a bucket that is not in the cache."""
    chance = random.Random(1)
    buckets = [0] * SLOTS
    nodes = bytearray(16 * SLOTS)
    for number, key in enumerate(chance.sample(range(1 << 28), NODES), 1):
        bucket = (key ^ key >> 8) % SLOTS
        struct.pack_into(">QII", nodes, 16 * number, key, chance.randint(1, 999), buckets[bucket])
        buckets[bucket] = number
    header = struct.pack(">4s5I48xII24x", b"DAE\n", 0x13, 3, 0x76, 0, 100000, SLOTS, NODES + 1)
    return header + nodes + struct.pack(f">{SLOTS}I", *buckets)


def against_copy(build: Path, rounds: int) -> None:
    folder = build / "workloads" / "opimport"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "abi").write_text(abi_text())
    (folder / "foreign").write_bytes(sample_file())
    copy, ours = measure(
        [
            ["cp", "--reflink=never", "foreign", "copy"],
            [build / "arcprof", "opimport", "-a", "abi", "-o", "native", "foreign"],
        ],
        folder,
        rounds,
    )
    heading("Job", "`cp`", "arcprof", "Cost")
    times = f"{copy.seconds:.3f} s", f"{ours.seconds:.3f} s"
    row(f"`opimport`, {NODES:,} big-endian nodes", *times, f"{ours.seconds / copy.seconds:.1f}×")
