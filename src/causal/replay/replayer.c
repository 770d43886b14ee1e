#include "causal/replay/replayer.h"

#include "util/machine.h"

#include <math.h>

// The most that a wake-up is taken to cost: so many times the typical wait in line after one, or
// where that was not recorded, a time.
#define WAKE_SPREAD 1.5
#define WAKE_NS_GUESS 40e3
#define WAKE_NS_MAX 150e3
#define MISS_OF_NOTE 0.05 // Of the recorded time.

struct job {
	struct trial *trial;
	enum reading reading;
};

double trial_factor(const struct trial *trial, uint32_t context)
{
	double factor = context != CONTEXT_OF_LEVER || trial->keeps_lever;
	for (size_t i = 0; i < trial->count; i++)
		factor *= target_has(trial->changes[i].target, context) ?
				  1 - trial->changes[i].speedup :
				  1;
	return factor;
}

/** Give each member of a crew more or less of its own work, so that all save the same share. */
static void spread_over_crews(const struct model *model, float *factors)
{
	AUTO_FREE struct load {
		double ns, left_ns;
	} *members = allocate(2 * model->crews.count, sizeof(*members));
	struct load *crews = members + model->crews.count;
	for (size_t i = 0; i < model->label_ns.count; i++) {
		struct load *both[] = { &members[model->members[i]],
					&crews[model->crews.items[model->members[i]]] };
		for (size_t j = 0; j < ARRAY_SIZE(both); j++) {
			both[j]->ns += model->label_ns.items[i];
			both[j]->left_ns += model->label_ns.items[i] * factors[i];
		}
	}
	for (size_t i = 0; i < model->label_ns.count; i++) {
		const struct load *member = &members[model->members[i]];
		const struct load *crew = &crews[model->crews.items[model->members[i]]];
		if (!model->members[i])
			continue;
		double own = member->left_ns > 0 ? factors[i] * member->ns / member->left_ns : 1;
		factors[i] = (float)(own * crew->left_ns / crew->ns);
	}
}

/** By label. To be freed. */
static float *factors_for(const struct model *model, const struct trial *trial, uint32_t rules)
{
	AUTO_FREE double *saved_ns = allocate(model->label_ns.count, sizeof(*saved_ns));
	for (size_t i = 0; i < model->charges.count; i++) {
		const struct charge *charge = &model->charges.items[i];
		saved_ns[charge->label] += charge->ns * (1 - trial_factor(trial, charge->context));
	}
	float *factors = allocate(model->label_ns.count, sizeof(*factors));
	for (size_t i = 0; i < model->label_ns.count; i++)
		factors[i] = saved_ns[i] > 0 ?
				     (float)fmax(1 - saved_ns[i] / model->label_ns.items[i], 0) :
				     1;
	if (rules & RULE_BIT(RULE_SHARING))
		spread_over_crews(model, factors);
	return factors;
}

/** By object, or NULL. To be freed. */
static float *splits_for(const struct model *model, const struct trial *trial)
{
	float *splits = NULL;
	for (const struct change *change = trial->changes; change < trial->changes + trial->count;
	     change++) {
		for (size_t i = 0; i < change->target->locks.count; i++) {
			splits = splits ? splits : allocate(model->script.objects, sizeof(*splits));
			splits[change->target->locks.items[i]] = (float)change->speedup;
		}
	}
	return splits;
}

enum replay_flag { LOGS_EVENTS = 1, IN_ORDER = 2 };

static struct outcome replay(const struct replayer *replayer, const struct trial *trial,
			     enum reading reading, unsigned flags, struct script_run *run)
{
	AUTO_FREE float *factors = factors_for(replayer->model, trial, replayer->rules[reading]);
	AUTO_FREE float *splits = splits_for(replayer->model, trial);
	struct script_options options = { .factors = factors,
					  .splits = splits,
					  .cores = trial->cores ? trial->cores : replayer->cores,
					  .wake_ns = replayer->wake_ns,
					  .rules = replayer->rules[reading],
					  .in_order = flags & IN_ORDER,
					  .logs_events = flags & LOGS_EVENTS };
	script_run(run, &options);
	if (run->deadlocked && !options.in_order) {
		options.in_order = true;
		script_run(run, &options);
	}
	return (struct outcome){ .is_known = true,
				 .was_ordered = options.in_order,
				 .broke_locks = run->broke_locks,
				 .slowed_ns = run->slowed_ns,
				 .ns = run->deadlocked ? NAN : run->ns };
}

static void find_gains(const struct replayer *replayer, enum reading reading,
		       const struct script_run *run, double ret[METRICS_MAX])
{
	metrics_compare(replayer->model, &replayer->metrics, &replayer->references[reading], run,
			ret);
	for (size_t i = 0; run->deadlocked && i < METRICS_MAX; i++)
		ret[i] = NAN;
}

static void do_job(const struct replayer *replayer, struct job job, struct script_run *run)
{
	struct outcome outcome = replay(replayer, job.trial, job.reading, 0, run);
	find_gains(replayer, job.reading, run, outcome.gains);
	if (outcome.broke_locks) {
		replay(replayer, job.trial, job.reading, IN_ORDER, run);
		find_gains(replayer, job.reading, run, outcome.ordered_gains);
	}
	job.trial->outcomes[job.reading] = outcome;
}

