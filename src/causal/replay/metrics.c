#include "causal/replay/metrics.h"

#include "util/nomalloc/sort.h"
#include "util/number.h"

#include <math.h>

#define VISITS_MIN 5

const char *const metric_kind_names[] = {
	[METRIC_WALL] = "wall", [METRIC_THROUGHPUT] = "throughput", [METRIC_LATENCY] = "latency"
};

/** Requests that have begun and not ended, the oldest first. */
struct open_requests {
	VECTOR(uint32_t) marks;
	size_t first;
};

struct edge {
	int64_t time;
	uint32_t mark;
};

static int by_time(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->mark, b->mark);
}

/** Whether each thread ends the requests that it begins. */
static bool ends_its_own(const struct recording *recording, const struct edge *edges, size_t count)
{
	AUTO_FREE int64_t *open = allocate(recording->threads.count, sizeof(*open));
	for (size_t i = 0; i < count; i++) {
		const struct passage *passage = &recording->passages.items[edges[i].mark];
		open[passage->thread] += passage->kind == PASSAGE_BEGIN ? 1 : -1;
		if (open[passage->thread] < -1)
			return false;
	}
	return true;
}

/** Which end goes with which beginning makes no difference to the mean. */
static void pair_up(const struct recording *recording, struct metric *metric)
{
	size_t count = metric->marks.count;
	AUTO_FREE struct edge *edges = allocate(count + 1, sizeof(*edges));
	for (size_t i = 0; i < count; i++)
		edges[i] = (struct edge){ recording->passages.items[metric->marks.items[i]].time,
					  metric->marks.items[i] };
	qsort(edges, count, sizeof(*edges), by_time);
	bool by_thread = ends_its_own(recording, edges, count);
	AUTO_FREE struct open_requests *all = allocate(recording->threads.count, sizeof(*all));
	metric->marks.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct passage *passage = &recording->passages.items[edges[i].mark];
		struct open_requests *open = &all[by_thread ? passage->thread : 0];
		if (passage->kind == PASSAGE_BEGIN) {
			VECTOR_PUSH(&open->marks, edges[i].mark);
		} else if (open->first < open->marks.count) {
			VECTOR_PUSH(&metric->marks, open->marks.items[open->first]);
			VECTOR_PUSH(&metric->marks, edges[i].mark);
			open->first++;
		}
	}
	for (size_t i = 0; i < recording->threads.count; i++)
		free(all[i].marks.items);
}

void metrics_find(const struct model *model, const char *point, struct metrics *ret)
{
	const struct recording *recording = &model->recording;
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	VECTOR(struct metric) found = { 0 };
	for (uint32_t i = 0; i < recording->passages.count; i++) {
		const struct passage *passage = &recording->passages.items[i];
		const char *name = catalog_string(recording->catalog, passage->name).data;
		uint32_t key[] = { passage->name, passage->kind != PASSAGE_VISIT };
		if (point && strcmp(name, point) != 0)
			continue;
		struct metric *metric = KEYED(&found, &keys, key);
		metric->kind = key[1] ? METRIC_LATENCY : METRIC_THROUGHPUT;
		if (!metric->name) {
			bool is_twin = metric->kind == METRIC_LATENCY && recording->measures_zone;
			metric->name = format("%s%s", name, is_twin ? " (latency)" : "");
		}
		VECTOR_PUSH(&metric->marks, i);
	}
	*ret = (struct metrics){ .count = !point };
	for (struct metric *metric = found.items; metric < found.items + found.count; metric++) {
		if (metric->kind == METRIC_LATENCY)
			pair_up(recording, metric);
		if (metric->marks.count >= VISITS_MIN && ret->count < METRICS_MAX) {
			ret->items[ret->count++] = *metric;
		} else {
			free(metric->name);
			free(metric->marks.items);
		}
	}
	free(found.items);
	if (point)
		return;
	// A run that was cut off has no time of its own, so that comes last.
	size_t place = model->cut_off ? ret->count - 1 : 0;
	memmove(ret->items, ret->items + 1, place * sizeof(*ret->items));
	ret->items[place] = (struct metric){ .kind = METRIC_WALL, .name = format("the whole run") };
}

