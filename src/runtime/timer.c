#include "runtime/guard.h"
#include "util/nomalloc/out.h"

#include <lever/lever.h>

struct lever_timer lever_timer_start(const char *name)
{
	return (struct lever_timer){ name ? name : "timer", lvr_monotonic_ns() };
}

int64_t lever_timer_stop(struct lever_timer *timer)
{
	if (!timer || !timer->name)
		return 0;
	long long ns = lvr_monotonic_ns() - timer->start_ns;
	const char *name = timer->name;
	timer->name = NULL;

	struct guard guard;
	if (!lvr_guard_enter(&guard))
		return ns;
	// stderr may be a full pipe.
	lvr_guard_relax(&guard);
	// In integers, since the program's locale may have a decimal comma.
	long long unit = ns >= NS_PER_S ? NS_PER_S : ns >= NS_PER_MS ? NS_PER_MS : 1000;
	const char *symbol = unit == NS_PER_S ? "s" : unit == NS_PER_MS ? "ms" : "us";
	lvr_say("%.*s: %lld.%03lld %s", (int)lvr_utf8_shorten(str_from(name), 900), name, ns / unit,
		ns % unit / (unit / 1000), symbol);
	lvr_guard_leave(&guard);
	return ns;
}
