"""against_perf.py PROGRAM [-v]: how far ./trace.lever is from ./perf.data, which are of one run.

Prints the number of functions that either gives 1% of the time, and the largest difference in a
function's share, in points. Then, in percent, the largest difference between a thread's states and
its life, and those of the time running and of the time in samples from the kernel's count.
"""
import bisect
import collections
import functools
import json
import os
import re
import subprocess
import sys


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@functools.cache
def function_starts(path):
    """Stripped code has no symbols, but each function still has its rules for unwinding."""
    frames = output_of("readelf", "--debug-dump=frames,no-follow-links", path)
    return sorted(int(start, 16) for start in re.findall(r" FDE .* pc=(\w+)\.\.", frames))


def perf_shares(program):
    samples = collections.Counter()
    # A blank line comes before each innermost frame. Its address is its offset in its file.
    script = output_of("perf", "script", "--comms", program, "--max-stack", "1", "--no-inline", "-F", "ip,sym,dso")
    for address, symbol, path in re.findall(r"\n\n\s+(\w+) (.*) \((.*)\)", script):
        if int(address, 16) >> 63:
            symbol = "[kernel]"
        elif symbol == "[unknown]" and function_starts(path):
            starts = function_starts(path)
            symbol = f"{os.path.basename(path)}+{starts[bisect.bisect(starts, int(address, 16)) - 1]:#x}"
        samples[symbol.split("@")[0]] += 1
    return collections.Counter({name: 100 * count / samples.total() for name, count in samples.items()})


tables = json.loads(output_of("lever", "summary", "--format", "json", "trace.lever"))["tables"]
ours, theirs = collections.Counter(), perf_shares(sys.argv[1])
for function in tables["functions"]:
    ours[function["name"].split("(")[0]] += 100 * function["share"]
names = [name for name, share in (ours | theirs).most_common() if share >= 1]
if len(sys.argv) > 2:
    for name in names:
        print(f"{ours[name]:5.1f} {theirs[name]:5.1f} {name}", file=sys.stderr)


def percent_off(value, truth):
    return 100 * abs(value - truth) / truth


run = tables["program"][0]
print(
    len(names),
    max(abs(ours[name] - theirs[name]) for name in names),
    max(
        percent_off(thread["running_ns"] + thread["in_line_ns"] + thread["blocked_ns"], thread["life_ns"])
        for thread in tables["states"]
    ),
    percent_off(run["running_ns"], run["cpu_ns"]),
    percent_off(run["sampled_ns"], run["cpu_ns"]),
)
