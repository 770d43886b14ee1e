#include "causal/replay/study.h"

#include "util/units.h"

#include <math.h>

// Every target is replayed once. Then the best have their other speedups and readings replayed,
// for as long as this many steps last, and in any case this many times.
#define STEPS_BUDGET 3e7
#define REPLAYS_MIN 40

static const double speedups[SPEEDUPS] = { 0.25, 0.5, 0.75, 0.9 };
#define RANKED 1 // In `speedups`.

/** A lock can be gone altogether, and code cannot. */
static double speedup_for(const struct replay_target *target, size_t trial)
{
	return target->kind == REPLAY_LOCK && trial == SPEEDUPS - 1 ? 1 : speedups[trial];
}

/** Each of the targets has a speedup in `fixed`, which is NAN for a whole curve. */
static struct replay_curve *add_curve(struct replay_study *study,
				      const struct replay_target *targets, const double *fixed,
				      size_t count)
{
	struct replay_curve curve = { count == 1 ? targets : NULL, .count = 1 };
	for (size_t i = 0; i < count; i++) {
		format_append(&curve.name, "%s%s", i ? " + " : "", targets[i].name);
		curve.count = isnan(fixed[i]) ? SPEEDUPS : curve.count;
	}
	unsigned cores = study->options->cores;
	if (!count)
		curve.name = format("%u core%s", cores, plural(cores));
	curve.ranked = curve.count > 1 ? RANKED : 0;
	for (size_t i = 0; i < curve.count; i++) {
		curve.trials[i] = (struct trial){ .count = count, .cores = cores };
		for (size_t j = 0; j < count; j++)
			curve.trials[i].changes[j] =
				(struct change){ &targets[j], isnan(fixed[j]) ?
								      speedup_for(&targets[j], i) :
								      fixed[j] };
	}
	VECTOR_PUSH(&study->curves, curve);
	return &VECTOR_LAST(&study->curves);
}

static struct error *add_choices(struct replay_study *study, const char *path)
{
	static const char *const missing[REPLAY_KINDS] = {
		[REPLAY_FUNCTION] = "time in",
		[REPLAY_LINE] = "time in",
		[REPLAY_ZONE] = "time in",
		[REPLAY_WAIT] = "wait for a timer, a device or another program at",
		[REPLAY_LOCK] = "lock",
		[REPLAY_KERNEL] = "wait for a kernel named",
		[REPLAY_COPY] = "wait for a copy named",
	};
	const struct whatif_options *options = study->options;
	double fixed[WHATIF_CHOICES_MAX];
	for (size_t i = 0; i < options->choice_count; i++) {
		const struct whatif_choice *choice = &options->choices[i];
		const char *lister = choice->kind >= REPLAY_KERNEL ? "gpu" : "summary";
		fixed[i] = choice->speedup;
		if (!replay_targets_add(&study->model, choice->kind, choice->name, &study->targets))
			return error_create(
				ERROR_NO_MATCH,
				"--%s: %s has no %s '%s'; 'lever %s' lists those it has",
				replay_kind_names[choice->kind], path, missing[choice->kind],
				choice->name, lister);
	}
	if (options->choice_count != 1)
		add_curve(study, study->targets.items, fixed, options->choice_count);
	for (size_t i = 0; i < options->choice_count; i++)
		add_curve(study, &study->targets.items[i], &fixed[i], 1);
	for (size_t i = 0; i < study->curves.count; i++) {
		for (size_t j = 0; j < study->curves.items[i].count; j++)
			replayer_ask_all(&study->replayer, &study->curves.items[i].trials[j]);
	}
	replayer_run(&study->replayer);
	return NULL;
}

static bool are_twins(const struct model *model, const struct replay_target *a,
		      const struct replay_target *b)
{
	return a->kind != REPLAY_LOCK && b->kind != REPLAY_LOCK &&
	       memcmp(a->contexts, b->contexts, context_words(model) * sizeof(uint64_t)) == 0;
}

static struct replay_curve *replayed_for(struct replay_study *study,
					 const struct replay_curve *curve)
{
	return &study->curves.items[(curve->twin ? curve->twin : curve) - study->curves.items];
}

