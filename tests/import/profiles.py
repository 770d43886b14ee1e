"""Writes a small profile of each format into the current folder, for the tests and as the fuzzer's seeds.

Where a format allows, the run is the same: main calls parse for 30 ms and solve for 60, and solve
spends 20 of those in step.
"""
import json
import struct
import zlib

MS = 1000000


def save(name, content):
    with open(name, 'wb') as file:
        file.write(content if isinstance(content, bytes) else content.encode())


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(**fields):
    """f3=7 is the field 3. A list repeats it, a float is a double, and a tuple holds a fixed64."""
    out = b''
    for name, values in fields.items():
        key = int(name[1:]) << 3
        for value in values if isinstance(values, list) else [values]:
            value = value.encode() if isinstance(value, str) else value
            if isinstance(value, bytes):
                out += varint(key | 2) + varint(len(value)) + value
            elif isinstance(value, int):
                out += varint(key) + varint(value)
            else:
                out += varint(key | 1) + (struct.pack('<d', value) if isinstance(value, float) else words(*value))
    return out


def words(*numbers):
    return struct.pack(f'<{len(numbers)}Q', *numbers)


# pprof. Its locations are main, parse, solve, and step inlined into solve.

def pprof(types, samples, **more):
    strings = ['', 'main', 'parse', 'solve', 'step', 'app.c', '/bin/app'] + [word for pair in types for word in pair]
    lines = [[(1, 4)], [(2, 12)], [(3, 22)], [(4, 31), (3, 23)]]
    return message(
        f1=[message(f1=7 + 2 * i, f2=8 + 2 * i) for i in range(len(types))],
        f2=[message(f1=b''.join(map(varint, stack)), f2=values) for stack, values in samples],
        f3=message(f1=1, f5=6),
        f4=[message(f1=i + 1, f2=1, f4=[message(f1=f, f2=n) for f, n in at]) for i, at in enumerate(lines)],
        f5=[message(f1=i, f2=i, f4=5, f5=10 * i - 9) for i in range(1, 5)],
        **more, f6=strings)


STACKS = [([2, 1], 3), ([3, 1], 4), ([4, 1], 2)]
CPU = [('samples', 'count'), ('cpu', 'milliseconds')]
save('cpu.pb', pprof(CPU, [(stack, [n, 10 * n]) for stack, n in STACKS], f10=100 * MS))
save('difference.pb', pprof(CPU, [([2, 1], [-1, -10])]))
save('goroutines.pb', pprof([('goroutine', 'count')], [(stack, [n]) for stack, n in STACKS]))
save('mutex.pb', pprof([('contentions', 'count'), ('delay', 'nanoseconds')], [([2, 1], [2, 5 * MS])]))
save('heap.pb', pprof(
    [('alloc_objects', 'count'), ('alloc_space', 'bytes'), ('inuse_objects', 'count'), ('inuse_space', 'bytes')],
    [([2, 1], [10, 1000, 1, 100]), ([3, 1], [2, 4096, 2, 4096])]))

MAPS = '00400000-00401000 r-xp 00000000 08:01 7  /gone/app\n00500000-00501000 r-xp 00000000 08:01 8  /gone/lib.so\n'
save('gperftools.cpu', words(0, 3, 0, 10000, 0, 3, 1, 0x400010, 6, 2, 0x500010, 0x400020, 0, 1, 0) + MAPS.encode())
save('gperftools.heap', 'heap profile:   1:  100 [  12: 5096] @ heapprofile\n  1:  100 [ 10: 1000] @ 0x400010\n'
     '  0:    0 [  2: 4096] @ 0x500010 0x400020\n\nMAPPED_LIBRARIES:\n' + MAPS)
save('java.contention', '--- contentionz 1 ---\nformat = java\nresolution = microseconds\nsampling period = 100\n'
     '  7  2 @ 0x2 0x1\n\n 0x1 App.main (App.java:4)\n 0x2 App.parse (App.java:12)\n')

# Text

