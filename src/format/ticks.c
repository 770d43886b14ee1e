#include "format/ticks.h"

#include <stdlib.h>
#include <string.h>

#define CALIBRATION_NS 200000

#if defined(__x86_64__)
#include <cpuid.h>

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/"

static enum clock_kind choose_counter(const char **ret_reason)
{
	char sources[256];
	unsigned a, b, c, d;

	*ret_reason = "the TSC";
	// The kernel has compared the cores' counters, which CPUID does not vouch for.
	if (lvr_read_text(CLOCKSOURCE "current_clocksource", sources, sizeof(sources)) &&
	    strcmp(sources, "tsc\n") == 0)
		return CLOCK_KIND_COUNTER;
	if (!__get_cpuid(0x80000007, &a, &b, &c, &d) || !(d & 1u << 8)) {
		*ret_reason = "the TSC is not invariant";
		return CLOCK_KIND_MONOTONIC;
	}
	if (lvr_read_text(CLOCKSOURCE "available_clocksource", sources, sizeof(sources)) &&
	    !strstr(sources, "tsc ")) {
		*ret_reason = "the kernel found the TSC unstable";
		return CLOCK_KIND_MONOTONIC;
	}
	return CLOCK_KIND_COUNTER;
}
#elif defined(__aarch64__)
static enum clock_kind choose_counter(const char **ret_reason)
{
	// The architecture requires one rate and one value on all cores.
	*ret_reason = "cntvct";
	return CLOCK_KIND_COUNTER;
}
#else
static enum clock_kind choose_counter(const char **ret_reason)
{
	*ret_reason = "lever knows no counter for this processor";
	return CLOCK_KIND_MONOTONIC;
}
#endif

enum clock_kind lvr_ticks_choose(const char **ret_reason)
{
	const char *wish = secure_getenv("LEVER_CLOCK");
	if (wish && strcmp(wish, "monotonic") == 0) {
		*ret_reason = "LEVER_CLOCK asks for it";
		return CLOCK_KIND_MONOTONIC;
	}
	return choose_counter(ret_reason);
}

struct clock_sync lvr_ticks_sync(enum clock_kind clock)
{
	if (clock != CLOCK_KIND_COUNTER) {
		int64_t ns = lvr_monotonic_ns();
		return (struct clock_sync){ (uint64_t)ns, ns };
	}

	// The narrowest of a few brackets is the one that nothing interrupted.
	struct clock_sync best = { 0 };
	uint64_t narrowest = UINT64_MAX;
	for (int i = 0; i < 4; i++) {
		uint64_t before = counter_read();
		int64_t ns = lvr_monotonic_ns();
		uint64_t width = counter_read() - before;
		if (width <= narrowest) {
			narrowest = width;
			best = (struct clock_sync){ before + width / 2, ns };
		}
	}
	return best;
}

void lvr_ticks_calibrate(enum clock_kind clock, struct clock_sync ret[2])
{
	ret[0] = lvr_ticks_sync(clock);
	// Bounded, because a preloaded library may have frozen the clock.
	for (int i = 0; i < 10000; i++) {
		ret[1] = lvr_ticks_sync(clock);
		if (ret[1].ns - ret[0].ns >= CALIBRATION_NS)
			break;
	}
}
