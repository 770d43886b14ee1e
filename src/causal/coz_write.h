/* Records of a causal profile, in either of Coz's forms. docs/causal.md lists them. */
#ifndef LEVER_CAUSAL_COZ_WRITE_H
#define LEVER_CAUSAL_COZ_WRITE_H

#include "causal/profile.h"
#include "util/nomalloc/out.h"

struct coz_writer {
	struct out *out;
	bool json;
	uint64_t run;
};

void coz_write_startup(struct coz_writer writer, int64_t realtime_ns, const char *engine,
		       const struct program_build *build);

/** With its readings. */
void coz_write_experiment(struct coz_writer writer, const struct causal_profile *profile,
			  const struct experiment *experiment);

void coz_write_runtime(struct coz_writer writer, int64_t ns, struct causal_totals totals);
void coz_write_samples(struct coz_writer writer, const struct causal_target *target,
		       struct causal_totals totals);

#endif
