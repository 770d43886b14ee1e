#include "causal/curves.h"

#include "causal/collisions.h"
#include "causal/curve.h"
#include "causal/displacement.h"
#include "causal/probe_cost.h"
#include "util/number.h"

#include <math.h>

#define SPEEDUPS_MAX 256

static int by_speedup(const void *left, const void *right)
{
	return COMPARE(((const struct gain *)left)->speedup, ((const struct gain *)right)->speedup);
}

static bool ranks_better(const struct gain *gain, const struct gain *other)
{
	if (gain_is_telling(gain) != gain_is_telling(other))
		return gain_is_telling(gain);
	return fabs(gain->speedup - RANKING_SPEEDUP) <= fabs(other->speedup - RANKING_SPEEDUP);
}

static void measure(const struct causal_profile *profile, const struct causal_span *span,
		    struct curve *curve)
{
	const struct causal_target *target = &profile->targets.items[curve->target];
	double speedups[SPEEDUPS_MAX];
	size_t count = 0;
	for (size_t i = span->first; i < span->end && count < SPEEDUPS_MAX; i++) {
		double speedup = profile->experiments.items[target->experiments.items[i]].speedup;
		size_t at = 0;
		while (at < count && fabs(speedups[at] - speedup) >= 1e-6)
			at++;
		if (at < count || speedup < 1e-6)
			continue;
		speedups[count++] = speedup;
		struct gain gain = gain_estimate(profile, curve->target, curve->point, speedup);
		if (!isnan(gain.value))
			VECTOR_PUSH(&curve->gains, gain);
	}
	if (!curve->gains.count)
		return;
	qsort(curve->gains.items, curve->gains.count, sizeof(struct gain), by_speedup);
	gains_share_noise(curve->gains.items, curve->gains.count);
	struct probe_share probes = probe_share_of(profile, span);
	bool correctable = true;
	bool is_latency = profile->points.items[curve->point].latency;
	for (size_t i = 0; i < curve->gains.count; i++) {
		struct gain *gain = &curve->gains.items[i];
		correctable &= probe_correct(gain, probes);
		curve->collision_loss =
			fmax(curve->collision_loss, collisions_correct(gain, target, is_latency));
		curve->displaced = fmax(curve->displaced, displacement_widen(gain, profile, span));
	}
	curve->probe_share = probes.likely;
	curve->shape = correctable ? shape_of(curve->gains.items, curve->gains.count) :
				     (struct shape){ .kind = SHAPE_PROBED };
	curve->displaced = shape_has_curve(curve->shape) ? curve->displaced : 0;
	curve->shape.displaced = curve->displaced > 0;

	curve->is_process = target->kind == TARGET_PROCESS;
	curve->ranked = curve->gains.items[0];
	for (size_t i = 0; i < curve->gains.count; i++) {
		const struct gain *gain = &curve->gains.items[i];
		if (ranks_better(gain, &curve->ranked))
			curve->ranked = *gain;
		curve->experiments += gain->experiments;
	}
	curve->has_rank = shape_has_curve(curve->shape) && gain_is_telling(&curve->ranked);
	// A lucky experiment or two must not put a target first.
	double margin =
		isfinite(curve->ranked.margin) ? curve->ranked.margin : fabs(curve->ranked.value);
	curve->merit = !shape_has_curve(curve->shape) ?
			       -INFINITY :
			       (curve->ranked.value - fmin(margin, fabs(curve->ranked.value)) / 2) *
				       RANKING_SPEEDUP /
				       fmax(curve->ranked.speedup, RANKING_SPEEDUP);
}

static int by_merit(const void *left, const void *right)
{
	const struct curve *a = left, *b = right;
	if (a->build_age != b->build_age)
		return COMPARE(a->build_age, b->build_age);
	if (a->point != b->point)
		return COMPARE(a->point, b->point);
	if (a->has_rank != b->has_rank)
		return COMPARE(b->has_rank, a->has_rank);
	if (a->is_process != b->is_process)
		return COMPARE(a->is_process, b->is_process);
	return a->merit != b->merit ? COMPARE(b->merit, a->merit) : COMPARE(a->target, b->target);
}

static void put_optional(struct table *table, const char *text)
{
	if (text)
		table_put_text(table, str_from(text));
	else
		table_put_null(table);
}

struct finding_gain curve_interval(const struct curve *curve, const struct gain *gain)
{
	double value = shape_has_curve(curve->shape) ? gain->value : NAN;
	double high = value + gain->margin;
	return (struct finding_gain){ .share = value,
				      .low = isfinite(high) ? value - gain->margin : NAN,
				      .high = isfinite(high) ? fmin(high, fmax(value, 1)) : NAN };
}

static void put_gain(struct table *table, const struct curve *curve, const struct gain *gain)
{
	struct finding_gain interval = curve_interval(curve, gain);
	table_put_real(table, gain->speedup);
	table_put_real(table, interval.share);
	table_put_real(table, interval.low);
	table_put_real(table, interval.high);
}

