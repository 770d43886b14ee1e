#include "cli/help.h"

const struct topic topics[] = {
	{ "zones", "Marking the parts of a program to time",
	  "Include <lever/lever.h> and link with $(pkg-config --cflags --libs lever).\n"
	  "\n"
	  "  LEVER_ZONE(\"name\");          time the enclosing scope\n"
	  "  LEVER_FUNCTION();            the same, named after the function\n"
	  "  LEVER_ZONE_DYNAMIC(text);    the same, with a name made at run time\n"
	  "  LEVER_BEGIN(\"name\");         open a zone that no scope fits\n"
	  "  LEVER_END();                 and close it\n"
	  "  LEVER_COUNTER(\"name\", x);    a value over time\n"
	  "  LEVER_MARK(\"name\");          an instant\n"
	  "  LEVER_FLOW_BEGIN(id);        link this zone\n"
	  "  LEVER_FLOW_END(id);          to this one, on another thread\n"
	  "  LEVER_THREAD_NAME(text);     name the calling thread\n"
	  "  LEVER_TIMER(text);           print the scope's time on stderr\n"
	  "\n"
	  "Record with 'lever record', with LEVER_OUTPUT set, or between\n"
	  "lever_session_begin(name, path) and lever_session_end(). With -DLEVER_DISABLE\n"
	  "it all compiles to nothing.\n" },
	{ "formats", "The files that lever reads and writes",
	  "lever reads, by content and not by name:\n"
	  "\n"
	  "  .lever traces\n"
	  "  Chrome's Trace Event Format: an array, an object or an event a line, in\n"
	  "  UTF-8 or UTF-16\n"
	  "\n"
	  "Either may be compressed with gzip or zstd. A trace argument is a file, a folder\n"
	  "to search, or - for stdin. 'lever export' writes:\n"
	  "\n"
	  "  .json, .json.gz  for chrome://tracing and ui.perfetto.dev\n"
	  "  .pftrace         Perfetto's protobuf: smaller and faster, but not read back\n"
	  "  .sqlite          the tables of 'lever sql'\n"
	  "  .folded          stacks for flamegraph.pl and speedscope, in nanoseconds\n" },
	{ "limits", "What is too large to read",
	  "A Chrome trace is refused at the first of these that it passes:\n"
	  "\n"
	  "  1,000       levels of JSON within one event; zones may nest without limit\n"
	  "  4 MiB       in one name\n"
	  "  64 MiB      in one event, or in all that comes before \"traceEvents\"\n"
	  "  10,000,000  distinct names and ids\n"
	  "  200 times   its compressed size, once past 256 MiB; decompress it first\n"
	  "  half        of the memory here, at 24 bytes an event and with args as text\n"
	  "\n"
	  "Memory for a .lever trace follows its names and threads, not its length; but\n"
	  "device operations are held, at about 140 bytes each.\n"
	  "\n"
	  "For 'lever build', the first three and the fifth hold for a compiler's trace. A\n"
	  "file that is read whole, such as Ninja's or a trace for 'prepare', may be 1 GiB,\n"
	  "and there may be 1,000 slices.\n" },
	{ "environment", "Variables that lever and its library obey",
	  "  LEVER_OUTPUT=FILE      record to FILE: a Chrome trace if it ends in .json,\n"
	  "                         else a .lever trace; %p becomes the pid, %h the host\n"
	  "  LEVER_KEEP_LAST=SIZE   like --keep-last, for LEVER_OUTPUT and sessions\n"
	  "  LEVER_CLOCK=monotonic  use clock_gettime(), not the processor's counter\n"
	  "  LEVER_THREADS=N        read traces on N threads (default: one a core)\n"
	  "  LEVER_MPI_SYNC=SECONDS wait so long for all ranks to measure clocks; 0: do not\n"
	  "  LEVER_SAMPLER=timer    sample by timers within the program, not by perf\n"
	  "  LEVER_BPF_LOG=1        show why the kernel refuses the kernel engine\n"
	  "  PARALLEL_LEVEL=N       like --jobs, for 'lever build run'\n"
	  "  NO_COLOR=1             print no colour\n" },
	{ "status", "Exit statuses",
	  "  0  done\n"
	  "  1  the job failed, or --fail-over tripped\n"
	  "  2  wrong usage\n"
	  "\n"
	  "'lever record' and 'lever causal run' exit as the program did: 128 plus the\n"
	  "signal if one ended it, 126 or 127 if it could not be run, and 1 if it succeeded\n"
	  "but nothing could be saved. Being ended by --duration is no failure.\n"
	  "'lever build run' exits 128 plus the signal if it is interrupted.\n" },
	{ 0 },
};
