#include "causal/coz_write.h"

#include "util/nomalloc/json_writer.h"

#include <math.h>
#include <stdio.h>

/** One line: a JSON object, or its type and then tab-separated KEY=VALUE. */
struct record {
	struct out *out;
	bool is_json;
	struct json_writer json;
};

static struct record begin(struct coz_writer writer, const char *type)
{
	struct record record = { writer.out, writer.json, { .out = writer.out } };
	if (record.is_json) {
		json_open(&record.json, NULL, '{');
		json_put_str(&record.json, "type", str_from(type));
	} else {
		out_text(record.out, type);
	}
	return record;
}

static void end(struct record *record)
{
	if (record->is_json)
		json_close(&record->json, '}');
	out_char(record->out, '\n');
}

/** Keys have underscores in JSON, and hyphens otherwise. */
static void put_key(struct record *record, const char *key)
{
	if (record->is_json) {
		json_begin_value(&record->json, key);
		return;
	}
	out_char(record->out, '\t');
	for (; *key; key++)
		out_bytes(record->out, *key == '_' ? "-" : key, 1);
	out_char(record->out, '=');
}

static void put_whole(struct record *record, const char *key, double value)
{
	put_key(record, key);
	lvr_out_int(record->out, llround(value));
}

static void put_unless_zero(struct record *record, const char *key, double value)
{
	if (value)
		put_whole(record, key, value);
}

static void put_text(struct record *record, const char *key, const char *text)
{
	if (!text)
		return;
	put_key(record, key);
	if (record->is_json) {
		lvr_json_quote(&record->json, str_from(text));
		return;
	}
	for (; *text; text++) {
		char escape[8];
		bool plain = (unsigned char)*text >= ' ' && strncmp(text, "\\x", 2) != 0;
		out_bytes(record->out, plain ? text : escape,
			  plain ? 1 : (size_t)snprintf(escape, sizeof(escape), "\\x%02x", *text));
	}
}

/** After Coz's own keys, for readers that take fields by position. */
static void put_kind(struct record *record, const struct causal_target *target)
{
	if (target->kind == TARGET_LINE)
		return;
	put_text(record, "kind", target_kind_names[target->kind]);
	put_text(record, "source", target->source);
}

void coz_write_startup(struct coz_writer writer, int64_t realtime_ns, const char *engine,
		       const struct program_build *build)
{
	struct record record = begin(writer, "startup");
	put_key(&record, "time");
	lvr_out_int(record.out, realtime_ns);
	put_text(&record, "engine", engine);
	put_whole(&record, "build", build->files.count ? (double)build->files.items[0].code : 0);
	put_whole(&record, "run", (double)writer.run);
	AUTO_FREE char *files = program_build_list(build);
	put_text(&record, "files", files);
	end(&record);
}

static void write_reading(struct coz_writer writer, const struct causal_profile *profile,
			  const struct experiment *experiment, const struct causal_reading *reading)
{
	const struct causal_point *point = &profile->points.items[reading->point];
	struct record record = begin(writer, point->latency ? "latency-point" : "throughput-point");
	put_text(&record, "name", point->name);
	if (point->latency) {
		// The viewer reads a whole number here, so the mean is rounded up or down in turn.
		double dither = fmod((double)experiment->number * M_SQRT2, 1);
		put_whole(&record, "arrivals", reading->arrivals);
		put_whole(&record, "departures", reading->visits);
		put_whole(&record, "difference",
			  floor(reading->load_ns / fmax(experiment->duration_ns, 1) + dither));
		put_whole(&record, "in_flight_time", reading->load_ns);
	} else {
		put_whole(&record, "delta", reading->visits);
	}
	put_unless_zero(&record, "unaligned", reading->unaligned);
	put_unless_zero(&record, "probe_cost", reading->probe_ns);
	end(&record);
}

void coz_write_experiment(struct coz_writer writer, const struct causal_profile *profile,
			  const struct experiment *experiment)
{
	const struct causal_target *target = &profile->targets.items[experiment->target];
	char speedup[32];
	bool round = fabs(experiment->speedup * 100 - rint(experiment->speedup * 100)) < 1e-9;
	snprintf(speedup, sizeof(speedup), "%.*f", round ? 2 : 6, experiment->speedup);

	struct record record = begin(writer, "experiment");
	put_text(&record, "selected", target->name);
	put_key(&record, "speedup");
	out_text(record.out, speedup);
	put_whole(&record, "duration", experiment->duration_ns);
	put_whole(&record, "selected_samples", experiment->samples);
	put_kind(&record, target);
	put_whole(&record, "run", (double)experiment->run);
	put_whole(&record, "number", (double)experiment->number);
	put_whole(&record, "cpu", experiment->cpu_ns);
	put_whole(&record, "delay", experiment->delay_ns);
	put_whole(&record, "unseen", experiment->unseen_ns);
	put_unless_zero(&record, "displaced", experiment->displaced_ns);
	if (experiment->probe_ns)
		put_whole(&record, "all_cpu", experiment->all_cpu_ns);
	if (experiment->accounted) {
		put_whole(&record, "accounted", 1);
		put_whole(&record, "untimed", experiment->untimed_ns);
	}
	put_whole(&record, "points", experiment->readings);
	end(&record);
	for (uint32_t i = 0; i < experiment->readings; i++)
		write_reading(writer, profile, experiment,
			      &profile->readings.items[experiment->first_reading + i]);
}

static void put_totals(struct record *record, struct causal_totals totals, uint64_t run)
{
	put_whole(record, "count", totals.samples);
	put_whole(record, "cpu", totals.cpu_ns);
	put_whole(record, "undisturbed", totals.undisturbed_ns);
	put_whole(record, "run", (double)run);
	put_unless_zero(record, "in_probes", totals.probe_ns);
	put_unless_zero(record, "probed", totals.probed_ns);
	put_unless_zero(record, "waited", totals.waited_ns);
	put_unless_zero(record, "locking", totals.locking_ns);
	put_unless_zero(record, "colliding", totals.colliding_ns);
}

void coz_write_runtime(struct coz_writer writer, int64_t ns, struct causal_totals totals)
{
	struct record record = begin(writer, "runtime");
	put_whole(&record, "time", (double)ns);
	put_totals(&record, totals, writer.run);
	end(&record);
}

void coz_write_samples(struct coz_writer writer, const struct causal_target *target,
		       struct causal_totals totals)
{
	struct record record = begin(writer, "samples");
	put_text(&record, "location", target->name);
	put_totals(&record, totals, writer.run);
	put_kind(&record, target);
	put_text(&record, "process", target->process);
	put_text(&record, "text", target->text);
	end(&record);
}
