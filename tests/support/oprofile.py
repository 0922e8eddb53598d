"""Writes and checks OProfile's files, for any ABI. Shares nothing with the code under test."""

import struct
import sys
from pathlib import Path
from typing import NamedTuple

WORDS = ["version", "cpu_type", "ctr_event", "ctr_um", "ctr_count", "is_kernel"]
HEADER = [*WORDS, "cpu_speed", "mtime", "cg_to_is_kernel", "anon_start", "cg_to_anon_start"]
EVENT = "CPU_CLK_UNHALTED.100000.0.all.all.all"


class Layout(NamedTuple):
    """The keys of an abi file, and the version that goes with them."""

    keys: dict
    version: int = 0x13

    def but(self, version=None, **changes):
        """A value of None removes the key."""
        keys = {k: v for k, v in {**self.keys, **changes}.items() if v is not None}
        return Layout(keys, version or self.version)

    def text(self):
        return "".join(f"{key} {value}\n" for key, value in self.keys.items())

    @property
    def order(self):
        return "little" if self.keys["little_endian"] == 1 else "big"

    def width(self, name):
        keys = self.keys
        if name == "is_kernel" and self.version == 8:
            return 1
        if name == "mtime":
            return keys.get("sizeof_time_t") or keys["sizeof_u64"]
        if name.endswith("anon_start"):
            return keys.get("sizeof_u64", 8)
        kinds = {"cpu_speed": "double", "key": "odb_key_t", "value": "odb_value_t"}
        kinds |= {"next": "odb_index_t", "size": "odb_node_nr_t", "current_size": "odb_node_nr_t"}
        return 4 if name == "magic" else keys["sizeof_" + kinds.get(name, "u32")]

    def pack(self, part, **values):
        """One structure: "header", "descr" or "node". Fields that it lacks are left out."""
        size = "sizeof_struct_opd_header" if part == "header" else f"sizeof_odb_{part}_t"
        data = bytearray(self.keys[size])
        for name, value in values.items():
            if (start := self.keys.get(f"offsetof_{part}_{name}")) is None:
                continue
            width = self.width(name)
            if name == "cpu_speed":
                value = struct.pack("<>"[self.order == "big"] + "fd"[width == 8], value)
            elif name != "magic":
                value = value.to_bytes(width, self.order)
            data[start : start + width] = value
        return bytes(data)


def usual(version, big, size, cpu_speed, mtime_size, anon_start):
    time = "sizeof_time_t" if version <= 0x11 else "sizeof_u64"
    sizes = dict(u8=1, u32=4, int=4, unsigned_int=4, odb_key_t=8, odb_index_t=4, odb_value_t=4)
    sizes |= dict(odb_node_nr_t=4, odb_descr_t=32, odb_node_t=16, struct_opd_header=size)
    offsets = dict(node_key=0, node_value=8, node_next=12, descr_size=0, descr_current_size=4)
    places = [*range(0, 28, 4), cpu_speed, cpu_speed + 8, cpu_speed + 8 + mtime_size]
    places += [anon_start, anon_start + 8] if anon_start else []
    offsets |= {f"header_{name}": place for name, place in zip(["magic", *HEADER], places)}
    keys = {"sizeof_double": 8, time: mtime_size}
    keys |= {f"sizeof_{name}": value for name, value in sizes.items()}
    keys |= {f"offsetof_{name}": value for name, value in offsets.items()}
    return Layout({**keys, "little_endian": int(not big)}, version)


LAYOUTS = {
    "1.x-x86-64": usual(0x13, False, 72, 32, 8, 56),
    "1.x-powerpc": usual(0x13, True, 72, 32, 8, 56),
    "1.x-i386": usual(0x13, False, 64, 28, 8, 48),
    "0.9.9-s390x": usual(0x12, True, 88, 32, 8, 64),
    "0.9.9-i386": usual(0x12, False, 80, 28, 8, 60),
    "0.9.7-s390x": usual(0x11, True, 88, 32, 8, 64),
    "0.9.7-powerpc": usual(0x11, True, 88, 32, 4, 64),
    "0.9.7-arm": usual(0x11, False, 88, 32, 4, 64),
    "0.9.7-i386": usual(0x11, False, 76, 28, 4, 56),
    "2005-x86-64": usual(0x10, False, 80, 32, 8, 56),
    "2005-powerpc": usual(0x10, True, 72, 32, 4, 48),
    "2004-sparc64": usual(0x10, True, 72, 32, 8, 0),
}
X86_64, POWERPC = LAYOUTS["1.x-x86-64"], LAYOUTS["1.x-powerpc"]
NATIVE = LAYOUTS["1.x-i386"] if struct.calcsize("Id") == 12 else X86_64
NATIVE = NATIVE.but(little_endian=int(sys.byteorder == "little"))


