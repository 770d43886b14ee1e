#include "causal/profile.h"

#include "util/number.h"

#include <math.h>

const char *const target_kind_names[TARGET_KINDS] = { "line",	"function", "zone",
						      "kernel", "process",  "waiting" };

void causal_profile_deinit(struct causal_profile *profile)
{
	for (size_t i = 0; i < profile->targets.count; i++) {
		struct causal_target *target = &profile->targets.items[i];
		free(target->name);
		free(target->source);
		free(target->text);
		free(target->process);
		free(target->experiments.items);
	}
	for (size_t i = 0; i < profile->points.count; i++) {
		free(profile->points.items[i].name);
		self_checker_deinit(&profile->points.items[i].checker);
	}
	free(profile->targets.items);
	free(profile->points.items);
	free(profile->experiments.items);
	free(profile->readings.items);
	free(profile->spans.items);
	free(profile->build_experiments.items);
	program_builds_deinit(&profile->builds);
	lvr_intern_deinit(&profile->span_keys);
	lvr_intern_deinit(&profile->target_keys);
	lvr_intern_deinit(&profile->point_keys);
}

uint32_t causal_add_target(struct causal_profile *profile, enum target_kind kind, const char *name,
			   const char *source)
{
	source = kind == TARGET_LINE ? name : source;
	AUTO_FREE char *key = format("%u %d %zu %s%s", profile->build, kind, strlen(name), name,
				     source ? source : "");
	uint32_t id = intern_number(&profile->target_keys, str_from(key));
	if (id == profile->targets.count)
		VECTOR_PUSH(
			&profile->targets,
			(struct causal_target){ .kind = kind,
						.name = format("%s", name),
						.source = source ? format("%s", source) : NULL });
	return id;
}

static char *point_key(uint32_t build, const char *name, bool latency)
{
	return format("%u %d %s", build, latency, name);
}

uint32_t causal_add_point(struct causal_profile *profile, const char *name, bool latency)
{
	AUTO_FREE char *key = point_key(profile->build, name, latency);
	uint32_t id = intern_number(&profile->point_keys, str_from(key));
	if (id == profile->points.count)
		VECTOR_PUSH(&profile->points, (struct causal_point){ .name = format("%s", name),
								     .latency = latency,
								     .build = profile->build });
	return id;
}

uint32_t causal_find_point(const struct causal_profile *profile, uint32_t build, const char *name,
			   bool latency)
{
	AUTO_FREE char *key = point_key(build, name, latency);
	return lvr_intern_find(&profile->point_keys, str_from(key));
}

void causal_add_experiment(struct causal_profile *profile, struct experiment experiment)
{
	experiment.first_reading = (uint32_t)profile->readings.count;
	experiment.readings = 0;
	VECTOR_PUSH(&profile->targets.items[experiment.target].experiments,
		    (uint32_t)profile->experiments.count);
	VECTOR_PUSH(&profile->experiments, experiment);
	while (profile->build_experiments.count <= profile->build)
		VECTOR_PUSH(&profile->build_experiments, 0);
	profile->build_experiments.items[profile->build]++;
}

void cost_sums_add(struct cost_sums *sums, double cost, double visits)
{
	sums->count++;
	sums->cost += cost;
	sums->visits += visits;
	sums->cost_squares += cost * cost;
	sums->visit_squares += visits * visits;
	sums->products += cost * visits;
}

/** To the target's latest experiment. */
static void extend_span(struct causal_profile *profile, uint32_t target, uint32_t point)
{
	uint64_t key = (uint64_t)target << 32 | point;
	size_t end = profile->targets.items[target].experiments.count;
	uint32_t id = intern_number(&profile->span_keys, STR_OF(key));
	if (id == profile->spans.count)
		VECTOR_PUSH(&profile->spans, (struct causal_span){ target, point, end - 1, end });
	profile->spans.items[id].end = end;
}

struct causal_span causal_span_of(const struct causal_profile *profile, uint32_t target,
				  uint32_t point)
{
	uint64_t key = (uint64_t)target << 32 | point;
	uint32_t id = lvr_intern_find(&profile->span_keys, STR_OF(key));
	return id == INTERN_NONE ? (struct causal_span){ target, point, 0, 0 } :
				   profile->spans.items[id];
}

void causal_add_reading(struct causal_profile *profile, struct causal_reading reading)
{
	struct experiment *experiment = &VECTOR_LAST(&profile->experiments);
	struct causal_point *point = &profile->points.items[reading.point];
	if (point->last_experiment == profile->experiments.count)
		return;
	point->last_experiment = (uint32_t)profile->experiments.count;
	point->probe_ns = reading.probe_ns;
	point->visited += reading.visits > 0;
	point->unaligned += reading.visits > 0 && reading.unaligned;
	point->visits += reading.visits;
	if (experiment->speedup < 1e-6) {
		double cost = point->latency ? reading.load_ns : experiment->duration_ns;
		cost_sums_add(&point->baselines, cost, reading.visits);
		self_checker_add(&point->checker, experiment, cost / reading.visits);
	}
	experiment->probe_ns += reading.visits * reading.probe_ns;
	extend_span(profile, experiment->target, reading.point);

	VECTOR_PUSH(&profile->readings, reading);
	struct causal_reading *own = &profile->readings.items[experiment->first_reading];
	uint32_t at = experiment->readings++;
	for (; at && own[at - 1].point > reading.point; at--)
		own[at] = own[at - 1];
	own[at] = reading;
}

int causal_by_point(const void *left, const void *right)
{
	return COMPARE(((const struct causal_reading *)left)->point,
		       ((const struct causal_reading *)right)->point);
}

struct causal_reading causal_reading_of(const struct causal_profile *profile,
					const struct experiment *experiment, uint32_t point)
{
	struct causal_reading none = { .point = point };
	const struct causal_reading *found =
		experiment->readings ?
			bsearch(&none, &profile->readings.items[experiment->first_reading],
				experiment->readings, sizeof(none), causal_by_point) :
			NULL;
	return found ? *found : none;
}

double causal_share(const struct causal_profile *profile, uint32_t number)
{
	const struct causal_target *target = &profile->targets.items[number];
	if (target->kind == TARGET_WAIT)
		return NAN;
	// Only its own waits count, or idle threads would dilute every share.
	double whole_ns = target->whole.cpu_ns + target->totals.waited_ns;
	if (target->totals.cpu_ns && whole_ns)
		return target->totals.cpu_ns / whole_ns;
	return target->whole.samples ? target->totals.samples / target->whole.samples : NAN;
}

void causal_totals_add(struct causal_totals *to, struct causal_totals more)
{
	to->samples += more.samples;
	to->cpu_ns += more.cpu_ns;
	to->undisturbed_ns += more.undisturbed_ns;
	to->probe_ns += more.probe_ns;
	to->probed_ns += more.probed_ns;
	to->waited_ns += more.waited_ns;
	to->locking_ns += more.locking_ns;
	to->colliding_ns += more.colliding_ns;
}
