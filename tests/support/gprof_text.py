"""Reads figures out of gprof's report."""

import re

FLAT_ROW = re.compile(r"^ *(\S+) +[\d.]+ +([\d.]+) (?: *(\d+) +[\d.]+ +[\d.]+| {26})  (.+)$", re.M)


def seconds(text):
    return {name: float(time) for _, time, _, name in FLAT_ROW.findall(text) if float(time)}


def calls(text):
    return {name: int(count) for _, _, count, name in FLAT_ROW.findall(text) if count}


def entries(text):
    """The names on the call graph's primary lines."""
    return set(re.findall(r"^\[\d+\].{38} +(\S.*) \[\d+\]$", text, re.M))


def arcs(text):
    """(caller, callee) for each line below a primary line."""
    blocks = re.findall(r"^\[\d+\].{38} +(\S+).*\n((?: .*\n)*)", text, re.M)
    return {
        (name, line[45:].split()[0])
        for name, below in blocks
        if name != "<cycle"
        for line in below.splitlines()
    }
