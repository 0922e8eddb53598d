"""Builds programs that count their blocks, and gets gcov's counts for the same run."""

import random
import re

from support.run import ARCPROF, PROGRAMS, arcprof, report, run

FLOW = PROGRAMS / "source" / "flow.c"
RUNTIME = [f"-L{ARCPROF.parent}", f"-Wl,-rpath,{ARCPROF.parent}", "-larcprof-rt"]
GCC = ["gcc", "-fsanitize-coverage=trace-pc"]
CLANG = ["clang", "-fsanitize-coverage=trace-pc,no-prune", "-fno-sanitize-link-runtime"]


def record(folder, source, *flags, compiler=GCC, arguments=(), name="run.pb.gz"):
    run(*compiler, "-g", source, *flags, *RUNTIME, "-o", folder / "prog", cwd=folder)
    arcprof("record", "-o", name, "--", "./prog", *arguments, cwd=folder)
    return folder / name


def line_counts(source, *inputs):
    counts = {}
    for row in report("--lines", *inputs)["lines"]:
        if row["count"] is not None and row["path"] == str(source):
            counts[row["line"]] = counts.get(row["line"], 0) + row["count"]
    return counts


def gcov_counts(folder, source, *flags):
    run("gcc", "--coverage", "-c", source, *flags, "-o", "covered.o", cwd=folder)
    run("gcc", "--coverage", "covered.o", *flags, "-o", "covered", cwd=folder)
    run("./covered", cwd=folder)
    listing = run("gcov", "--stdout", "covered.o", cwd=folder).stdout
    rows = re.findall(r"^ *(\d+|#####)\*?: *(\d+):", listing, re.MULTILINE)
    return {int(line): int(count.replace("#####", "0")) for count, line in rows}


def disagreements(source, ours, theirs):
    """By line. A label or a bare jump may have no count, but never a wrong one."""
    found = {}
    for number, text in enumerate(source.read_text().splitlines(), 1):
        has_no_hook = re.fullmatch(r"\s*(break;|continue;|(case )?\w+:|do \{|\})", text)
        if number not in theirs or (number not in ours and has_no_hook):
            continue
        if ours.get(number) != theirs[number]:
            found[number] = (text.strip(), ours.get(number), theirs[number])
    return found


class RandomProgram:
    """Nested loops, branches and switches, one statement to a line."""

    HEAD = """#include <stdlib.h>
static unsigned long state = 1, sum;
static double real;
static unsigned pick(unsigned n)
{
state = state * 6364136223846793005UL + 1442695040888963407UL;
return (state >> 33) % n;
}
__attribute__((noreturn)) void die(void)
{
if (sum)
exit(3);
abort();
}"""

    def __init__(self, seed, functions=12):
        self.chance = random.Random(seed)
        self.lines = [self.HEAD]
        for number in range(functions):
            self.lines += [f"int f{number}(void)", "{", "sum++;"]
            self.body(3, False)
            self.lines += ["return 0;", "}"]
        self.lines += ["int main(void)", "{", "for (int i = 0; i < 40; i++) {"]
        self.lines += [f"sum += f{number}();" for number in range(1, functions)]
        self.lines += ["}", "return 0;", "}", ""]

    def write(self, path):
        path.write_text("\n".join(self.lines))
        return path

    def body(self, depth, in_loop):
        kinds = [self.plain, self.leave] + [self.branch, self.loop, self.switch] * (depth > 0)
        for _ in range(self.chance.randint(1, 3)):
            self.chance.choice(kinds)(depth - 1, in_loop)

    def plain(self, *_):
        # Converting an unsigned long takes a branch that has no hook.
        self.lines += [self.chance.choice(["sum += 3;", "pick(2);", "real += state;"])]

    def leave(self, _, in_loop):
        jump = self.chance.choice(["return 1;"] + ["break;", "continue;"] * in_loop)
        self.lines += [f"if (pick({self.chance.choice([3, 5, 9999])}) == 1)", jump]
        # gcc merges a break with one that follows, and gcov counts a loop's line again for a
        # break that ends its body.
        if jump == "break;":
            self.plain()

    def branch(self, *place):
        tests = ["pick(2)", "pick(3) && pick(2)", "!pick(3) || !pick(4)", "pick(3) > 7"]
        self.lines += [f"if ({self.chance.choice(tests)}) {{"]
        self.body(*place)
        if self.chance.random() < 0.5:
            self.lines += ["} else {"]
            self.body(*place)
        self.lines += ["}"]

    def loop(self, depth, _):
        start, end = self.chance.choice(
            [
                ("for (int i = 0; i < 3; i++) {", "}"),
                ("while (pick(3)) {", "}"),
                ("do {", "} while (pick(2));"),
            ]
        )
        self.lines += [start]
        self.body(depth, True)
        self.lines += [end]

    def switch(self, *place):
        step = self.chance.choice([1, 100])
        self.lines += [f"switch (pick(7) * {step}) {{"]
        for value in self.chance.sample(range(9), self.chance.randint(2, 9)):
            self.lines += [f"case {value * step}:"]
            if value >= 7:
                self.lines += [self.chance.choice(["abort();", "die();"])]
                continue
            if self.chance.random() < 0.7:
                self.body(0, place[1])
            self.lines += ["break;"]
        self.lines += ["}"]


# Each comment is the count of its line.
EXCEPTIONS = """#include <stdexcept>
#include <vector>
static long sum;
template <class T> T twice(T x)
{
    return x + x; // 12
}
static void risky(int n)
{
    if (n % 3 == 0) // 10
        throw std::runtime_error("x"); // 4
    sum += n; // 6
}
int main()
{
    std::vector<int> numbers;
    for (int i = 0; i < 10; i++) // 11
        numbers.push_back(i); // 10
    for (int n : numbers) { // 11
        try {
            risky(n); // 10
            sum += twice(n); // 6
            sum += twice(1.5); // 6
        } catch (const std::logic_error &) {
            sum = 0; // 0
        } catch (const std::exception &) {
            sum++; // 4
        }
    }
}
"""


def check_exceptions(folder, compiler):
    source = folder / "exceptions.cc"
    source.write_text(EXCEPTIONS)
    counts = line_counts(source, record(folder, source, compiler=compiler))
    for number, text in enumerate(EXCEPTIONS.splitlines(), 1):
        if "//" in text:
            assert counts.get(number) == int(text.split("//")[1]), text