save('stacks.folded', 'main;parse 3\nmain;solve 4\nmain;solve;step 2\n')
save('perf.txt', ''.join(
    f'my app 7/{tid} [001] 5.{i:02}0000:   10000000 cpu-clock:u: \n' +
    ''.join(f'\t{0x1000 + depth:16x} {name}+0x1f (/bin/app)\n' for depth, name in enumerate(stack.split())) + '\n'
    for i, (tid, stack) in enumerate([(7, 'parse main')] * 3 + [(8, 'solve main')] * 4 + [(8, 'step solve main')] * 2)))

# V8. The last sample only says when the one before ends.

NAMES = {1: '(root)', 2: 'main', 3: 'parse', 4: 'solve', 5: 'step', 6: '(idle)'}
CHILDREN = {1: [2, 6], 2: [3, 4], 4: [5]}
PARENTS = {child: parent for parent, children in CHILDREN.items() for child in children}
SAMPLES = [3] * 3 + [4] * 4 + [5] * 2 + [6] * 2


def call(node):
    return {'functionName': NAMES[node], 'url': 'file:///app.js' if 1 < node < 6 else '', 'lineNumber': 10 * node}


save('app.cpuprofile', json.dumps({
    'nodes': [{'id': node, 'callFrame': call(node), 'children': CHILDREN.get(node, []),
               'positionTicks': [{'line': 33, 'ticks': 2}, {'line': 35, 'ticks': 1}] * (node == 3)} for node in NAMES],
    'startTime': 1000, 'endTime': 200000, 'samples': SAMPLES, 'timeDeltas': [10000] * 11}))
NODES = [{'id': node, 'callFrame': call(node), **({'parent': PARENTS[node]} if node > 1 else {})} for node in NAMES]
save('chunks.json', json.dumps([
    {'ph': 'P', 'name': 'ProfileChunk', 'id': '0x1', 'pid': 7, 'tid': 9, 'ts': 90000,
     'args': {'data': {'cpuProfile': {'samples': SAMPLES[5:]}, 'timeDeltas': [10000] * 6}}},
    {'ph': 'P', 'name': 'ProfileChunk', 'id': '0x1', 'pid': 7, 'tid': 9, 'ts': 50000,
     'args': {'data': {'cpuProfile': {'nodes': NODES, 'samples': SAMPLES[:5]}, 'timeDeltas': [10000] * 5}}},
    {'ph': 'P', 'name': 'Profile', 'id': '0x1', 'pid': 7, 'tid': 8, 'ts': 0, 'args': {'data': {'startTime': 0}}}]))
save('frames.json', json.dumps({
    'traceEvents': [],
    'samples': [{'ts': 10000 * i, 'pid': 7, 'tid': 8, 'sf': node} for i, node in enumerate(SAMPLES[:9] + [5])],
    'stackFrames': {node: {'name': NAMES[node], **({'parent': PARENTS[node]} if node > 2 else {})} for node in range(2, 6)}}))

# perf.data, as it is written to a pipe, with two events. Its files are not there, so code goes by their names.

USER, CONTEXT_USER = 2, (1 << 64) - 512
IDENTIFIER, IP, TID, TIME, PERIOD, CALLCHAIN = 1 << 16, 1, 2, 4, 256, 32


def record(kind, body, misc=USER):
    return struct.pack('<IHH', kind, misc, 8 + len(body)) + body


def event(config, number):
    attr = struct.pack('<IIQQQQQ', 0, 64, config, 1, IDENTIFIER | IP | TID | TIME | PERIOD | CALLCHAIN, 0, 1 << 18)
    return record(64, attr.ljust(64, b'\0') + words(number))


def aside(kind, pid, time, body, misc=USER):
    return record(kind, body + words(pid << 32 | pid, time, 1), misc)


def mapping(pid, time, path):
    return aside(1, pid, time, words(pid << 32 | pid, 0x1000, 0x1000, 0) + path.encode().ljust(16, b'\0'))


def sample(pid, time, period, number=1):
    return record(9, words(number, 0x1010, pid << 32 | pid, time, period, 2, CONTEXT_USER, 0x1010))