void metrics_deinit(struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++) {
		free(metrics->items[i].name);
		free(metrics->items[i].marks.items);
	}
}

static int by_total_time(const void *left, const void *right)
{
	return COMPARE(((const struct running_total *)left)->time,
		       ((const struct running_total *)right)->time);
}

void reference_init(struct reference *reference, const struct model *model,
		    const struct metrics *metrics, const struct script_run *run)
{
	*reference =
		(struct reference){ .ns = run->ns,
				    .marks = allocate(model->script.marks + 1, sizeof(double)) };
	memcpy(reference->marks, run->marks, model->script.marks * sizeof(double));
	for (size_t i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->items[i];
		if (metric->kind != METRIC_THROUGHPUT)
			continue;
		struct running_total *totals = allocate(metric->marks.count, sizeof(*totals));
		size_t count = 0;
		for (size_t j = 0; j < metric->marks.count; j++) {
			uint32_t mark = metric->marks.items[j];
			if (run->marks[mark] >= 0)
				totals[count++] = (struct running_total){
					run->marks[mark],
					(double)model->recording.passages.items[mark].count
				};
		}
		qsort(totals, count, sizeof(*totals), by_total_time);
		for (size_t j = 1; j < count; j++)
			totals[j].visits += totals[j - 1].visits;
		reference->totals[i] = totals;
		reference->total_counts[i] = count;
	}
}

void reference_deinit(struct reference *reference)
{
	free(reference->marks);
	for (size_t i = 0; i < METRICS_MAX; i++)
		free(reference->totals[i]);
}

/** When the first thread that would have had more to do ran out of steps. */
static double horizon_of(const struct model *model, const struct script_run *run)
{
	double horizon = INFINITY;
	for (size_t i = model->recording.passages.count; i < model->script.marks; i++)
		horizon = run->marks[i] >= 0 ? fmin(horizon, run->marks[i]) : horizon;
	return horizon;
}

/** The time from the first visit to the last, against that for as many visits before. */
static double throughput_gain(const struct model *model, const struct metric *metric,
			      const struct running_total *before, size_t count,
			      const struct script_run *run)
{
	double horizon = horizon_of(model, run), first = INFINITY, last = 0, visits = 0;
	for (size_t i = 0; i < metric->marks.count; i++) {
		double time = run->marks[metric->marks.items[i]];
		if (time < 0 || time > horizon)
			continue;
		first = fmin(first, time);
		last = fmax(last, time);
		visits += (double)model->recording.passages.items[metric->marks.items[i]].count;
	}
	size_t same = COUNT_LEADING(i, count, before[i].visits <= visits);
	if (same < 2 || before[same - 1].time <= before->time)
		return NAN;
	return 1 - (last - first) / (visits - before->visits) *
			   (before[same - 1].visits - before->visits) /
			   (before[same - 1].time - before->time);
}

static double latency_gain(const struct model *model, const struct metric *metric,
			   const double *before, const struct script_run *run)
{
	double horizon = horizon_of(model, run), old_ns = 0, new_ns = 0;
	for (size_t i = 0; i < metric->marks.count; i += 2) {
		uint32_t begin = metric->marks.items[i], end = metric->marks.items[i + 1];
		if (run->marks[begin] < 0 || run->marks[end] < 0 || run->marks[end] > horizon ||
		    before[begin] < 0 || before[end] < 0)
			continue;
		old_ns += before[end] - before[begin];
		new_ns += run->marks[end] - run->marks[begin];
	}
	return old_ns > 0 ? 1 - new_ns / old_ns : NAN;
}

void metrics_compare(const struct model *model, const struct metrics *metrics,
		     const struct reference *reference, const struct script_run *run,
		     double ret[METRICS_MAX])
{
	for (size_t i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->items[i];
		if (metric->kind == METRIC_WALL)
			ret[i] = reference->ns > 0 ? 1 - run->ns / reference->ns : NAN;
		else if (metric->kind == METRIC_LATENCY)
			ret[i] = latency_gain(model, metric, reference->marks, run);
		else
			ret[i] = throughput_gain(model, metric, reference->totals[i],
						 reference->total_counts[i], run);
	}
}