static const char *metric_of(const struct causal_point *point)
{
	return point->latency ? "latency" : "throughput";
}

static void add_points(struct table *table, const struct causal_profile *profile,
		       const struct curve *curve)
{
	const struct causal_target *target = &profile->targets.items[curve->target];
	for (size_t i = 0; i < curve->gains.count && shape_has_curve(curve->shape); i++) {
		table_put_text(table, str_from(target->name));
		table_put_text(table, str_from(curve->progress));
		put_gain(table, curve, &curve->gains.items[i]);
		table_put_integer(table, curve->gains.items[i].experiments);
		table_put_text(table, str_from(target_kind_names[target->kind]));
		table_put_text(table, str_from(metric_of(&profile->points.items[curve->point])));
		table_put_known(table, curve->has_rank, (int64_t)curve->place);
		table_put_real(table, curve->gains.items[i].phase);
		table_put_integer(table, (int64_t)curve->row + 1);
	}
}

static void set_source(struct table *table, const struct causal_target *target)
{
	const char *place = target->kind == TARGET_LINE ? target->name : target->source;
	const char *colon = place ? strrchr(place, ':') : NULL;
	uint64_t line;
	if (!colon || !parse_count(colon + 1, INT32_MAX, &line))
		return;
	AUTO_FREE char *file = format("%.*s", (int)(colon - place), place);
	table_set_source(table, (struct source_place){ file, (int64_t)line, target->text });
}

static void add_target(struct table *table, const struct causal_profile *profile,
		       const struct curve *curve)
{
	const struct causal_target *target = &profile->targets.items[curve->target];
	const char *slash = target->kind == TARGET_LINE ? strrchr(target->name, '/') : NULL;
	set_source(table, target);
	table_put_known(table, curve->has_rank, (int64_t)curve->place);
	table_put_text(table, str_from(target->name));
	table_put_formatted(table,
			    slash ? format("%s", slash + 1) :
			    target->kind == TARGET_LINE ?
				    format("%s", target->name) :
				    format("%s %s", target_kind_names[target->kind], target->name));
	table_put_text(table, str_from(target_kind_names[target->kind]));
	table_put_text(table, str_from(curve->progress));
	table_put_text(table, str_from(metric_of(&profile->points.items[curve->point])));
	table_put_real(table, causal_share(profile, curve->target));
	put_gain(table, curve, &curve->ranked);
	table_put_text(table, str_from(shape_names[curve->shape.kind]));
	table_put_formatted(table, shape_describe(curve->shape, target->runtime_ns));
	table_put_real(table, curve->shape.kind == SHAPE_CAPPED ? curve->shape.cap : NAN);
	table_put_integer(table, curve->experiments);
	table_put_text(table, target->kind == TARGET_KERNEL ? STR("kernel") :
			      target->kind == TARGET_WAIT   ? STR("waiting") :
							      STR("user"));
	put_optional(table, target->process);
	put_optional(table, target->source);
	put_optional(table, target->text);
	table_put_integer(table, (int64_t)curve->row + 1);
	table_put_integer(table, profile->points.items[curve->point].build + 1);
	table_put_real(table, curve->probe_share);
}

static const struct column point_columns[] = {
	{ .name = "target", .heading = "Target", .flags = COLUMN_ELASTIC },
	{ .name = "progress", .heading = "Progress" },
	{ .name = "speedup", .heading = "Speedup", .unit = UNIT_CHANGE },
	{ .name = "gain", .heading = "Gain", .unit = UNIT_CHANGE },
	{ .name = "gain_low", .heading = "From", .unit = UNIT_CHANGE },
	{ .name = "gain_high", .heading = "To", .unit = UNIT_CHANGE },
	{ .name = "experiments", .heading = "Experiments", .unit = UNIT_COUNT },
	{ .name = "kind" },
	{ .name = "metric" },
	{ .name = "rank" },
	{ .name = "phase_correction" },
	{ .name = "curve" },
};

static const struct column target_columns[] = {
	{ .name = "rank", .heading = "#" },
	{ .name = "target" },
	{ .heading = "Target", .flags = COLUMN_ELASTIC },
	{ .name = "kind" },
	{ .name = "progress", .heading = "Progress" },
	{ .name = "metric" },
	{ .name = "share", .heading = "Samples", .unit = UNIT_SHARE },
	{ .name = "speedup", .heading = "Speedup", .unit = UNIT_CHANGE },
	{ .name = "gain", .heading = "Gain", .unit = UNIT_CHANGE },
	{ .name = "gain_low", .heading = "From", .unit = UNIT_CHANGE },
	{ .name = "gain_high", .heading = "To", .unit = UNIT_CHANGE },
	{ .name = "shape" },
	{ .name = "verdict", .heading = "Shape" },
	{ .name = "cap" },
	{ .name = "experiments" },
	{ .name = "side" },
	{ .name = "process", .heading = "Process", .flags = COLUMN_QUIET },
	{ .name = "source" },
	{ .name = "text",
	  .heading = "Source",
	  .flags = COLUMN_QUIET | COLUMN_SPARE | COLUMN_QUOTES_SOURCE },
	{ .name = "curve" },
	{ .name = "build" },
	{ .name = "probe_share" },
};