struct shift {
	const struct replayer *replayer;
	size_t next;
};

static void *work(void *argument)
{
	struct shift *shift = argument;
	const struct replayer *replayer = shift->replayer;
	CLEANUP(script_run_deinit) struct script_run run;
	script_run_init(&run, &replayer->model->script);
	for (size_t job; (job = FETCH_ADD(&shift->next, 1)) < replayer->jobs.count;)
		do_job(replayer, replayer->jobs.items[job], &run);
	return NULL;
}

size_t replayer_ask(struct replayer *replayer, struct trial *trial, enum reading reading)
{
	if (trial->outcomes[reading].is_known || !replayer_differs(replayer, reading))
		return 0;
	trial->outcomes[reading].is_known = true;
	VECTOR_PUSH(&replayer->jobs, (struct job){ trial, reading });
	return 1;
}

size_t replayer_ask_all(struct replayer *replayer, struct trial *trial)
{
	size_t count = 0;
	for (enum reading reading = 0; reading < READINGS; reading++)
		count += replayer_ask(replayer, trial, reading);
	return count;
}

void replayer_run(struct replayer *replayer)
{
	if (!replayer->jobs.count)
		return;
	struct shift shift = { .replayer = replayer };
	struct crew crew = { 0 };
	crew_start(&crew, (unsigned)LESSER(machine_threads(), replayer->jobs.count) - 1, work,
		   &shift);
	work(&shift);
	crew_join(&crew);
	replayer->jobs.count = 0;
}

void replayer_trace(const struct replayer *replayer, const struct trial *trial,
		    struct script_run *ret)
{
	script_run_init(ret, &replayer->model->script);
	replay(replayer, trial, READING_LIKELY, LOGS_EVENTS, ret);
}

/** By how much the likely reading, with nothing changed, is longer than the run really was. */
static double excess_ns(const struct replayer *replayer, struct script_run *run)
{
	return replay(replayer, &(struct trial){ .keeps_lever = true }, READING_LIKELY, 0, run).ns -
	       (double)replayer->model->recording.wall_ns;
}

static double longest_wake_ns(const struct recording *recording)
{
	VECTOR(int64_t) waits = { 0 };
	for (size_t i = 0; i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		size_t stride = thread->pauses.count / 1000 + 1;
		for (size_t j = 0; j < thread->pauses.count; j += stride) {
			const struct pause *pause = &thread->pauses.items[j];
			if (pause->kind != WAIT_CORE && pause->end > pause->woken)
				VECTOR_PUSH(&waits, pause->end - pause->woken);
		}
	}
	VECTOR_SORT(&waits, by_int64);
	int64_t typical = waits.count ? waits.items[waits.count / 2] : 0;
	free(waits.items);
	return typical ? fmin(WAKE_SPREAD * (double)typical, WAKE_NS_MAX) : WAKE_NS_GUESS;
}

/** How long a thread takes to wake is what the replay otherwise lacks, within reason. */
static double fit_wake_ups(struct replayer *replayer, struct script_run *run)
{
	replayer->wake_ns = 0;
	double least = excess_ns(replayer, run);
	if (!(least < -1e-4 * (double)replayer->model->recording.wall_ns))
		return least;
	replayer->wake_ns = longest_wake_ns(&replayer->model->recording);
	double most = excess_ns(replayer, run);
	if (!(most > 0))
		return most;
	replayer->wake_ns *= least / (least - most);
	return excess_ns(replayer, run);
}

void replayer_init(struct replayer *replayer, const struct model *model, struct metrics metrics)
{
	const struct recording *recording = &model->recording;
	*replayer = (struct replayer){
		.model = model,
		.metrics = metrics,
		.cores = (double)(recording->cores ? recording->cores :
						     (int64_t)recording->threads.count + 1),
		.rules = { [READING_LIKELY] = model->likely_rules,
			   [READING_LOOSE] = RULE_BIT(RULE_SURE),
			   [READING_TIGHT] = model->rules },
	};
	CLEANUP(script_run_deinit) struct script_run run;
	script_run_init(&run, &model->script);
	// Without its sleeps the run is too short, so they were no way of waiting.
	double excess = fit_wake_ups(replayer, &run);
	if (excess < -MISS_OF_NOTE * (double)recording->wall_ns &&
	    model->rules & RULE_BIT(RULE_POLLING)) {
		replayer->rules[READING_LIKELY] |= RULE_BIT(RULE_POLLING);
		excess = fit_wake_ups(replayer, &run);
	}
	replayer->recorded_ns = (double)recording->wall_ns + excess;
	for (enum reading reading = 0; reading < READINGS; reading++) {
		if (!replayer_differs(replayer, reading))
			continue;
		replayer->unchanged.outcomes[reading] =
			replay(replayer, &replayer->unchanged, reading, 0, &run);
		reference_init(&replayer->references[reading], model, &replayer->metrics, &run);
	}
}

void replayer_deinit(struct replayer *replayer)
{
	metrics_deinit(&replayer->metrics);
	for (enum reading reading = 0; reading < READINGS; reading++)
		reference_deinit(&replayer->references[reading]);
	free(replayer->jobs.items);
}
