/* The tool's side of the shared memory: a thread that makes the tables and takes the samples. */
#ifndef LEVER_PROFILE_SAMPLER_H
#define LEVER_PROFILE_SAMPLER_H

#include "profile/code_index.h"
#include "util/error.h"
#include "util/machine.h"

/** "timer" keeps perf out of it, and so has an agent sample from within the program. */
#define SAMPLER_VARIABLE "LEVER_SAMPLER"

/** Has work to do on the sampler's thread, before tables are made. */
struct assistant {
	void (*assist)(struct assistant *assistant);
};

struct sampler {
	struct sampler_shm *shm;
	struct code_index code;
	int fd;
	int perf_fd; // Held open, as the system's first and last such events are slow to set up.
	int perf_error; // Why only timers are used, or 0.
	uint64_t samples;
	uint64_t too_deep, broken_off, folded,
		read_late; // Samples, by what became of their stacks.

	// The user sets these. They are called on the sampler's thread.
	void (*take)(struct sampler *sampler, const struct shm_sample *sample);
	/** After each batch, with the experiments' `step` from before it. Returns a time to rest.
	 */
	int64_t (*review)(struct sampler *sampler, uint32_t step);

	struct assistant *assistant; // Or NULL.

	struct crew crew;
	// Futex: there is work. It is the shared memory's, unless that is a BPF map.
	uint32_t *doorbell;
	uint32_t own_doorbell;
	bool stopping;
	uint64_t slots, taken; // The shared memory has copies, which the program could change.
	int64_t stuck_since;
};

/** Why perf's task clock cannot be used, as an errno value; or 0 and an open event. */
int sampler_try_perf(int *ret_fd);

/** Spin through some ticks of a running clock with this period. Returns what one takes, in ns. */
uint32_t sampler_time_ticks(uint32_t period_ns);

/** With a NULL `shm`, it makes one. */
struct error *sampler_init(struct sampler *sampler, struct scope_options scope,
			   struct sampler_shm *shm);
void sampler_deinit(struct sampler *sampler);

/** Have the command load the agent and find the shared memory. */
struct error *sampler_prepare(const struct sampler *sampler, const char *agent,
			      struct strings *environment);

/** Serve until sampler_stop(), which takes the last samples. It may be started again. */
struct error *sampler_start(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

/** Count a sample, with these enum sample_flag. Those from the shared memory count themselves. */
void sampler_count(struct sampler *sampler, uint32_t flags);

/** What went unsampled, and which stacks lack callers. */
void sampler_report(const struct sampler *sampler, struct result *result);

/** Why no process joined the shared memory, and what to do. To be freed. */
char *sampler_why_absent(const char *command);

#endif
