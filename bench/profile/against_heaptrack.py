"""against_heaptrack.py TRACE HEAPTRACK_FILE: how far the two are apart, at the sites that matter.

A site is the innermost function with a symbol that is no allocator. It matters for a measure if
either tool gives it a twentieth of that, and for memory at least 1 MiB. Prints heaptrack's number of
allocations, the number of such sites, and the largest difference in each measure, in percent.
"""
import collections
import csv
import functools
import re
import subprocess
import sys

MEASURES = COUNT, BYTES, PEAK, LEAKED = range(4)
NO_SITE = re.compile(r"alloc|operator new|\+0x|^\[", re.IGNORECASE)


def site_of(names):
    return next((name for name in names if name and not NO_SITE.search(name)), "")


def add_up(changes):
    """Each change is a site, a count, and the bytes allocated and freed; or None, between moments."""
    sites = collections.defaultdict(lambda: [0, 0, 0, 0])
    live = peak = 0
    changed = set()
    for change in changes:
        if change:
            site, count, allocated, freed = change
            figures = sites[site]
            figures[COUNT] += count
            figures[BYTES] += allocated
            figures[LEAKED] += allocated - freed
            live += allocated - freed
            changed.add(site)
        elif live > peak:
            peak = live
            for site in changed:
                sites[site][PEAK] = sites[site][LEAKED]
            changed.clear()
    return sites


def output_of(*command):
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace").stdout


def heaptrack_changes(path):
    """The file has a line for each string, address, stack, kind of allocation, allocation and free."""
    strings, functions, stacks, kinds = [""], [""], [None], []

    def names(stack):
        while stack:
            address, stack = stacks[stack]
            yield functions[address]

    site_at = functools.cache(lambda stack: site_of(names(stack)))
    for line in output_of("zstd", "-dcf", path):
        if line[0] in "+-":
            site, size = kinds[int(line[2:], 16)]
            yield (site, 1, size, 0) if line[0] == "+" else (site, 0, 0, size)
            yield None
        elif line[0] == "s":
            strings.append(line.rstrip("\n").split(" ", 2)[2])
        elif line[0] in "ita":
            numbers = [int(word, 16) for word in line.split()[1:]]
            if line[0] == "i":
                functions.append(strings[numbers[2]] if len(numbers) > 2 else "")
            elif line[0] == "t":
                stacks.append(numbers)
            else:
                kinds.append((site_at(numbers[1]), numbers[0]))


def lever_changes(path):
    def query(text):
        return list(csv.reader(output_of("lever", "sql", "--format", "csv", path, text)))[1:]

    stacks = {row[0]: row[1:] for row in query("select id, caller, function from stacks")}

    def names(stack):
        while stack in stacks:
            stack, name = stacks[stack]
            yield name

    site_at = functools.cache(lambda stack: site_of(names(stack)))
    last = None
    # heaptrack leaves mappings out.
    for time, stack, *figures in query(
        "select time_ns, stack, count, bytes, freed_bytes - leaked_bytes from allocations"
        " where not mapped order by time_ns"
    ):
        if time != last:
            yield None
        last = time
        yield (site_at(stack), *map(int, figures))


ours, theirs = add_up(lever_changes(sys.argv[1])), add_up(heaptrack_changes(sys.argv[2]))
compared, worst = set(), []
for measure in MEASURES:
    least = max(sum(figures[measure] for figures in theirs.values()) / 20, (measure != COUNT) << 20)
    differences = []
    for site in set(ours) | set(theirs):
        one, other = ours[site][measure], theirs[site][measure]
        if max(one, other) >= least:
            compared.add(site)
            differences.append(100 * abs(one - other) / max(other, 1))
            if len(sys.argv) > 3:
                print(measure, one, other, site[:80], file=sys.stderr)
    worst.append(f"{max(differences):.1f}" if differences else "-")
print(f"{sum(figures[COUNT] for figures in theirs.values()):,}", len(compared), *worst)
