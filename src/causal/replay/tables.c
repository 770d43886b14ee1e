#include "causal/replay/study.h"
#include "causal/shape.h"
#include "trace/finding.h"

#include <math.h>

#define FINDINGS_MAX 3 // For each metric.
#define NEXT_MAX 5
#define LINEAR_SHARE \
	0.85 // Of the gain that its first point promises: a curve that keeps it is linear.
#define SHARE_THAT_MISLEADS 0.1 // Of all time. A target that gains nothing is a finding with this.
#define TRUSTED_WIDTH 0.5 // An interval that is wider makes no finding.

static const struct column point_columns[] = {
	{ .name = "target", .heading = "Target", .flags = COLUMN_ELASTIC },
	{ .name = "progress", .heading = "Progress" },
	{ .name = "speedup", .heading = "Speedup", .unit = UNIT_CHANGE },
	{ .name = "gain", .heading = "Gain", .unit = UNIT_CHANGE },
	{ .name = "gain_low", .heading = "From", .unit = UNIT_CHANGE },
	{ .name = "gain_high", .heading = "To", .unit = UNIT_CHANGE },
	{ .name = "experiments" },
	{ .name = "kind" },
	{ .name = "metric" },
	{ .name = "rank" },
	{ .name = "phase_correction" },
	{ .name = "curve" },
	{ .name = "method", .heading = "Method" },
	{ .name = "doubt", .heading = "Doubt", .flags = COLUMN_QUIET },
};

static const struct column target_columns[] = {
	{ .name = "rank", .heading = "#" },
	{ .name = "target", .heading = "Target", .flags = COLUMN_ELASTIC },
	{ .name = "kind", .heading = "Kind" },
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
	{ .name = "source" },
	{ .name = "text", .flags = COLUMN_QUOTES_SOURCE },
	{ .name = "curve" },
	{ .name = "function", .heading = "In", .flags = COLUMN_QUIET | COLUMN_SPARE },
	{ .name = "same_as", .heading = "Same time as", .flags = COLUMN_QUIET | COLUMN_SPARE },
	{ .name = "doubt" },
};

/** What all the rows of one curve in one metric share. */
struct row {
	const struct replay_study *study;
	const struct standing *standing;
	size_t metric;
	size_t rank; // From 1; or 0 if it is no distinct fix.
};

/** NAN where the changes have several, or there are none. */
static double speedup_of(const struct trial *trial)
{
	for (size_t i = 1; i < trial->count; i++) {
		if (trial->changes[i].speedup != trial->changes->speedup)
			return NAN;
	}
	return trial->count ? trial->changes->speedup : NAN;
}

static const char *kind_of(const struct replay_curve *curve)
{
	return curve->target	    ? replay_kind_names[curve->target->kind] :
	       curve->trials->count ? "together" :
				      "cores";
}

static const char *string_of(const struct replay_study *study, uint32_t string)
{
	return string ? catalog_string(study->model.recording.catalog, string).data : NULL;
}

/** Of the time of all code. */
static double share_of(const struct replay_study *study, const struct replay_target *target)
{
	double ns = 0;
	for (size_t i = 0; i < study->model.context_ns.count; i++)
		ns += study->model.context_ns.items[i];
	return target && target->kind != REPLAY_LOCK ? target->ns / ns : NAN;
}

static struct shape shape_for(const struct row *row)
{
	const struct replay_curve *curve = row->standing->curve;
	struct estimate first = curve_estimate(row->study, curve, 0, row->metric);
	struct estimate last = curve_estimate(row->study, curve, curve->count - 1, row->metric);
	double slope = first.gain / curve->trials->changes->speedup;
	double top = curve->trials[curve->count - 1].changes->speedup;
	if (isnan(last.gain))
		return (struct shape){ .kind = SHAPE_UNSEEN };
	if (last.gain < -GAIN_OF_NOTE && last.high < 0)
		return (struct shape){ .kind = SHAPE_NEGATIVE };
	if (last.gain < GAIN_OF_NOTE / 2)
		return (struct shape){ .kind = SHAPE_FLAT };
	if (curve->count == 1)
		return (struct shape){ .kind = SHAPE_POINT };
	if (last.gain >= LINEAR_SHARE * slope * top)
		return (struct shape){ .kind = SHAPE_LINEAR };
	return (struct shape){ .kind = SHAPE_CAPPED,
			       .cap = last.gain,
			       .cap_speedup = last.gain / slope };
}

