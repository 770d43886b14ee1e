#include "zones/diff/profiles.h"

#include "import/import.h"
#include "util/progress.h"
#include "zones/diff/diff.h"
#include "zones/diff/folder.h"

#include <math.h>
#include <unistd.h>

// A short program is sampled faster than usual, to get about this many samples a run.
#define SAMPLES_WANTED 1000
#define RATE_MIN_HZ 1000
#define RATE_MAX_HZ 5000
#define WAITING_SHARE_MIN 0.02 // Of the wall time. Less is not worth recording.

static void remove_round(const char *folder, size_t number)
{
	for (enum side side = SIDE_BASELINE; side < SIDES; side++) {
		AUTO_FREE char *path = comparison_trace_path(folder, side, number);
		unlink(path);
	}
}

/** One run of each under `lever record`. If either is cut short, neither trace is kept. */
static struct error *record_round(struct runner *runner, const struct profiles_plan *plan,
				  size_t number, bool with_waits)
{
	double hz = SAMPLES_WANTED * NS_PER_S / plan->cpu_ns;
	AUTO_FREE char *rate = format("%.0f", fmax(RATE_MIN_HZ, fmin(hz, RATE_MAX_HZ)));
	struct error *err = NULL;
	for (enum side side = SIDE_BASELINE; side < SIDES && !err && !runner->stop; side++) {
		AUTO_FREE char *path = comparison_trace_path(plan->folder, side, number);
		AUTO_FREE char *step = format("%s, run %zu", side_names[side], number);
		progress_step("profiling", step, 0);
		const char *words[] = { "/proc/self/exe",
					"record",
					"--sample",
					"--rate",
					rate,
					"-o",
					path,
					with_waits ? "--waits" : "--",
					with_waits ? "--" : NULL,
					NULL };
		err = runner_run(runner, side, words);
	}
	if (err || runner->stop)
		remove_round(plan->folder, number);
	return err;
}

struct pilot {
	struct import import;
	bool waits;
};

static struct error *take_pilot(struct import *import, struct trace *trace)
{
	int64_t blocked_ns = 0;
	FOR_EACH_ACTIVITY(event, trace->activity, ACTIVITY_BIT(ACTIVITY_WAIT))
	{
		if (wait_is_compared(event->wait.kind))
			blocked_ns = add_ns(blocked_ns, event->ns - event->wait.in_line_ns);
	}
	CONTAINER_OF(import, struct pilot, import)->waits |=
		blocked_ns &&
		(double)blocked_ns >= WAITING_SHARE_MIN * (double)activity_wall_ns(trace->activity);
	trace_destroy(trace);
	return NULL;
}

/** Whether either side was blocked for a time that matters, in the first round. */
static struct error *read_pilot(const char *folder, bool *ret_waits)
{
	CLEANUP(result_deinit) struct result warnings = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	struct pilot pilot = {
		.import = { .catalog = &catalog, .result = &warnings, .take = take_pilot }
	};
	AUTO_FREE char *baseline = comparison_trace_path(folder, SIDE_BASELINE, 1);
	AUTO_FREE char *current = comparison_trace_path(folder, SIDE_CURRENT, 1);
	struct error *err = import_paths(&pilot.import, (char *[]){ baseline, current }, SIDES);
	*ret_waits = pilot.waits;
	return err;
}

/*
 * Recording waits costs time in every function that takes a lock, which skews the functions'
 * shares. So if a first round shows no waiting, it is made again, and the rest too, with samples
 * alone.
 */
struct error *profiles_record(struct runner *runner, const struct profiles_plan *plan,
			      size_t *ret_rounds)
{
	bool with_waits = true;
	for (*ret_rounds = 0; *ret_rounds < plan->rounds;) {
		struct error *err = record_round(runner, plan, *ret_rounds + 1, with_waits);
		if (err || runner->stop)
			return err;
		++*ret_rounds;
		if (lvr_monotonic_ns() >= plan->due)
			break;
		if (*ret_rounds > 1 || !with_waits)
			continue;
		err = read_pilot(plan->folder, &with_waits);
		if (err || !with_waits) {
			remove_round(plan->folder, 1);
			*ret_rounds = 0;
		}
		if (err)
			return err;
	}
	return NULL;
}