static void refine_the_best(struct replay_study *study)
{
	const struct whatif_options *options = study->options;
	AUTO_FREE struct standing *standings = replay_study_rank(study, 0);
	size_t budget =
		(size_t)fmax(STEPS_BUDGET / (double)study->model.script.steps.count, REPLAYS_MIN);
	size_t count = options->is_brief ? LESSER(study->curves.count, 2 * options->top) :
					   study->curves.count;
	for (size_t i = 0, spent = 0; i < count && spent < budget; i++) {
		struct replay_curve *curve = replayed_for(study, standings[i].curve);
		for (size_t j = 0; j < curve->count; j++)
			spent += replayer_ask_all(&study->replayer, &curve->trials[j]);
	}
	replayer_run(&study->replayer);
}

static void add_all(struct replay_study *study)
{
	double fixed = study->options->has_speedup ? study->options->speedup : NAN;
	replay_targets_find(&study->model, &study->targets);
	for (size_t i = 0; i < study->targets.count; i++)
		add_curve(study, &study->targets.items[i], &fixed, 1);
	struct replay_curve *curves = study->curves.items;
	for (size_t i = 0; i < study->curves.count; i++) {
		for (size_t j = 0; j < i && !curves[i].twin; j++)
			curves[i].twin =
				are_twins(&study->model, curves[i].target, curves[j].target) ?
					&curves[j] :
					NULL;
		if (!curves[i].twin)
			replayer_ask(&study->replayer, &curves[i].trials[curves[i].ranked],
				     READING_LIKELY);
	}
	replayer_run(&study->replayer);
	refine_the_best(study);
}

struct error *replay_study_run(struct replay_study *study, const struct trace *trace,
			       struct catalog *catalog, const struct whatif_options *options)
{
	*study = (struct replay_study){ .options = options };
	struct recording *recording = &study->model.recording;
	recording_read(recording, catalog, trace->activity);
	recording->trace_start = trace->source ? trace->source->start : recording->origin;
	if (!recording->threads.count)
		return error_failed("%s: no thread was recorded", trace->path);
	int error = trace->source ?
			    recording_add_zones(recording, trace->source, options->progress) :
			    0;
	if (!error && trace->source)
		error = recording_add_devices(recording, catalog, trace->source);
	if (error)
		return trace_error(trace, error);

	model_build(&study->model);
	struct metrics metrics;
	metrics_find(&study->model, options->progress, &metrics);
	if (!metrics.count)
		return error_create(
			ERROR_NO_MATCH,
			"--progress: %s has no progress point or zone named '%s' that is passed "
			"several times",
			trace->path, options->progress);
	replayer_init(&study->replayer, &study->model, metrics);
	path_find(&study->replayer, &study->replayer.unchanged, &study->path);
	doubts_find(&study->replayer, &study->path, &study->doubts);
	if (options->choice_count || options->cores)
		return add_choices(study, trace->path);
	add_all(study);
	return NULL;
}

void replay_study_deinit(struct replay_study *study)
{
	for (size_t i = 0; i < study->curves.count; i++)
		free(study->curves.items[i].name);
	free(study->curves.items);
	doubts_deinit(&study->doubts);
	path_deinit(&study->path);
	replay_targets_deinit(&study->targets);
	replayer_deinit(&study->replayer);
	model_deinit(&study->model);
}

struct estimate curve_estimate(const struct replay_study *study, const struct replay_curve *curve,
			       size_t trial, size_t metric)
{
	curve = curve->twin ? curve->twin : curve;
	if (curve->trials[trial].outcomes[READING_LIKELY].is_known)
		return estimate_of(&study->replayer, &study->doubts, &curve->trials[trial], metric);

	// A curve bends down if at all, so it lies between the line and the level of its known
	// point.
	const struct trial *known = &curve->trials[curve->ranked];
	struct estimate point = estimate_of(&study->replayer, &study->doubts, known, metric);
	double scale = curve->trials[trial].changes->speedup / known->changes->speedup;
	double bound = trial_bound(&study->replayer, &curve->trials[trial]) *
		       (1 + 2 * curve->target->luck);
	return (struct estimate){ point.gain * scale, fmin(point.low, point.low * scale),
				  fmax(point.high * scale, fmin(point.high, bound)), point.doubt };
}