/** To be freed. */
static char *verdict_for(const struct row *row, struct shape shape)
{
	const char *refusal = row->study->doubts.refusal, *doubt = row->standing->estimate.doubt;
	if (shape.kind == SHAPE_UNSEEN)
		return format("unknown: %s", refusal ? refusal : "the point was passed too seldom");
	char *verdict = shape.kind == SHAPE_POINT    ? format("gains") :
			shape.kind == SHAPE_NEGATIVE ? format("negative (contention)") :
						       shape_describe(shape, 0);
	if (doubt)
		format_append(&verdict, "; in doubt: %s", doubt);
	return verdict;
}

static void put_estimate(struct table *table, struct estimate estimate)
{
	table_put_real(table, estimate.gain);
	table_put_real(table, estimate.low);
	table_put_real(table, estimate.high);
}

static void add_points(struct table *table, const struct row *row, size_t number)
{
	const struct replay_curve *curve = row->standing->curve;
	const struct metric *metric = &row->study->replayer.metrics.items[row->metric];
	for (size_t i = 0; i < curve->count; i++) {
		struct estimate estimate = curve_estimate(row->study, curve, i, row->metric);
		if (isnan(estimate.gain))
			continue;
		table_put_string(table, curve->name);
		table_put_string(table, metric->name);
		table_put_real(table, speedup_of(&curve->trials[i]));
		put_estimate(table, estimate);
		table_put_integer(table, 0);
		table_put_string(table, kind_of(curve));
		table_put_string(table, metric_kind_names[metric->kind]);
		table_put_known(table, row->rank, (int64_t)row->rank);
		table_put_real(table, 1);
		table_put_integer(table, (int64_t)number);
		table_put_string(table, "replay");
		table_put_string(table, estimate.doubt);
	}
}

static void set_source(struct table *table, const struct row *row)
{
	const struct replay_target *target = row->standing->curve->target;
	if (target && target->file)
		table_set_source(table,
				 (struct source_place){ .file = string_of(row->study, target->file),
							.line = target->line });
}

/** NULL unless it is a place within a function. */
static const char *function_of(const struct row *row)
{
	const struct replay_target *target = row->standing->curve->target;
	const char *function = target ? string_of(row->study, target->function) : NULL;
	return function && strcmp(function, target->name) != 0 ? function : NULL;
}

static void add_target(struct table *table, const struct row *row)
{
	const struct replay_study *study = row->study;
	const struct replay_curve *curve = row->standing->curve;
	const struct replay_target *target = curve->target;
	const struct metric *metric = &study->replayer.metrics.items[row->metric];
	struct shape shape = shape_for(row);
	int64_t number = (int64_t)table_rows(table) + 1;
	set_source(table, row);
	table_put_known(table, row->rank, (int64_t)row->rank);
	table_put_string(table, curve->name);
	table_put_string(table, kind_of(curve));
	table_put_string(table, metric->name);
	table_put_string(table, metric_kind_names[metric->kind]);
	table_put_real(table, share_of(study, target));
	table_put_real(table, speedup_of(&curve->trials[curve->ranked]));
	put_estimate(table, row->standing->estimate);
	table_put_string(table, shape_names[shape.kind]);
	table_put_formatted(table, verdict_for(row, shape));
	table_put_real(table, shape.kind == SHAPE_CAPPED ? shape.cap : NAN);
	table_put_string(table, target && target->file && target->line ?
					table_format(table, "%s:%u", string_of(study, target->file),
						     target->line) :
					NULL);
	table_put_null(table);
	table_put_integer(table, number);
	table_put_string(table, function_of(row));
	table_put_string(table, row->standing->fix ? row->standing->fix->name : NULL);
	table_put_string(table, row->standing->estimate.doubt);
}

