/*
 * How fast is the machine while a program is recorded? On a shared host that changes by up to a
 * factor of two within seconds, which a comparison of two recordings must not blame on the program.
 */
#ifndef LEVER_RECORD_SPEED_PROBE_H
#define LEVER_RECORD_SPEED_PROBE_H

#include <stdint.h>

#define SPEED_PROBES_KEPT 128

/** Starts zeroed. */
struct speed_probe {
	int64_t first_at, last_at;
	double weighted_ns, weights;
	int64_t count, recent_ns[SPEED_PROBES_KEPT];
};

/** Time a fixed loop of some 50 us, if that is due: at every call at first, and then ever less
 * often. */
void speed_probe_poll(struct speed_probe *probe);

/** The CPU time that the loop took, on average over the recording; or 0 if that is unknown. */
int64_t speed_probe_ns(const struct speed_probe *probe);

/** By what fraction that time typically strayed; or 0. */
double speed_probe_unevenness(const struct speed_probe *probe);

#endif