def invented(chance):
    """A layout that no machine has: any order, widths and padding."""
    keys = dict(X86_64.keys, little_endian=chance.randrange(2), sizeof_u32=chance.choice([4, 8]))
    keys["sizeof_double"] = chance.choice([4, 8])
    for kind in "index", "value", "node_nr":
        keys[f"sizeof_odb_{kind}_t"] = chance.choice([2, 3, 4, 8])
    keys["sizeof_odb_key_t"] = chance.choice([4, 6, 8])
    for part, size, names in (
        ("header", "struct_opd_header", ["magic", *HEADER]),
        ("descr", "odb_descr_t", ["size", "current_size"]),
        ("node", "odb_node_t", ["key", "value", "next"]),
    ):
        end = 0
        for name in chance.sample(names, len(names)):
            keys[f"offsetof_{part}_{name}"] = start = end + chance.randrange(4)
            end = start + Layout(keys).width(name)
        keys[f"sizeof_{size}"] = end + chance.randrange(4)
    return Layout(keys)


def bucket_of(key, size):
    folded = (key >> 32) ^ (key & 0xFFFFFFFF)
    return (folded ^ (folded >> 8)) % size


def sample_file(nodes, layout=X86_64, links=None, **header):
    """`nodes` maps keys to counts, or lists such pairs. `links` overrides nodes' `next`."""
    nodes = list(nodes.items() if isinstance(nodes, dict) else nodes)
    size = max(128, 1 << len(nodes).bit_length())
    header = {"version": layout.version, "ctr_count": 100000, **header}
    parts = [layout.pack("header", magic=b"DAE\n", **header)]
    parts += [layout.pack("descr", size=size, current_size=len(nodes) + 1), layout.pack("node")]
    buckets = [0] * size
    for number, (key, value) in enumerate(nodes, 1):
        bucket = bucket_of(key, size)
        link = (links or {}).get(number, buckets[bucket])
        parts.append(layout.pack("node", key=key, value=value, next=link))
        buckets[bucket] = number
    parts.append(layout.pack("node") * (size - len(nodes) - 1))
    parts += [first.to_bytes(layout.width("next"), layout.order) for first in buckets]
    return b"".join(parts)


def read_native(path):
    """The header and the nodes, after checking that each node is found through its bucket."""
    data = Path(path).read_bytes()
    assert data[:4] == b"DAE\n"
    header = {}
    for name in HEADER:
        code = "d" if name == "cpu_speed" else "IQ"[NATIVE.width(name) == 8]
        (header[name],) = struct.unpack_from(code, data, NATIVE.keys[f"offsetof_header_{name}"])
    start = NATIVE.keys["sizeof_struct_opd_header"]
    size, end = struct.unpack_from("II", data, start)
    assert len(data) == start + 32 + 20 * size and size == max(128, 1 << (end - 1).bit_length())
    nodes = list(struct.iter_unpack("=QII", data[start + 32 : start + 32 + 16 * end]))
    found = []
    for bucket, number in enumerate(struct.unpack_from(f"{size}I", data, len(data) - 4 * size)):
        while number:
            key, _, after = nodes[number]
            assert bucket_of(key, size) == bucket and after < number
            found.append(number)
            number = after
    assert sorted(found) == list(range(1, end)) and nodes[0] == (0, 0, 0)
    return header, [(key, value) for key, value, _ in nodes[1:]]


def arc(caller, callee):
    return caller << 32 | callee


class Session:
    """A session directory. An image is a path, or is spelled out with its braces."""

    def __init__(self, folder, layout=X86_64, application="/opt/app", name="current"):
        self.folder, self.layout, self.application = Path(folder), layout, application
        self.samples = self.folder / "samples" / name
        self.samples.mkdir(parents=True, exist_ok=True)
        (self.folder / "abi").write_text(layout.text())

    def put(self, relative, data):
        path = self.samples / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def add(self, image, nodes, callee=None, event=EVENT, application=None, **header):
        parts = [application or self.application, "{dep}", image]
        parts += ["{cg}", callee] if callee else []
        folder = "/".join(p if p[0] == "{" else "{root}" + p for p in map(str, parts))
        header = {"ctr_count": int(event.split(".")[1]), **header}
        return self.put(f"{folder}/{event}", sample_file(nodes, self.layout, **header))


def contents(folder):
    """Every file under a folder, to show that nothing has changed."""
    paths = Path(folder).rglob("*")
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}
