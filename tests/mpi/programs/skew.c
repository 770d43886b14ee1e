/*
 * Preloaded, it gives CLOCK_MONOTONIC an offset and a drift, as another host's would have.
 * SKEW="OFFSET_NS PPM SINCE_NS": the drift counts from that time.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static int (*real)(clockid_t, struct timespec *);
static int64_t offset_ns, ppm, since_ns;

int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (!real) {
		char *text = getenv("SKEW");
		if (text) {
			offset_ns = strtoll(text, &text, 10);
			ppm = strtoll(text, &text, 10);
			since_ns = strtoll(text, &text, 10);
		}
		real = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
	}
	int result = real(clock, time);
	if (result != 0 || clock != CLOCK_MONOTONIC)
		return result;
	int64_t ns = time->tv_sec * 1000000000LL + time->tv_nsec;
	ns += offset_ns + (ns - since_ns) * ppm / 1000000;
	*time = (struct timespec){ ns / 1000000000, ns % 1000000000 };
	return 0;
}
