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
	  "lever reads .lever traces, which it knows by content. A trace argument may be a\n"
	  "file, a folder to search, or - for stdin.\n"
	  "\n"
	  "'lever export' writes:\n"
	  "\n"
	  "  .json      Chrome's Trace Event Format, for chrome://tracing and Perfetto\n"
	  "  .pftrace   Perfetto's protobuf, which is smaller and loads faster\n" },
	{ "environment", "Variables that lever and its library obey",
	  "  LEVER_OUTPUT=FILE      record to FILE: a Chrome trace if it ends in .json,\n"
	  "                         else a .lever trace; %p becomes the process id\n"
	  "  LEVER_KEEP_LAST=SIZE   like --keep-last, for LEVER_OUTPUT and sessions\n"
	  "  LEVER_CLOCK=monotonic  use clock_gettime(), not the processor's counter\n"
	  "  NO_COLOR=1             print no colour\n" },
	{ "status", "Exit statuses",
	  "  0  done\n"
	  "  1  the job failed\n"
	  "  2  wrong usage\n"
	  "\n"
	  "'lever record' exits as the program did: 128 plus the signal if one ended it,\n"
	  "126 or 127 if it could not be run, and 1 if it succeeded but nothing that it\n"
	  "recorded could be saved.\n" },
	{ 0 },
};
