#include "causal/curves.h"

#include "causal/shape.h"
#include "util/units.h"

#include <math.h>

#define SPEEDUPS_MAX 256

struct curve {
	uint32_t target, point;
	VECTOR(struct gain) gains;
	struct shape shape;
	struct gain ranked; // At the speedup that is nearest to RANKING_SPEEDUP.
	double merit;
	bool is_process; // It would outrank everything in it, so it comes last.
	uint32_t experiments;
};

static int by_speedup(const void *left, const void *right)
{
	return COMPARE(((const struct gain *)left)->speedup, ((const struct gain *)right)->speedup);
}

static void measure(const struct causal_profile *profile, struct curve *curve)
{
	const struct causal_target *target = &profile->targets.items[curve->target];
	double speedups[SPEEDUPS_MAX];
	size_t count = 0;
	for (size_t i = 0; i < target->experiments.count && count < SPEEDUPS_MAX; i++) {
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
	curve->shape = shape_of(curve->gains.items, curve->gains.count);

	curve->is_process = target->kind == TARGET_PROCESS;
	curve->ranked = curve->gains.items[0];
	for (size_t i = 0; i < curve->gains.count; i++) {
		const struct gain *gain = &curve->gains.items[i];
		if (fabs(gain->speedup - RANKING_SPEEDUP) <=
		    fabs(curve->ranked.speedup - RANKING_SPEEDUP))
			curve->ranked = *gain;
		curve->experiments += gain->experiments;
	}
	// A lucky experiment or two must not put a target first.
	double margin =
		isfinite(curve->ranked.margin) ? curve->ranked.margin : fabs(curve->ranked.value);
	curve->merit = curve->shape.kind == SHAPE_UNSEEN ?
			       -INFINITY :
			       (curve->ranked.value - fmin(margin, fabs(curve->ranked.value)) / 2) *
				       RANKING_SPEEDUP /
				       fmax(curve->ranked.speedup, RANKING_SPEEDUP);
}

static int by_merit(const void *left, const void *right)
{
	const struct curve *a = left, *b = right;
	if (a->point != b->point)
		return COMPARE(a->point, b->point);
	if (a->is_process != b->is_process)
		return COMPARE(a->is_process, b->is_process);
	return a->merit != b->merit ? COMPARE(b->merit, a->merit) : COMPARE(a->target, b->target);
}

static void put_real(struct table *table, double value)
{
	if (isfinite(value))
		table_put_real(table, value);
	else
		table_put_null(table);
}

static void put_optional(struct table *table, const char *text)
{
	if (text)
		table_put_text(table, str_from(text));
	else
		table_put_null(table);
}

static void put_gain(struct table *table, const struct curve *curve, const struct gain *gain)
{
	double value = curve->shape.kind == SHAPE_UNSEEN ? NAN : gain->value;
	table_put_real(table, gain->speedup);
	put_real(table, value);
	put_real(table, value - gain->margin);
	put_real(table,
		 fmin(value + gain->margin, isfinite(value + gain->margin) ? fmax(value, 1) : NAN));
}

static const char *metric_of(const struct causal_point *point)
{
	return point->latency ? "latency" : "throughput";
}

/** A zone is both kinds of point, and `progress` has to tell them apart. */
static void put_progress(struct table *table, const struct causal_profile *profile, uint32_t number)
{
	const struct causal_point *point = &profile->points.items[number];
	bool twin = false;
	for (size_t i = 0; i < profile->points.count; i++)
		twin |= i != number && strcmp(profile->points.items[i].name, point->name) == 0;
	table_put_formatted(
		table, format("%s%s", point->name, twin && point->latency ? " (latency)" : ""));
}

static void add_points(struct table *table, const struct causal_profile *profile,
		       const struct curve *curve, size_t rank)
{
	const struct causal_target *target = &profile->targets.items[curve->target];
	for (size_t i = 0; i < curve->gains.count && curve->shape.kind != SHAPE_UNSEEN; i++) {
		table_put_text(table, str_from(target->name));
		put_progress(table, profile, curve->point);
		put_gain(table, curve, &curve->gains.items[i]);
		table_put_integer(table, curve->gains.items[i].experiments);
		table_put_text(table, str_from(target_kind_names[target->kind]));
		table_put_text(table, str_from(metric_of(&profile->points.items[curve->point])));
		table_put_integer(table, (int64_t)rank);
		table_put_real(table, curve->gains.items[i].phase);
	}
}

static void add_target(struct table *table, const struct causal_profile *profile,
		       const struct curve *curve, size_t rank)
{
	const struct causal_target *target = &profile->targets.items[curve->target];
	const char *slash = target->kind == TARGET_LINE ? strrchr(target->name, '/') : NULL;
	table_put_integer(table, (int64_t)rank);
	table_put_text(table, str_from(target->name));
	table_put_formatted(table,
			    slash ? format("%s", slash + 1) :
			    target->kind == TARGET_LINE ?
				    format("%s", target->name) :
				    format("%s %s", target_kind_names[target->kind], target->name));
	table_put_text(table, str_from(target_kind_names[target->kind]));
	put_progress(table, profile, curve->point);
	table_put_text(table, str_from(metric_of(&profile->points.items[curve->point])));
	put_real(table, causal_share(profile, curve->target));
	put_gain(table, curve, &curve->ranked);
	table_put_text(table, str_from(shape_names[curve->shape.kind]));
	table_put_formatted(table, shape_describe(curve->shape, target->runtime_ns));
	put_real(table, curve->shape.kind == SHAPE_CAPPED ? curve->shape.cap : NAN);
	table_put_integer(table, curve->experiments);
	table_put_text(table, target->kind == TARGET_KERNEL ? STR("kernel") :
			      target->kind == TARGET_WAIT   ? STR("waiting") :
							      STR("user"));
	put_optional(table, target->process);
	put_optional(table, target->source);
	put_optional(table, target->text);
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
	{ .name = "text", .heading = "Source", .flags = COLUMN_QUIET | COLUMN_SPARE },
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

void curves_tabulate(const struct causal_profile *profile, const char *progress, size_t top,
		     struct result *result)
{
	VECTOR(struct curve) curves = { 0 };
	for (uint32_t point = 0; point < profile->points.count; point++) {
		if (progress && strcmp(profile->points.items[point].name, progress) != 0)
			continue;
		for (uint32_t target = 0; target < profile->targets.count; target++) {
			struct curve curve = { .target = target, .point = point };
			measure(profile, &curve);
			if (curve.gains.count)
				VECTOR_PUSH(&curves, curve);
		}
	}
	if (curves.count)
		qsort(curves.items, curves.count, sizeof(*curves.items), by_merit);

	struct table *points = result_add_table(result, "curves");
	struct table *targets = result_add_table(result, "targets");
	table_add_columns(points, point_columns, ARRAY_SIZE(point_columns));
	table_add_columns(targets, target_columns, ARRAY_SIZE(target_columns));
	points->for_programs = true;
	size_t unseen = 0;
	for (size_t i = 0, rank = 0; i < curves.count; i++) {
		const struct curve *curve = &curves.items[i];
		rank = i && curve[-1].point == curve->point ? rank + 1 : 1;
		unseen += curve->shape.kind == SHAPE_UNSEEN;
		if (top && rank > top) {
			targets->omitted++;
		} else {
			add_points(points, profile, curve, rank);
			add_target(targets, profile, curve, rank);
		}
		free(curve->gains.items);
	}
	free(curves.items);

	result->headline = headline(profile);
	if (profile->mixes_builds)
		result_warn(result,
			    "these experiments are on different builds of the program, and have "
			    "been pooled; after a change, profile into a new file with -o");
	if (unseen)
		result_warn(
			result,
			"%zu curve%s left out: threads waited for each other in a way that the "
			"engine cannot see, so the delays may have gone to the wrong ones; --engine kernel sees "
			"raw futexes, and a spin loop needs Coz's _coz_pre_block() and _coz_post_block() around it",
			unseen, unseen == 1 ? " is" : "s are");
}
