#include "compile/trial/pair.h"

#include "util/machine.h"
#include "util/nomalloc/sys.h"

#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// Linux gives a thread this many times the CPU time of one whose nice value is 1 higher.
#define WEIGHT_OF_A_STEP 1.25
#define STEPS_MAX 8

struct slowed {
	struct pair_side side;
	int steps;
};

/** In a thread of its own, since a nice value cannot be lowered again. Its programs inherit it. */
static void *run_slowed(void *argument)
{
	const struct slowed *slowed = argument;
	id_t thread = (id_t)syscall(SYS_gettid);
	setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + slowed->steps);
	slowed->side.run(slowed->side.argument);
	return NULL;
}

void pair_run(struct pair_side first, struct pair_side second, unsigned worker)
{
	cpu_set_t allowed = { 0 }, one = { 0 };
	sched_getaffinity(0, sizeof(allowed), &allowed);
	worker %= (unsigned)GREATER(CPU_COUNT(&allowed), 1);
	for (size_t core = 0, seen = 0; core < CPU_SETSIZE; core++) {
		if (CPU_ISSET(core, &allowed) && seen++ == worker)
			CPU_SET(core, &one);
	}
	sched_setaffinity(0, sizeof(one), &one);

	bool in_order = first.expected_ns >= second.expected_ns;
	struct pair_side longer = in_order ? first : second, shorter = in_order ? second : first;
	double steps = log(fmax(longer.expected_ns, 1) / fmax(shorter.expected_ns, 1)) /
		       log(WEIGHT_OF_A_STEP);
	struct slowed slowed = { shorter, (int)lround(fmin(steps, STEPS_MAX)) };
	struct crew crew = { 0 };
	crew_start(&crew, 1, run_slowed, &slowed);
	if (!crew.count)
		shorter.run(shorter.argument);
	longer.run(longer.argument);
	crew_join(&crew);
	sched_setaffinity(0, sizeof(allowed), &allowed);
}
