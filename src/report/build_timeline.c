#include "report/build_timeline.h"

static int by_start(const void *left, const void *right, void *steps)
{
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct build_step *a = (struct build_step *)steps + i,
				*b = (struct build_step *)steps + j;
	if (a->start_ns != b->start_ns)
		return COMPARE(a->start_ns, b->start_ns);
	return a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns) : COMPARE(i, j);
}

static void add_track(struct timeline *timeline, struct catalog *catalog, const char *name)
{
	struct track track = { .tid_text = lvr_catalog_add_string(catalog, str_from(name)) };
	VECTOR_PUSH(&timeline->tracks,
		    (struct timeline_track){ .id = lvr_catalog_add_track(catalog, track) });
	VECTOR_PUSH(&VECTOR_LAST(&timeline->tracks).rows, (struct timeline_row){ 0 });
}

/** The first job that is free at that time. */
static uint32_t find_job(struct timeline *timeline, struct catalog *catalog, int64_t time)
{
	uint32_t job = 1;
	while (job < timeline->tracks.count &&
	       VECTOR_LAST(timeline->tracks.items[job].rows.items).end > time)
		job++;
	if (job == timeline->tracks.count) {
		AUTO_FREE char *name = format("job %u", job);
		add_track(timeline, catalog, name);
	}
	return job;
}

void timeline_gather_jobs(struct timeline *timeline, struct catalog *catalog,
			  const struct build_plan *plan, const bool *critical)
{
	static const char *const kinds[] = { "other", "compile", "link" };
	AUTO_FREE uint32_t *order = allocate(plan->steps.count, sizeof(*order));
	size_t count = 0;
	for (uint32_t i = 0; i < plan->steps.count; i++) {
		if (plan->steps.items[i].in_last_build && plan->steps.items[i].output != BUILD_NONE)
			order[count++] = i;
	}
	qsort_r(order, count, sizeof(*order), by_start, plan->steps.items);

	lvr_catalog_add_process(catalog, (struct process){ .pid_text = lvr_catalog_add_string(
								   catalog, STR("build")) });
	add_track(timeline, catalog, "critical path");
	struct timeline_point last = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct build_step *step = &plan->steps.items[order[i]];
		int64_t origin = plan->steps.items[order[0]].start_ns;
		bool is_critical = critical && critical[order[i]];
		const char *kind = is_critical ? "critical path" : kinds[step->kind];
		struct site site = {
			.name = lvr_catalog_add_string(catalog,
						       intern_get(&plan->paths, step->output)),
			.category = lvr_catalog_add_string(catalog, str_from(kind)),
		};
		struct timeline_slice slice = { .start = step->start_ns - origin,
						.end = GREATER(step->end_ns, step->start_ns) -
						       origin,
						.count = 1,
						.site = lvr_catalog_add_site(catalog, site) };
		slice.longest = slice.end - slice.start;
		uint32_t job = find_job(timeline, catalog, slice.start);
		timeline_add_slice(timeline, timeline->tracks.items[job].rows.items, &slice);
		timeline->span_ns = GREATER(timeline->span_ns, slice.end);
		timeline->all_slices++;
		if (!is_critical)
			continue;
		timeline_add_slice(timeline, timeline->tracks.items[0].rows.items, &slice);
		if (last.known) {
			VECTOR_PUSH(
				&timeline->flows,
				(struct timeline_flow){ { last, { slice.start, job, 0, true } } });
			timeline->all_flows++;
		}
		last = (struct timeline_point){ slice.end, job, 0, true };
	}
	// A track with no rows is not shown.
	timeline->tracks.items[0].rows.count = last.known;
}
