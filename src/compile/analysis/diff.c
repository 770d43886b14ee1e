#include "compile/analysis/diff.h"

#include <math.h>

struct state {
	struct build_digest digests[2];
	struct build_evidence evidence;
};

/** One side of one run, on its way into the totals. */
struct posting {
	struct build_diff *diff;
	int side;
	size_t run;
	int64_t cutoff;
};

void build_diff_init(struct build_diff *diff, size_t baseline_runs, size_t current_runs)
{
	*diff = (struct build_diff){
		.runs = { baseline_runs, current_runs },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.totals = { .spill = &diff->spill,
			    .row_size = sizeof(struct build_diff_row) +
					(baseline_runs + current_runs) * sizeof(int64_t) },
	};
}

void build_diff_deinit(struct build_diff *diff)
{
	for (size_t i = 0; i < diff->labels.count; i++) {
		free(diff->labels.items[i].name);
		free(diff->labels.items[i].trace);
	}
	free(diff->labels.items);
	totals_deinit(&diff->totals);
	spill_deinit(&diff->spill);
}

void build_diff_free_state(void *pointer)
{
	struct state *state = pointer;
	build_digest_deinit(&state->digests[0]);
	build_digest_deinit(&state->digests[1]);
	build_evidence_deinit(&state->evidence);
	free(state);
}

/** Sums of whole numbers do not depend on the order in which threads finish. */
static int64_t whole(double value)
{
	return llround(fmax(0, fmin(value, 0x1p60)));
}

static struct build_diff_row *post(const struct posting *posting, enum build_kind kind,
				   struct totals_key key, const struct digest_item *item,
				   const struct build_excess *excess)
{
	struct totals *totals = &posting->diff->totals;
	struct build_diff_row *row = totals_row(totals, totals_add(totals, key));
	int side = posting->side;
	int64_t *total = &row->totals[(side ? posting->diff->runs[0] : 0) + posting->run];
	row->kind = kind;
	row->cutoff = GREATER(row->cutoff, (uint32_t)posting->cutoff);
	row->counts[side] += item->count;
	*total = build_add(GREATER(*total, 1), item->total);
	if (posting->run)
		return row;
	row->self_change = build_add(row->self_change, side ? item->self : -item->self);
	row->excess[side] = build_add(row->excess[side], whole(excess->time));
	row->movable_time[side] = build_add(row->movable_time[side], whole(excess->movable_time));
	row->movable[side] =
		(uint32_t)LESSER(row->movable[side] + whole(excess->movable), (int64_t)UINT32_MAX);
	row->excess_events[side] += (uint32_t)whole(excess->events);
	row->support[side] = LESSER(row->support[side] + excess->support, EVIDENCE_SUPPORT);
	row->basis = build_add(row->basis, side ? 0 : whole(excess->basis));
	return row;
}

/** The header that accounts for most of what only this side of the unit has, or BUILD_NONE. */
static uint32_t find_cause(const struct build_digest *digest, const struct build_evidence *evidence)
{
	uint32_t cause = BUILD_NONE;
	double most = evidence->unit.time / 2;
	for (uint32_t i = 0; i < digest->items.count; i++) {
		if (build_digest_kind(digest, i) == KIND_HEADER &&
		    evidence->items.items[i].time > most) {
			most = evidence->items.items[i].time;
			cause = i;
		}
	}
	return cause;
}

static void post_digest(const struct posting *posting, struct state *state)
{
	const struct build_digest *digest = &state->digests[posting->side];
	const struct build_evidence *evidence = &state->evidence;
	struct build_diff *diff = posting->diff;

	pthread_mutex_lock(&diff->lock);
	uint32_t cause = posting->side && !posting->run ? find_cause(digest, evidence) : BUILD_NONE;
	uint32_t header = cause == BUILD_NONE ?
				  0 :
				  totals_add(&diff->totals, build_digest_key(digest, cause)) + 1;
	uint32_t rows = diff->totals.map.count;
	struct build_diff_row *unit =
		post(posting, KIND_TU, build_kind_key(KIND_TU, str_from(digest->trace->relative)),
		     &(struct digest_item){ .total = digest->total, .count = 1 }, &evidence->unit);
	unit->header = GREATER(unit->header, header);
	if (diff->totals.map.count > rows) {
		unit->label = (uint32_t)diff->labels.count;
		VECTOR_PUSH(&diff->labels,
			    (struct build_label){
				    format("%s", build_string(digest->trace, digest->name).data),
				    format("%s", digest->trace->relative) });
	}
	for (enum build_phase phase = 0; phase < PHASES; phase++) {
		if (digest->phases[phase])
			post(posting, KIND_PHASE,
			     build_kind_key(KIND_PHASE, str_from(build_phase_name(phase))),
			     &(struct digest_item){ .total = digest->phases[phase], .count = 1 },
			     &evidence->phases[phase]);
	}
	for (uint32_t i = 0; i < digest->items.count; i++) {
		build_digest_prefetch(digest, &diff->totals, i);
		if (build_digest_kind(digest, i) != KIND_DETAIL)
			post(posting, build_digest_kind(digest, i), build_digest_key(digest, i),
			     &digest->items.items[i],
			     posting->run ? NULL : &evidence->items.items[i]);
	}
	pthread_mutex_unlock(&diff->lock);
}

void build_diff_add(struct build_diff *diff, void **pointer, size_t run,
		    struct build_trace *traces[2], const struct build_place places[2])
{
	if (!*pointer)
		*pointer = allocate(1, sizeof(struct state));
	struct state *state = *pointer;
	bool lopsided = traces[0] && traces[1] &&
			!traces[0]->includes.files.count != !traces[1]->includes.files.count;
	for (int side = 0; side < 2; side++) {
		if (!traces[side])
			continue;
		// Headers that only one side's graph knows of would pass for a change.
		if (lopsided)
			build_includes_deinit(&traces[side]->includes);
		state->digests[side].namer.place = places[side];
		state->digests[side].for_comparison = true;
		build_digest_take(&state->digests[side], traces[side]);
	}
	for (int side = 0; side < 2; side++) {
		if (!traces[side])
			continue;
		if (!run)
			build_evidence_weigh(&state->evidence, &state->digests[side],
					     traces[!side] ? &state->digests[!side] : NULL);
		post_digest(&(struct posting){ diff, side, run, traces[side]->cutoff }, state);
	}
}
