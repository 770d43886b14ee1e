#include "causal/replay/doubts.h"

#include "causal/replay/stacking.h"
#include "util/units.h"

#include <math.h>

#define Z_95 1.96
// What the replay is off by where nothing in the recording is in doubt; `./dev bench replay`.
#define METHOD_MARGIN 0.015
#define METHOD_MARGIN_PER_GAIN 0.02
// Three threads on two cores each get a half, or all, of one.
#define SATURATED_MARGIN_PER_GAIN 0.08
#define THREADS_MARGIN 0.003 // Cores differ in speed, which shifts who waits for whom.
#define CROWDED_WEIGHT 0.1 // A burst of other load changes little but when threads run.
#define STACKED_WEIGHT 0.5
#define NEWBORN_WEIGHT \
	0.4 // Of new threads: so many may begin behind their creator, in another run.
#define UNEVENNESS_WEIGHT 0.4 // Each thread meets both fast and slow spells.
#define HINGE_OF_NOTE 0.1 // A gain this far from linear hinges wholly on other threads.

#define DOUBT_OF_NOTE 0.02
#define MISS_MAX 0.25
#define SPINNING_MAX 0.5
#define HIDDEN_WORK_MAX 0.05

static double summed_share(const struct recording *recording)
{
	double ns = 0;
	for (size_t i = 0; i < recording->objects.count; i++) {
		const struct object *lock = &recording->objects.items[i];
		ns += lock->summed ? (double)GREATER(lock->wait_ns, lock->blocked_ns) : 0;
	}
	double lives_ns = 0;
	for (size_t i = 0; i < recording->threads.count; i++)
		lives_ns += (double)thread_running_ns(&recording->threads.items[i]);
	return ns > 0 ? ns / (lives_ns + ns) : 0;
}

/** Of the run, on the thread that spun most. With `least` SPIN_FOR_THREAD, that is all spinning. */
static double spinning_share(const struct recording *recording, enum spin least)
{
	double most = 0;
	for (size_t i = 0; i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		double ns = 0;
		for (size_t j = 0; j < thread->samples.count; j++) {
			if (thread->samples.items[j].spin >= least)
				ns += (double)thread->samples.items[j].ns;
		}
		most = fmax(most, ns);
	}
	return fmin(most / fmax((double)recording->wall_ns, 1), 1);
}

static char *refusal_for(const struct replayer *replayer, const struct doubts *doubts)
{
	const struct model *model = replayer->model;
	double replayed_ns = replayer->recorded_ns;
	if (!(replayed_ns > 0) || model->recording.wall_ns <= 0)
		return format(
			"its threads' events contradict each other, so it cannot be replayed");
	if (model->hidden_work_ns > HIDDEN_WORK_MAX * (double)model->recording.wall_ns)
		return format(
			"threads worked for %s while they were at a barrier, as with OpenMP's tasks, "
			"which the replay does not model",
			show_ns(llround(model->hidden_work_ns)).text);
	if (fabs(doubts->miss) - doubts->crowded > MISS_MAX)
		return format("with nothing changed, the replay takes %s and the run took %s",
			      show_ns(llround(replayed_ns)).text,
			      show_ns(model->recording.wall_ns).text);
	double spinning = spinning_share(&model->recording, SPIN_FOR_UNKNOWN);
	if (spinning > SPINNING_MAX)
		return format("a thread spent %s of the run spinning, and nothing says what for",
			      show_share(spinning).text);
	return NULL;
}

void doubts_find(const struct replayer *replayer, const struct critical_path *path,
		 struct doubts *ret)
{
	const struct model *model = replayer->model;
	double wall_ns = fmax((double)model->recording.wall_ns, 1);
	*ret = (struct doubts){
		.path = path,
		.miss = replayer->recorded_ns / wall_ns - 1,
		.spinning = spinning_share(&model->recording, SPIN_FOR_THREAD),
		.blind = path->blind_ns / wall_ns,
		.summed = summed_share(&model->recording),
	};
	ret->crowded = fmax(fmin(-ret->miss, model->in_line_ns / wall_ns), 0);
	ret->by_others = fmax(ret->crowded - model->recording.tool_ns / wall_ns, 0);
	ret->stacked = fmin(stacked_share(&model->recording, replayer->cores), ret->by_others);
	double newborn = NEWBORN_WEIGHT * newborn_share(&model->recording, replayer->cores);
	ret->stacked = fmax(ret->stacked, newborn > DOUBT_OF_NOTE ? newborn : 0);
	const struct outcome *likely = &replayer->unchanged.outcomes[READING_LIKELY];
	ret->saturated = fmin((replayer->cores + 1) * likely->slowed_ns / likely->ns, 1);
	for (uint32_t i = 0; i < model->context_ns.count; i++) {
		if (model_context(model, i)->kind == CONTEXT_RUNNING)
			ret->cpu_ns += model->context_ns.items[i];
	}
	ret->refusal = refusal_for(replayer, ret);
}