static char *headline(const struct causal_profile *profile)
{
	int64_t experiments = 0;
	for (size_t i = 0; i < profile->experiments.count; i++)
		experiments += profile->experiments.items[i].speedup > 0;
	AUTO_FREE char *time =
		profile->runtime_ns > 0 ?
			format(" in %s", show_ns((int64_t)fmin(profile->runtime_ns, 1e18)).text) :
			format("%s", "");
	return format("%s experiment%s%s", show_count(experiments).text,
		      plural((uint64_t)experiments), time);
}

/** How long ago each build was last profiled, in experiments. To be freed. */
static uint32_t *build_ages(const struct causal_profile *profile)
{
	uint32_t *ages = allocate(profile->build_experiments.count + 1, sizeof(*ages));
	memset(ages, 0xff, profile->build_experiments.count * sizeof(*ages));
	for (size_t i = 0; i < profile->points.count; i++) {
		const struct causal_point *point = &profile->points.items[i];
		if (point->last_experiment)
			ages[point->build] =
				LESSER(ages[point->build], (uint32_t)profile->experiments.count -
								   point->last_experiment);
	}
	return ages;
}

/**
 * Give sorted curves the names of their points, which `names` owns. A zone is both kinds of point,
 * and several builds may have the same one; the names tell those apart. Returns whether builds do.
 */
static bool name_points(const struct causal_profile *profile, struct curve *curves, size_t count,
			struct strings *names)
{
	CLEANUP(lvr_intern_deinit) struct intern taken = { 0 };
	bool superseded = false, any = false;
	for (size_t i = 0; i < count; i++) {
		const struct causal_point *point = &profile->points.items[curves[i].point];
		if (!i || curves[i].point != curves[i - 1].point) {
			bool twin = point->latency &&
				    causal_find_point(profile, point->build, point->name, false) !=
					    INTERN_NONE;
			strings_add(names, "%s%s", point->name, twin ? " (latency)" : "");
			uint32_t before = intern_count(&taken);
			superseded = intern_number(&taken, str_from(VECTOR_LAST(names))) != before;
			if (superseded)
				format_append(&VECTOR_LAST(names), " (build %u)", point->build + 1);
		}
		curves[i].progress = VECTOR_LAST(names);
		curves[i].superseded = superseded;
		any |= superseded;
	}
	return any;
}

bool curves_tabulate(const struct causal_profile *profile, const char *progress, size_t top,
		     struct result *result)
{
	VECTOR(struct curve) curves = { 0 };
	AUTO_FREE uint32_t *ages = build_ages(profile);
	for (size_t i = 0; i < profile->spans.count; i++) {
		const struct causal_span *span = &profile->spans.items[i];
		const struct causal_point *point = &profile->points.items[span->point];
		struct curve curve = { .target = span->target,
				       .point = span->point,
				       .build_age = ages[point->build] };
		if (!progress || strcmp(point->name, progress) == 0)
			measure(profile, span, &curve);
		if (curve.gains.count)
			VECTOR_PUSH(&curves, curve);
	}
	VECTOR_SORT(&curves, by_merit);
	CLEANUP(strings_deinit) struct strings names = { 0 };
	if (name_points(profile, curves.items, curves.count, &names))
		result_warn(result,
			    "these experiments are on different builds of the program, so each has "
			    "curves of its own; the latest comes first");
	curves_warn(profile, curves.items, curves.count, result);

	struct table *points = result_add_table(result, "curves");
	struct table *targets = result_add_table(result, "targets");
	table_add_columns(points, point_columns, ARRAY_SIZE(point_columns));
	table_add_columns(targets, target_columns, ARRAY_SIZE(target_columns));
	points->for_programs = true;
	// Those that get a row move to the front, so that a row's number is also its curve's.
	for (size_t i = 0, place = 0, point = 0; i < curves.count; i++) {
		struct curve curve = curves.items[i];
		curve.place = place = curve.point == point ? place + 1 : 1;
		curve.row = table_rows(targets);
		point = curve.point;
		if (top && place > top) {
			targets->omitted++;
		} else {
			add_points(points, profile, &curve);
			add_target(targets, profile, &curve);
			curves.items[curve.row] = curve;
		}
		free(curve.gains.items);
	}
	if (curves.count)
		curves_add_findings(targets, profile, curves.items);
	free(curves.items);

	result->headline = headline(profile);
	return table_rows(targets) > 0;
}
