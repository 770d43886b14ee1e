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
	for (size_t i = 0; i < profile->points.count; i++)
		free(profile->points.items[i].name);
	free(profile->targets.items);
	free(profile->points.items);
	free(profile->experiments.items);
	free(profile->readings.items);
	lvr_intern_deinit(&profile->target_keys);
	lvr_intern_deinit(&profile->point_keys);
}

uint32_t causal_add_target(struct causal_profile *profile, enum target_kind kind, const char *name,
			   const char *source)
{
	source = kind == TARGET_LINE ? name : source;
	AUTO_FREE char *key = format("%d %zu %s%s", kind, strlen(name), name, source ? source : "");
	uint32_t id = intern_number(&profile->target_keys, str_from(key));
	if (id == profile->targets.count)
		VECTOR_PUSH(
			&profile->targets,
			(struct causal_target){ .kind = kind,
						.name = format("%s", name),
						.source = source ? format("%s", source) : NULL });
	return id;
}

uint32_t causal_add_point(struct causal_profile *profile, const char *name, bool latency)
{
	AUTO_FREE char *key = format("%d %s", latency, name);
	uint32_t id = intern_number(&profile->point_keys, str_from(key));
	if (id == profile->points.count)
		VECTOR_PUSH(&profile->points, (struct causal_point){ format("%s", name), latency });
	return id;
}

void causal_add_experiment(struct causal_profile *profile, struct experiment experiment)
{
	experiment.first_reading = (uint32_t)profile->readings.count;
	experiment.readings = 0;
	VECTOR_PUSH(&profile->targets.items[experiment.target].experiments,
		    (uint32_t)profile->experiments.count);
	VECTOR_PUSH(&profile->experiments, experiment);
}

void causal_add_reading(struct causal_profile *profile, struct causal_reading reading)
{
	VECTOR_PUSH(&profile->readings, reading);
	VECTOR_LAST(&profile->experiments).readings++;
}

struct causal_reading causal_reading_of(const struct causal_profile *profile,
					const struct experiment *experiment, uint32_t point)
{
	for (uint32_t i = 0; i < experiment->readings; i++) {
		if (profile->readings.items[experiment->first_reading + i].point == point)
			return profile->readings.items[experiment->first_reading + i];
	}
	return (struct causal_reading){ .point = point };
}

double causal_share(const struct causal_profile *profile, uint32_t number)
{
	const struct causal_target *target = &profile->targets.items[number];
	if (target->kind == TARGET_WAIT)
		return NAN;
	if (target->totals.cpu_ns && target->whole.cpu_ns)
		return target->totals.cpu_ns / target->whole.cpu_ns;
	return target->whole.samples ? target->totals.samples / target->whole.samples : NAN;
}

void causal_totals_add(struct causal_totals *to, struct causal_totals more)
{
	to->samples += more.samples;
	to->cpu_ns += more.cpu_ns;
	to->undisturbed_ns += more.undisturbed_ns;
}