void doubts_deinit(struct doubts *doubts)
{
	free(doubts->refusal);
}

void doubts_warn(const struct replayer *replayer, const struct doubts *doubts,
		 struct result *result)
{
	if (doubts->refusal) {
		result_warn(result,
			    "no gains are given: %s; 'lever causal run' measures them instead",
			    doubts->refusal);
		return;
	}
	if (doubts->by_others > 2 * DOUBT_OF_NOTE)
		result_warn(
			result,
			"threads waited for cores that the program was not using, which cost %s of "
			"the run; the gains are for an idle machine, and their intervals are wider",
			show_share(doubts->by_others).text);
	if (fabs(doubts->miss) - doubts->crowded > 2 * DOUBT_OF_NOTE)
		result_warn(
			result,
			"with nothing changed, the replay is %s %s than the run; the intervals are wider",
			show_share(fabs(doubts->miss)).text,
			doubts->miss < 0 ? "shorter" : "longer");
	if (replayer->model->cut_off && replayer->metrics.items->kind == METRIC_WALL)
		result_warn(result,
			    "the recording ended before the program did, so a gain is in the time "
			    "that its busy threads took for the work that was recorded");
}

double trial_bound(const struct replayer *replayer, const struct trial *trial)
{
	double ns = 0;
	for (size_t i = 0; i < trial->count; i++)
		ns += trial->changes[i].speedup * trial->changes[i].target->ns;
	return trial->cores ? 1 : fmin(ns / replayer->unchanged.outcomes[READING_LIKELY].ns, 1);
}

static const char *const rule_doubts[RULES] = {
	[RULE_ORDER] = "what threads needed of each other at a condition",
	[RULE_RENDEZVOUS] = "meetings that did not block were not seen",
	[RULE_DELIVERY] = "whether a send waits for its receiver",
	[RULE_BLIND] = "waits with no known waker",
	[RULE_PACING] = "a thread may sleep in a loop to wait for another",
	[RULE_SUSPECTED] = "what work on the GPU waited for",
	[RULE_DEPTH] = "how much a queue can hold",
	[RULE_UNTESTED] = "whether threads would wait where they never did",
	[RULE_POLLING] = "a thread may sleep in a loop to wait for another",
	[RULE_TURNS] = "the order in which an event loop serves its connections",
	[RULE_SHARING] = "whether threads share out their work unseen",
	[RULE_OUTSIDE] = "whether the load from outside would keep up",
};

/** Of the rules in which a reading differs from the likely one, the one most likely to matter. */
static const char *doubt_of(const struct replayer *replayer, enum reading reading)
{
	uint32_t rules = replayer->rules[reading] ^ replayer->rules[READING_LIKELY];
	const double *uses = replayer->model->rule_ns;
	enum rule most = (enum rule)__builtin_ctz(rules);
	for (enum rule rule = most; rule < RULES; rule++)
		most = rules & RULE_BIT(rule) && uses[rule] > uses[most] ? rule : most;
	return rule_doubts[most];
}

struct widening {
	struct estimate estimate;
	double most;
};

static void widen(struct widening *widening, double below, double above, const char *doubt)
{
	widening->estimate.low -= below;
	widening->estimate.high += above;
	if (below + above > widening->most) {
		widening->most = below + above;
		widening->estimate.doubt = doubt;
	}
}

static void take_in(struct widening *widening, double gain, const char *doubt)
{
	widen(widening, fmax(widening->estimate.low - gain, 0),
	      fmax(gain - widening->estimate.high, 0), doubt);
}

/** Each reading that the recording allows lies within the interval. */
static void bracket(const struct replayer *replayer, const struct trial *trial, size_t metric,
		    struct widening *widening)
{
	const char *const lock_order = "the order in which locks are taken";
	const struct estimate *estimate = &widening->estimate;
	double bound = fmax(trial_bound(replayer, trial), estimate->gain);
	for (enum reading reading = 0; reading < READINGS; reading++) {
		const struct outcome *outcome = &trial->outcomes[reading];
		if (!replayer_differs(replayer, reading))
			continue;
		if (!outcome->is_known || outcome->was_ordered || isnan(outcome->gains[metric]))
			widen(widening, fmax(estimate->low, 0), fmax(bound - estimate->high, 0),
			      outcome->was_ordered ?
				      lock_order :
			      outcome->is_known && reading != READING_LIKELY ?
				      doubt_of(replayer, reading) :
				      "it was not replayed in full; name it to have that");
		else if (reading != READING_LIKELY)
			take_in(widening, outcome->gains[metric], doubt_of(replayer, reading));
		if (outcome->broke_locks)
			take_in(widening, outcome->ordered_gains[metric], lock_order);
	}
}