save('cycles.data', b'PERFILE2' + words(16) + event(1, 2) + event(0, 1) + b''.join([
    sample(8, 4 * MS, 200), sample(8, 7 * MS, 500),  # One core's, which come before the other's.
    mapping(7, 1 * MS, '/gone/shell'), sample(7, 2 * MS, 300), sample(7, 2 * MS, 9999, number=2),
    aside(7, 8, 3 * MS, struct.pack('<4IQ', 8, 7, 8, 7, 3 * MS)),
    aside(3, 8, 5 * MS, words(8 << 32 | 8) + b'app\0\0\0\0\0', USER | 1 << 13), mapping(8, 6 * MS, '/gone/app')]))

# Perfetto

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def trace(*packets):
    return message(f1=list(packets))


def on_own_clock(delta_us, **fields):
    return message(f10=2, f13=2, f8=delta_us, f11=message(**fields))


def on_boot_clock(us, **fields):
    return message(f10=3, f8=1000 * us, f11=message(**fields))


# The first thread's clock counts microseconds from the event before, and starts at 1 ms of boot time.
EVENTS = trace(
    message(f10=1, f6=message(f1=[message(f1=6, f2=0), message(f1=3, f2=5 * MS)])),
    message(f10=1, f60=message(f1=1, f3=message(f1=7, f6='app'))),
    message(f10=1, f60=message(f1=2, f5=1, f4=message(f1=7, f2=7, f5='main'))),
    message(f10=1, f60=message(f1=4, f5=1, f2='bytes', f8=message(f4=10, f5=1))),
    message(f10=2, f13=1, f59=message(f58=64, f11=message(f11=2)),
            f6=message(f1=[message(f1=3, f2=6 * MS), message(f1=64, f2=77, f3=1, f4=1000)]),
            f12=message(f2=[message(f1=1, f2='frame'), message(f1=2, f2='send')], f3=message(f1=1, f2='size'),
                        f4=message(f1=1, f2='app.c', f4=12))),
    on_own_clock(0, f9=BEGIN, f10=1, f34=1, f4=message(f1=1, f11=message(f10='rows', f12=message(f4=3)))),
    on_own_clock(10, f9=BEGIN, f10=2, f47=(5,)),
    on_own_clock(20, f9=END),
    on_own_clock(5, f9=COUNTER, f11=4, f30=2),
    on_own_clock(5, f9=COUNTER, f11=4, f30=3),
    on_own_clock(60, f9=END),
    on_boot_clock(1040, f9=BEGIN, f11=3, f23='receive', f48=(5,)),
    on_boot_clock(1045, f9=INSTANT, f11=3, f23='got'),
    on_boot_clock(1050, f9=END, f11=3),
    on_boot_clock(1060, f11=3, f23='old', f6=message(f2=ord('X'), f3=7)),
    message(f10=1, f60=message(f1=3, f5=1, f4=message(f1=7, f2=8, f5='worker'))))
save('events.pftrace', EVENTS)
save('deflated.pftrace', trace(message(f50=zlib.compress(EVENTS))))
save('lossy.pftrace', EVENTS + trace(message(f10=2, f42=1), on_own_clock(1, f9=BEGIN, f10=1),
                                     message(f10=3, f8=1, f58=200, f11=message(f9=INSTANT, f11=3))))


def switch(ms, leaving, state, coming):
    return message(f1=ms * MS, f2=leaving, f4=message(f2=leaving, f4=state, f5=f'task{coming}', f6=coming))


# 7 runs for 10 ms, sleeps for 20, stands in line for 5 and runs for 15. 8 runs meanwhile, and is preempted.
save('sched.pftrace', trace(
    message(f2=message(f2=message(f1=8, f3=7))),
    message(f1=message(f1=0, f4=message(f1=[35 * MS, 15 * MS], f2=[256, 1], f3=[7, 0], f7=30 * MS, f8=7))),
    message(f1=message(f1=0, f2=[switch(0, 0, 0, 7), message(f1=2 * MS, f2=7, f3=message(f2='B|7|draw\n')),
                                 message(f1=6 * MS, f2=7, f3=message(f2='E|7\n')), switch(10, 7, 1, 8)]))))