static bool is_worth_fixing(const struct standing *standing)
{
	return standing->is_distinct && standing->curve->target &&
	       standing->estimate.gain >= GAIN_OF_NOTE;
}

/** A line is known by the last part of its path. */
static const char *short_name(const struct replay_target *target)
{
	const char *slash = target->kind == REPLAY_LINE || target->kind == REPLAY_WAIT ||
					    target->kind == REPLAY_LOCK ?
				    strrchr(target->name, '/') :
				    NULL;
	return slash ? slash + 1 : target->name;
}

static struct finding finding_for(struct table *table, const struct row *row, const char *words)
{
	const struct replay_target *target = row->standing->curve->target;
	struct estimate estimate = row->standing->estimate;
	return (struct finding){
		.tone = TONE_NEUTRAL,
		.kind = replay_kind_names[target->kind],
		.subject = short_name(target),
		.within = function_of(row),
		.gain = { .share = estimate.gain, .low = estimate.low, .high = estimate.high },
		.row = table_rows(table) - 1,
		.lead = table_format(table, "%s%s ", words,
				     target->kind == REPLAY_WAIT ? "the wait at" :
								   replay_kind_names[target->kind]),
	};
}

static void add_gain(struct table *table, const struct row *row)
{
	const struct replay_curve *curve = row->standing->curve;
	const struct metric *metric = &row->study->replayer.metrics.items[row->metric];
	double speedup = curve->trials[curve->ranked].changes->speedup;
	const char *what = curve->target->kind == REPLAY_LOCK ? "the collisions on" : "the time of";
	struct finding finding =
		finding_for(table, row,
			    speedup == 0.5 ? table_format(table, "Halving %s ", what) :
					     table_format(table, "Cutting %s from %s ",
							  show_share(speedup).text, what));
	finding.tone = TONE_GAIN;
	finding.weight = finding.gain.share;
	finding.figure = show_share(finding.gain.share);
	finding.measure = "to gain";
	finding.minor = finding.gain.high - finding.gain.low > TRUSTED_WIDTH;
	finding.gain.has_wall_ns = metric->kind == METRIC_WALL;
	finding.gain.wall_ns =
		llround(finding.gain.share * (double)row->study->model.recording.wall_ns);
	const char *doubt = row->standing->estimate.doubt;
	finding.rest = table_format(
		table, "%s%s would cut %s by %s to %s%s%s.", finding.within ? " in " : "",
		finding.within ? finding.within : "",
		metric->kind == METRIC_WALL ?
			"the run's time" :
			table_format(table, "the %s “%s”",
				     metric->kind == METRIC_LATENCY ? "latency of" : "time per",
				     metric->name),
		show_share(fmax(finding.gain.low, 0)).text, show_share(finding.gain.high).text,
		doubt ? "; in doubt: " : "", doubt ? doubt : "");
	table_add_finding(table, finding);
}

static void add_no_gain(struct table *table, const struct row *row)
{
	struct finding finding = finding_for(table, row, "Leave ");
	finding.weight = share_of(row->study, row->standing->curve->target);
	finding.figure = show_share(finding.weight);
	finding.measure = "of samples";
	finding.rest = " alone. It is hot, but speeding it up gains nothing.";
	table_add_finding(table, finding);
}

static bool misleads(const struct row *row)
{
	const struct standing *standing = row->standing;
	return standing->is_distinct && fabs(standing->estimate.gain) < GAIN_OF_NOTE / 2 &&
	       !standing->estimate.doubt &&
	       share_of(row->study, standing->curve->target) >= SHARE_THAT_MISLEADS;
}

static void add_metric(const struct replay_study *study, size_t metric, struct table *points,
		       struct table *targets)
{
	const struct whatif_options *options = study->options;
	AUTO_FREE struct standing *standings = replay_study_rank(study, metric);
	bool has_warned = false;
	for (size_t i = 0; i < study->curves.count; i++) {
		struct row row = { study, &standings[i], metric,
				   standings[i].is_distinct && !isnan(standings[i].estimate.gain) ?
					   i + 1 :
					   0 };
		if (options->distinct_only && !standings[i].is_distinct)
			break;
		if (options->top && i >= options->top) {
			targets->omitted++;
			continue;
		}
		add_points(points, &row, table_rows(targets) + 1);
		add_target(targets, &row);
		if (!metric && i < FINDINGS_MAX && is_worth_fixing(&standings[i])) {
			add_gain(targets, &row);
		} else if (!metric && !has_warned && misleads(&row)) {
			add_no_gain(targets, &row);
			has_warned = true;
		}
	}
}