/**
 * The replay shares cores evenly and leaves none idle. Linux does neither: with more threads than
 * cores it favours some, and it may keep two on one core until a fix changes how long they run.
 */
static void doubt_scheduler(const struct doubts *doubts, const struct trial *trial, double bound,
			    struct widening *widening)
{
	double gain = widening->estimate.gain, saved_ns = 0;
	for (size_t i = 0; i < trial->count; i++)
		saved_ns += trial->changes[i].speedup * trial->changes[i].target->cpu_ns;
	if (saved_ns > 0 && !trial->cores)
		take_in(widening,
			gain + doubts->saturated * (fmin(saved_ns / doubts->cpu_ns, 1) - gain),
			"which threads get a core when there are too few");
	widen(widening, STACKED_WEIGHT * doubts->stacked * fabs(gain),
	      fmin(fmin(doubts->stacked, MISS_MAX) * (1 - gain), bound),
	      "threads may have shared a core while another was free");
}

/**
 * Where cores change their speed, as a shared host's do, one thread may have run slower than
 * another. That moves the point at which the other takes over from the target.
 */
static double unevenness_margin(const struct replayer *replayer, const struct doubts *doubts,
				const struct trial *trial, double gain)
{
	double linear = 0; // The gain if the critical path stayed as it is.
	for (uint32_t i = 0; trial->count && i < replayer->model->context_ns.count; i++)
		linear += doubts->path->context_ns[i] / doubts->path->ns *
			  (1 - trial_factor(trial, i));
	double hinges = fmin(fabs(linear - gain) / HINGE_OF_NOTE, 1);
	return UNEVENNESS_WEIGHT * replayer->model->recording.unevenness * hinges *
	       fmax(1 - gain, 0);
}

/** For the luck of sampling, and the method's own error. */
static double margin_of(const struct replayer *replayer, const struct doubts *doubts,
			const struct trial *trial, double gain, double bound)
{
	double luck = 0;
	for (size_t i = 0; i < trial->count; i++)
		luck = fmax(luck, trial->changes[i].target->luck);
	double fixed =
		METHOD_MARGIN + (replayer->model->recording.threads.count > 1 ? THREADS_MARGIN : 0);
	double per_gain = METHOD_MARGIN_PER_GAIN + SATURATED_MARGIN_PER_GAIN * doubts->saturated;
	return hypot(Z_95 * luck * gain, fmin(fixed, bound) + per_gain * fabs(gain));
}

struct estimate estimate_of(const struct replayer *replayer, const struct doubts *doubts,
			    const struct trial *trial, size_t metric)
{
	double gain = trial->outcomes[READING_LIKELY].gains[metric];
	if (doubts->refusal || !isfinite(gain))
		return (struct estimate){ .gain = NAN, .low = NAN, .high = NAN };
	struct widening widening = { { .gain = gain, .low = gain, .high = gain }, DOUBT_OF_NOTE };
	bracket(replayer, trial, metric, &widening);

	// Time that is not understood can hide a gain, or take it up.
	double bound = fmax(trial_bound(replayer, trial), fabs(gain)),
	       room = fmax(bound - widening.estimate.high, 0);
	double miss = fabs(doubts->miss) - (1 - CROWDED_WEIGHT) * doubts->crowded;
	widen(&widening,
	      doubts->spinning > DOUBT_OF_NOTE / 2 ?
		      fmax(widening.estimate.low, 0) *
			      fmin(doubts->spinning / DOUBT_OF_NOTE / 10, 1) :
		      0,
	      fmin(2 * doubts->spinning, room), "threads that spin");
	doubt_scheduler(doubts, trial, bound, &widening);
	widen(&widening, 0, fmin(doubts->blind, room), rule_doubts[RULE_BLIND]);
	widen(&widening, doubts->summed * bound, doubts->summed * bound,
	      "a lock that was too busy to log");
	double slack = miss * fmax(fabs(gain), bound / 2);
	widen(&widening, slack, slack,
	      doubts->crowded > miss ? "other load on the machine" :
				       "the replay misses the recorded time");

	double margin = margin_of(replayer, doubts, trial, gain, bound);
	double uneven = hypot(margin, unevenness_margin(replayer, doubts, trial, gain)) - margin;
	widen(&widening, uneven, uneven, "the machine's speed changed during the run");
	widening.estimate.low -= margin;
	widening.estimate.high = fmin(widening.estimate.high + margin, 1);
	return widening.estimate;
}
