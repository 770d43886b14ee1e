#include "causal/experiments/refusal.h"

#include "util/nomalloc/sys.h"
#include "util/units.h"

// The first experiment ends after about a third of this, once its target has been found.
#define ENOUGH_NS (500 * NS_PER_MS)
#define LENGTHS_NEEDED 3 // A baseline and an experiment, each with its time to settle.
#define VISITS_NEEDED 20
#define UNSAMPLED_CPU_NS (200 * NS_PER_MS)
#define UNSAMPLED_PARTS 10 // One part in this many was sampled, or less.
#define IDLE_PARTS 10 // A program that runs for one part in this many is mostly waiting.

#define refuse(...) error_failed("no experiments: " __VA_ARGS__)

bool refusal_is_cut_short(const struct run_outcome *outcome)
{
	return (outcome->ending == ENDED_BY_DURATION || outcome->ending == ENDED_BY_USER) &&
	       outcome->longest_ns < ENOUGH_NS;
}

struct error *refusal_of_sampling(const struct run_facts *facts)
{
	const struct run_outcome *outcome = &facts->outcome;
	if (outcome->ending == ENDED_BY_FAILURE &&
	    (facts->end_to_end || outcome->longest_ns < ENOUGH_NS))
		return refuse("%s failed, with status %d; %s", outcome->command, outcome->status,
			      facts->end_to_end ? "only runs that succeed are measured" :
						  "see that it runs without lever");
	if (outcome->dropped_samples > facts->samples && outcome->longest_ns >= ENOUGH_NS)
		return refuse(
			"%s of %s samples were dropped before lever had read their code; "
			"profile a process that lasts longer, or for longer",
			show_count((int64_t)outcome->dropped_samples).text,
			show_count((int64_t)(outcome->dropped_samples + facts->samples)).text);
	if (!facts->in_kernel && outcome->cpu_ns >= UNSAMPLED_CPU_NS &&
	    facts->sampled_ns < outcome->cpu_ns / UNSAMPLED_PARTS)
		return refuse(
			"only %s of the command's %s of CPU time could be sampled; the rest was "
			"in processes that are static or very brief, or lost lever's variables "
			"from their environment; try --engine kernel",
			show_ns(facts->sampled_ns).text, show_ns(outcome->cpu_ns).text);
	return NULL;
}

/** The run ended before it had lasted for `needed_ns`. */
static struct error *ended_early(const struct run_facts *facts, int64_t needed_ns)
{
	const struct run_outcome *outcome = &facts->outcome;
	struct shown lasted = show_ns(outcome->longest_ns);
	if (facts->experiment_ns && needed_ns > ENOUGH_NS)
		return refuse("with --experiment-time %s, the first takes about %s, and the run "
			      "lasted %s; shorten the one or lengthen the other",
			      show_ns(facts->experiment_ns).text, show_ns(needed_ns).text,
			      lasted.text);
	if (outcome->ending == ENDED_BY_DURATION)
		return refuse("--duration ran out after %s; allow a few seconds", lasted.text);
	if (outcome->ending == ENDED_BY_USER)
		return refuse("lever was interrupted after %s; allow a few seconds", lasted.text);
	if (!outcome->command)
		return refuse("the processes ended after %s; they need to run for a few seconds",
			      lasted.text);
	return refuse("%s too short, with %s visit%s to progress points in %s; it needs a few "
		      "seconds, so give it more work, or use --end-to-end --runs 20",
		      outcome->runs > 1 ? "each run was" : "the run was",
		      show_count((int64_t)(facts->visits / outcome->runs)).text,
		      plural(facts->visits / outcome->runs), lasted.text);
}

static bool mostly_waited(const struct run_facts *facts)
{
	return facts->outcome.longest_ns >= ENOUGH_NS &&
	       facts->sampled_ns < facts->outcome.longest_ns / IDLE_PARTS;
}

static struct error *no_target(const struct run_facts *facts)
{
	if (mostly_waited(facts))
		return refuse(
			"the program mostly waited or had no core, with %s of CPU time in %s; put it under "
			"load, or %s",
			show_ns(facts->sampled_ns).text, show_ns(facts->outcome.longest_ns).text,
			facts->in_kernel ? "name a wait with --fixed-wait" :
					   "try its waits as targets with --engine kernel");
	if (facts->samples < TELLING_SAMPLES)
		return refuse("the run was too short to be sampled; give it more work");
	return refuse("no line or function in scope has 1%% of the samples, other than a thread's "
		      "outermost; compile the program with -g, or name a target with "
		      "--fixed-function");
}

static struct error *no_whole_run(const struct run_facts *facts)
{
	const struct run_outcome *outcome = &facts->outcome;
	if (outcome->ending == ENDED_BY_DURATION || outcome->ending == ENDED_BY_USER)
		return refuse("%s during run %lu, and --end-to-end measures only whole runs",
			      outcome->ending == ENDED_BY_USER ? "lever was interrupted" :
								 "--duration ran out",
			      outcome->runs);
	if (!facts->has_target)
		return no_target(facts);
	if (outcome->runs == 1)
		return refuse(
			"a single run had gone too far by the time that its target was found; "
			"give --runs 20, or fix a target");
	return refuse("it took %lu runs to find a target, which left none to try it in; give more "
		      "--runs",
		      outcome->runs);
}

struct error *refusal_of_run(const struct run_facts *facts)
{
	if (facts->end_to_end)
		return no_whole_run(facts);
	int64_t lasted_ns = facts->outcome.longest_ns;
	int64_t needed_ns = GREATER(ENOUGH_NS, LENGTHS_NEEDED * facts->experiment_ns);
	if (lasted_ns < needed_ns)
		return ended_early(facts, needed_ns);
	uint64_t visits = facts->visits / facts->outcome.runs;
	if (visits < VISITS_NEEDED)
		return refuse(
			"progress points had only %lu visit%s in %s, and it takes %d; put one "
			"where the program passes more often, or use --end-to-end --runs 20",
			visits, plural(visits), show_ns(lasted_ns).text, VISITS_NEEDED);
	if (facts->visited_ns < GREATER(needed_ns / 2, lasted_ns / 10))
		return refuse(
			"all %s visits to progress points came in one burst, in a run of %s; put "
			"one in the part that takes the time, or use --end-to-end --runs 20",
			show_count((int64_t)facts->visits).text, show_ns(lasted_ns).text);
	if (!facts->has_target)
		return no_target(facts);
	return refuse("the targets did not run for long enough while progress points were being "
		      "visited; put a point in the same part of the program, or use --end-to-end "
		      "--runs 20");
}