static void add_run(struct table *table, const char *name, double cores, double ns)
{
	table_put_string(table, name);
	table_put_known(table, cores > 0, llround(cores));
	table_put_known(table, isfinite(ns), isfinite(ns) ? llround(ns) : 0);
}

/** `fixed` may be NULL. */
static void add_runs(const struct replay_study *study, const struct replay_curve *fixed,
		     const struct critical_path *after, struct result *result)
{
	static const struct column columns[] = {
		{ .name = "run", .heading = "Run", .flags = COLUMN_ELASTIC },
		{ .name = "cores", .heading = "Cores", .flags = COLUMN_QUIET },
		{ .name = "wall_ns", .heading = "Time", .unit = UNIT_NS },
	};
	struct table *table = RESULT_ADD_TABLE(result, "runs", columns);
	double cores = (double)study->model.recording.cores;
	add_run(table, "recorded", cores, (double)study->model.recording.wall_ns);
	add_run(table, "replayed", cores, study->replayer.recorded_ns);
	if (!fixed)
		return;
	const struct trial *trial = &fixed->trials[fixed->count - 1];
	const char *name = fixed->target ? short_name(fixed->target) : fixed->name;
	double speedup = speedup_of(trial);
	add_run(table,
		isnan(speedup) ? table_format(table, "after the fix: %s", name) :
				 table_format(table, "after the fix: %s, by %s", name,
					      show_share(speedup).text),
		trial->cores ? trial->cores : cores, after->ns);
}

static int by_gain_after(const void *left, const void *right)
{
	return COMPARE(((const struct trial *)left)->outcomes->ns,
		       ((const struct trial *)right)->outcomes->ns);
}

/** What the other fixes would gain once the first is made. */
static void add_next(struct replay_study *study, const struct standing *standings, double fixed_ns,
		     struct result *result)
{
	static const struct column columns[] = {
		{ .name = "target", .heading = "Next, after the fix", .flags = COLUMN_ELASTIC },
		{ .name = "kind", .heading = "Kind" },
		{ .name = "speedup", .heading = "Speedup", .unit = UNIT_CHANGE },
		{ .name = "gain", .heading = "Gain", .unit = UNIT_CHANGE },
		{ .name = "gain_together", .heading = "Both fixes", .unit = UNIT_CHANGE },
	};
	struct table *table = RESULT_ADD_TABLE(result, "next", columns);
	const struct replay_curve *first = standings->curve;
	struct trial trials[2 * NEXT_MAX];
	size_t count = 0;
	// What gains nothing now may lead then, so the largest are tried and not the best.
	for (size_t i = 0;
	     first && fixed_ns > 0 && i < study->curves.count && count < ARRAY_SIZE(trials); i++) {
		const struct replay_curve *curve = &study->curves.items[i];
		size_t at = 1;
		while (at < study->curves.count && standings[at].curve != curve)
			at++;
		if (at == study->curves.count || !standings[at].is_distinct)
			continue;
		trials[count] =
			(struct trial){ .changes = { first->trials[first->count - 1].changes[0],
						     curve->trials[curve->ranked].changes[0] },
					.count = 2 };
		replayer_ask(&study->replayer, &trials[count++], READING_LIKELY);
	}
	replayer_run(&study->replayer);
	qsort(trials, count, sizeof(*trials), by_gain_after);
	for (size_t i = 0; i < LESSER(count, NEXT_MAX); i++) {
		const struct change *change = &trials[i].changes[1];
		double ns = trials[i].outcomes[READING_LIKELY].ns;
		if (!(1 - ns / fixed_ns >= GAIN_OF_NOTE))
			break;
		table_put_string(table, change->target->name);
		table_put_string(table, replay_kind_names[change->target->kind]);
		table_put_real(table, change->speedup);
		table_put_real(table, 1 - ns / fixed_ns);
		table_put_real(table, 1 - ns / study->path.ns);
	}
}

