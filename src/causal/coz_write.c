#include "causal/coz_write.h"

#include <math.h>
#include <stdio.h>

static void begin(struct coz_writer writer, const char *type)
{
	out_text(writer.out, writer.json ? "{\"type\":\"" : "");
	out_text(writer.out, type);
	out_text(writer.out, writer.json ? "\"" : "");
}

static void end(struct coz_writer writer)
{
	out_text(writer.out, writer.json ? "}\n" : "\n");
}

static void put_key(struct coz_writer writer, const char *key)
{
	out_text(writer.out, writer.json ? ",\"" : "\t");
	for (; *key; key++)
		out_bytes(writer.out, writer.json && *key == '-' ? "_" : key, 1);
	out_text(writer.out, writer.json ? "\":" : "=");
}

static void put_whole(struct coz_writer writer, const char *key, double value)
{
	put_key(writer, key);
	lvr_out_int(writer.out, llround(value));
}

static void put_text(struct coz_writer writer, const char *key, const char *text)
{
	if (!text)
		return;
	put_key(writer, key);
	if (writer.json) {
		lvr_out_json_string(writer.out, str_from(text));
		return;
	}
	for (; *text; text++) {
		char escape[8];
		bool plain = (unsigned char)*text >= ' ' && strncmp(text, "\\x", 2) != 0;
		out_bytes(writer.out, plain ? text : escape,
			  plain ? 1 : (size_t)snprintf(escape, sizeof(escape), "\\x%02x", *text));
	}
}

/** After Coz's own keys, for readers that take fields by position. */
static void put_kind(struct coz_writer writer, const struct causal_target *target)
{
	if (target->kind == TARGET_LINE)
		return;
	put_text(writer, "kind", target_kind_names[target->kind]);
	put_text(writer, "source", target->source);
}

void coz_write_startup(struct coz_writer writer, int64_t realtime_ns, const char *engine,
		       uint64_t build)
{
	begin(writer, "startup");
	put_key(writer, "time");
	lvr_out_int(writer.out, realtime_ns);
	put_text(writer, "engine", engine);
	put_whole(writer, "build", (double)build);
	end(writer);
}

static void write_reading(struct coz_writer writer, const struct causal_profile *profile,
			  const struct experiment *experiment, const struct causal_reading *reading)
{
	const struct causal_point *point = &profile->points.items[reading->point];
	begin(writer, point->latency ? "latency-point" : "throughput-point");
	put_text(writer, "name", point->name);
	if (point->latency) {
		// The viewer reads a whole number here, so the mean is rounded up or down in turn.
		double dither = fmod((double)experiment->number * M_SQRT2, 1);
		put_whole(writer, "arrivals", reading->arrivals);
		put_whole(writer, "departures", reading->visits);
		put_whole(writer, "difference",
			  floor(reading->load_ns / fmax(experiment->duration_ns, 1) + dither));
		put_whole(writer, "in-flight-time", reading->load_ns);
	} else {
		put_whole(writer, "delta", reading->visits);
	}
	if (reading->unaligned)
		put_whole(writer, "unaligned", 1);
	end(writer);
}

void coz_write_experiment(struct coz_writer writer, const struct causal_profile *profile,
			  const struct experiment *experiment)
{
	const struct causal_target *target = &profile->targets.items[experiment->target];
	char speedup[32];
	bool round = fabs(experiment->speedup * 100 - rint(experiment->speedup * 100)) < 1e-9;
	snprintf(speedup, sizeof(speedup), "%.*f", round ? 2 : 6, experiment->speedup);

	begin(writer, "experiment");
	put_text(writer, "selected", target->name);
	put_key(writer, "speedup");
	out_text(writer.out, speedup);
	put_whole(writer, "duration", experiment->duration_ns);
	put_whole(writer, "selected-samples", experiment->samples);
	put_kind(writer, target);
	put_whole(writer, "run", (double)experiment->run);
	put_whole(writer, "number", (double)experiment->number);
	put_whole(writer, "cpu", experiment->cpu_ns);
	put_whole(writer, "delay", experiment->delay_ns);
	put_whole(writer, "unseen", experiment->unseen_ns);
	put_whole(writer, "points", experiment->readings);
	end(writer);
	for (uint32_t i = 0; i < experiment->readings; i++)
		write_reading(writer, profile, experiment,
			      &profile->readings.items[experiment->first_reading + i]);
}

static void put_totals(struct coz_writer writer, struct causal_totals totals)
{
	put_whole(writer, "count", totals.samples);
	put_whole(writer, "cpu", totals.cpu_ns);
	put_whole(writer, "undisturbed", totals.undisturbed_ns);
}

void coz_write_runtime(struct coz_writer writer, int64_t ns, struct causal_totals totals)
{
	begin(writer, "runtime");
	put_whole(writer, "time", (double)ns);
	put_totals(writer, totals);
	end(writer);
}

void coz_write_samples(struct coz_writer writer, const struct causal_target *target,
		       struct causal_totals totals)
{
	begin(writer, "samples");
	put_text(writer, "location", target->name);
	put_totals(writer, totals);
	put_kind(writer, target);
	put_text(writer, "process", target->process);
	put_text(writer, "text", target->text);
	end(writer);
}