static char *headline(const struct replay_study *study)
{
	const struct recording *recording = &study->model.recording;
	return format("A replay of %s: %s thread%s, which met %s time%s",
		      show_ns(recording->wall_ns).text,
		      show_count((int64_t)recording->threads.count).text,
		      plural(recording->threads.count),
		      show_count((int64_t)recording->calls.count).text,
		      plural(recording->calls.count));
}

void replay_study_tabulate(struct replay_study *study, struct result *result)
{
	const struct whatif_options *options = study->options;
	struct table *points = RESULT_ADD_TABLE(result, "curves", point_columns);
	struct table *targets = RESULT_ADD_TABLE(result, "targets", target_columns);
	points->for_programs = true;
	// One question has one answer, unless it is about a zone, which has two measures.
	bool is_one =
		study->curves.count == 1 && study->curves.items->count == 1 && !options->progress;
	for (size_t i = 0; i < (is_one ? 1 : study->replayer.metrics.count); i++)
		add_metric(study, i, points, targets);

	AUTO_FREE struct standing *standings = replay_study_rank(study, 0);
	bool is_chosen = options->choice_count || options->cores;
	const struct replay_curve *fixed =
		!study->doubts.refusal &&
				(is_chosen || (standings->curve && is_worth_fixing(standings))) ?
			standings->curve :
			NULL;
	CLEANUP(path_deinit) struct critical_path after = { 0 };
	if (fixed)
		path_find(&study->replayer, &fixed->trials[fixed->count - 1], &after);
	add_runs(study, fixed, &after, result);
	path_tabulate(&study->model, &study->path, fixed ? &after : NULL, options->top, result);
	add_next(study, standings, is_chosen ? 0 : after.ns, result);
	path_tabulate_spans(&study->model, &study->path, options->every_span, result);

	free(result->headline);
	result->headline = headline(study);
	doubts_warn(&study->replayer, &study->doubts, result);
	if (options->cores)
		result_warn(
			result,
			"--cores assumes that the program would start the same threads and share "
			"out the same work, and that each core would be as fast as those recorded, "
			"whatever they share");
}

void replay_study_add_fixes(const struct replay_study *study, size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ .name = "target" },
		{ .heading = "If this took half its time", .flags = COLUMN_ELASTIC },
		{ .name = "kind" },
		{ .name = "function", .heading = "In", .flags = COLUMN_QUIET | COLUMN_ELASTIC },
		{ .name = "gain", .heading = "Gain", .unit = UNIT_CHANGE },
		{ .name = "gain_low", .heading = "From", .unit = UNIT_CHANGE },
		{ .name = "gain_high", .heading = "To", .unit = UNIT_CHANGE },
		{ .name = "doubt", .heading = "In doubt", .flags = COLUMN_QUIET | COLUMN_SPARE },
	};
	AUTO_FREE struct standing *standings = replay_study_rank(study, 0);
	struct table *table = NULL;
	for (size_t i = 0; i < LESSER(study->curves.count, top) && is_worth_fixing(&standings[i]);
	     i++) {
		const struct replay_target *target = standings[i].curve->target;
		struct row row = { study, &standings[i], 0, i + 1 };
		table = table ? table : RESULT_ADD_TABLE(result, "fixes", columns);
		set_source(table, &row);
		table_put_string(table, target->name);
		table_put_formatted(table, format("%s %s", replay_kind_names[target->kind],
						  short_name(target)));
		table_put_string(table, replay_kind_names[target->kind]);
		table_put_string(table, function_of(&row));
		put_estimate(table, standings[i].estimate);
		table_put_string(table, standings[i].estimate.doubt);
		add_gain(table, &row);
	}
	if (table || (study->doubts.refusal && study->curves.count))
		doubts_warn(&study->replayer, &study->doubts, result);
}
