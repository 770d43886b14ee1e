#include "compile/cccl/events.h"

#include "compile/cccl/tally.h"
#include "util/number.h"

/** The rows that one trace added to. They wait in the spill until root TUs are counted. */
struct events_visit {
	struct totals *totals;
	uint32_t root_tu, count;
	uint64_t rows;
};

/** An identity on its way to a table of totals. It is hashed before the lock is taken. */
struct posting {
	struct totals_key key;
	const struct build_tally *tally;
};

struct state {
	size_t slice_count;
	struct build_matcher *matchers;
	struct build_tallier talliers[2];
	VECTOR(struct posting) postings[2];
	VECTOR(uint32_t) rows;
};

void build_events_init(struct build_events *events, const build_slice_list *slices,
		       const struct build_place places[2])
{
	*events = (struct build_events){
		.slices = slices,
		.places = { places[0], places[1] },
		.reports = allocate(slices->count, sizeof(struct build_report)),
		.only_gcc = true,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	for (size_t i = 0; i < slices->count; i++) {
		struct build_report *report = &events->reports[i];
		report->sides[0] = report->sides[1] = report->compared[0] = report->compared[1] =
			(struct totals){ .spill = &events->spill,
					 .row_size = sizeof(struct build_row) };
	}
}

void build_events_deinit(struct build_events *events)
{
	for (size_t i = 0; i < events->slices->count; i++) {
		for (int side = 0; side < 2; side++) {
			totals_deinit(&events->reports[i].sides[side]);
			totals_deinit(&events->reports[i].compared[side]);
		}
		strings_deinit(&events->reports[i].warnings);
	}
	free(events->reports);
	free(events->visits.items);
	lvr_intern_deinit(&events->root_tus);
	spill_deinit(&events->spill);
}

static struct state *create_state(const struct build_events *events)
{
	struct state *state = allocate(1, sizeof(*state));
	state->slice_count = events->slices->count;
	state->matchers = allocate(state->slice_count, sizeof(*state->matchers));
	for (size_t i = 0; i < state->slice_count; i++)
		build_matcher_init(&state->matchers[i], &events->slices->items[i]);
	for (int side = 0; side < 2; side++)
		state->talliers[side].namer.place = events->places[side];
	return state;
}

void build_events_free_state(void *pointer)
{
	struct state *state = pointer;
	for (size_t i = 0; i < state->slice_count; i++)
		build_matcher_deinit(&state->matchers[i]);
	for (int side = 0; side < 2; side++) {
		build_tallier_deinit(&state->talliers[side]);
		free(state->postings[side].items);
	}
	free(state->matchers);
	free(state->rows.items);
	free(state);
}

static void add_row(void *into, const void *from)
{
	struct build_row *row = into;
	const struct build_row *other = from;
	for (int timing = 0; timing < 2; timing++) {
		row->total[timing] = build_add(row->total[timing], other->total[timing]);
		row->max[timing] = GREATER(row->max[timing], other->max[timing]);
	}
	row->count += other->count;
	row->traces += other->traces;
	row->root_tus += other->root_tus;
}

static void add_visit(struct build_events *events, struct totals *totals, struct str root_tu,
		      const uint32_t *rows, size_t count)
{
	VECTOR_PUSH(&events->visits,
		    (struct events_visit){
			    totals, intern_number(&events->root_tus, root_tu), (uint32_t)count,
			    spill_append(&events->spill, rows, count * sizeof(*rows)) });
}

/** With the lock held. */
static void post(struct build_events *events, struct state *state, int side, struct totals *totals)
{
	const struct build_tallier *tallier = &state->talliers[side];
	size_t count = state->postings[side].count;
	if (!count)
		return;
	VECTOR_FILL(&state->rows, count, 0);
	for (size_t i = 0; i < count; i++) {
		const struct posting *posting = &state->postings[side].items[i];
		if (i + TOTALS_AHEAD < count)
			totals_prefetch(totals, posting[TOTALS_AHEAD].key.hash);
		state->rows.items[i] = totals_add(totals, posting->key);
		const struct build_tally *tally = posting->tally;
		add_row(totals_row(totals, state->rows.items[i]),
			&(struct build_row){ .total = { tally->total[0], tally->total[1] },
					     .max = { tally->max[0], tally->max[1] },
					     .count = tally->count,
					     .traces = 1,
					     .root_tus = 1 });
	}
	add_visit(events, totals, build_string(tallier->trace, tallier->root_tu), state->rows.items,
		  count);
}

static void add_side(struct build_events *events, struct state *state, size_t slice, int side)
{
	struct build_tallier *tallier = &state->talliers[side];
	build_tallier_select(tallier, &state->matchers[slice]);
	state->postings[side].count = 0;
	for (size_t i = 0; i < tallier->reported.count; i++) {
		uint32_t identity = tallier->reported.items[i];
		VECTOR_PUSH(&state->postings[side],
			    (struct posting){ build_tallier_key(tallier, identity),
					      &tallier->tallies.items[identity] });
	}
	pthread_mutex_lock(&events->lock);
	post(events, state, side, &events->reports[slice].sides[side]);
	events->reports[slice].hidden[side] += tallier->hidden;
	pthread_mutex_unlock(&events->lock);
}

/**
 * Add what both traces of a pair report to the slice's `compared` totals. It follows add_side(),
 * and takes each key from the baseline's postings that that left, so as not to hash it again.
 */
static void add_pair(struct build_events *events, struct state *state, size_t slice)
{
	struct build_tallier *baseline = &state->talliers[0], *current = &state->talliers[1];
	build_tallier_add_up(baseline, &events->slices->items[slice], true);
	build_tallier_add_up(current, &events->slices->items[slice], true);
	state->postings[0].count = state->postings[1].count = 0;
	for (size_t i = 0; i < baseline->reported.count; i++) {
		uint32_t own = baseline->reported.items[i],
			 theirs = baseline->counterparts.items[own];
		if (theirs == BUILD_NONE || !current->tallies.items[theirs].count)
			continue;
		struct totals_key key = state->postings[0].items[i].key;
		VECTOR_PUSH(&state->postings[0],
			    (struct posting){ key, &baseline->tallies.items[own] });
		// Only the baseline's totals need the text.
		VECTOR_PUSH(&state->postings[1],
			    (struct posting){ { STR(""), STR(""), key.hash },
					      &current->tallies.items[theirs] });
	}
	pthread_mutex_lock(&events->lock);
	for (int side = 0; side < 2; side++)
		post(events, state, side, &events->reports[slice].compared[side]);
	pthread_mutex_unlock(&events->lock);
}

void build_events_add(struct build_events *events, void **pointer, struct build_trace *traces[2])
{
	if (!*pointer)
		*pointer = create_state(events);
	struct state *state = *pointer;
	bool paired = traces[0] && traces[1];
	FETCH_ADD(&events->pairs, paired);
	for (int side = 0; side < 2; side++) {
		if (!traces[side])
			continue;
		build_tallier_start(&state->talliers[side], traces[side], events->places[0].root,
				    paired);
		if (traces[side]->compiler != COMPILER_GCC)
			STORE(&events->only_gcc, false);
	}
	if (paired)
		build_tallier_pair(&state->talliers[0], &state->talliers[1]);
	for (size_t slice = 0; slice < events->slices->count; slice++) {
		for (int side = 0; side < 2; side++) {
			if (traces[side])
				add_side(events, state, slice, side);
		}
		if (paired)
			add_pair(events, state, slice);
	}
}

#define TOTALS_A_SLICE 4

static struct totals *totals_at(const struct build_events *events, size_t number)
{
	struct build_report *report = &events->reports[number / TOTALS_A_SLICE];
	return &(number & 2 ? report->compared : report->sides)[number & 1];
}

static void pack(void *partial, struct parcel *parcel)
{
	const struct build_events *events = partial;
	parcel_put_number(parcel, events->pairs);
	parcel_put_number(parcel, events->only_gcc);
	for (size_t i = 0; i < events->slices->count; i++)
		PARCEL_PUT(parcel, events->reports[i].hidden);
	for (size_t i = 0; i < events->slices->count * TOTALS_A_SLICE; i++) {
		totals_pack(totals_at(events, i), parcel);
		for (size_t j = 0; j < events->visits.count; j++) {
			const struct events_visit *visit = &events->visits.items[j];
			if (visit->totals != totals_at(events, i))
				continue;
			struct str root_tu = intern_get(&events->root_tus, visit->root_tu);
			AUTO_FREE uint32_t *rows = allocate(visit->count, sizeof(*rows));
			spill_read(&events->spill, visit->rows, rows, visit->count * sizeof(*rows));
			parcel_put_number(parcel, visit->count);
			parcel_put(parcel, rows, visit->count * sizeof(*rows));
			parcel_put_text(parcel, root_tu.data, root_tu.size);
		}
		parcel_put_number(parcel, 0);
	}
}

/** Two compared tables of totals get the same rows in the same order, and so stay alike. */
static void merge(void *partial, struct parcel *parcel)
{
	struct build_events *events = partial;
	events->pairs += parcel_get_number(parcel);
	events->only_gcc &= parcel_get_number(parcel) != 0;
	for (size_t i = 0; i < events->slices->count; i++) {
		for (int side = 0; side < 2; side++)
			events->reports[i].hidden[side] += parcel_get_number(parcel);
	}
	for (size_t i = 0; i < events->slices->count * TOTALS_A_SLICE; i++) {
		AUTO_FREE uint32_t *numbers = totals_merge(totals_at(events, i), parcel, add_row);
		for (size_t count, size; (count = parcel_get_number(parcel));) {
			AUTO_FREE uint32_t *rows = allocate(count, sizeof(*rows));
			parcel_get(parcel, rows, count * sizeof(*rows));
			for (size_t j = 0; j < count; j++)
				rows[j] = numbers[rows[j]];
			AUTO_FREE char *root_tu = parcel_get_text(parcel, &size);
			add_visit(events, totals_at(events, i), (struct str){ root_tu, size }, rows,
				  count);
		}
	}
}

void build_events_gather(struct build_events *events, struct cluster *cluster)
{
	cluster_reduce(cluster, pack, merge, events);
}

static int by_totals_and_root(const void *left, const void *right)
{
	const struct events_visit *a = left, *b = right;
	return a->totals != b->totals ? COMPARE((uintptr_t)a->totals, (uintptr_t)b->totals) :
					COMPARE(a->root_tu, b->root_tu);
}

/** Each trace was counted as a root TU of its own. Take back those that share one. */
void build_events_finish(struct build_events *events)
{
	struct events_visit *visits = events->visits.items;
	size_t count = events->visits.count;
	VECTOR(uint32_t) rows = { 0 }, last_root = { 0 };
	VECTOR_SORT(&events->visits, by_totals_and_root);
	for (size_t i = 0; i < count; i++) {
		const struct events_visit *visit = &visits[i];
		if (!i || visit->totals != visit[-1].totals)
			VECTOR_FILL(&last_root, visit->totals->map.count, 0xff);
		if ((!i || by_totals_and_root(visit - 1, visit)) &&
		    (i + 1 == count || by_totals_and_root(visit, visit + 1)))
			continue;
		VECTOR_FILL(&rows, visit->count, 0);
		spill_read(&events->spill, visit->rows, rows.items, rows.count * sizeof(uint32_t));
		for (size_t j = 0; j < rows.count; j++) {
			struct build_row *row = totals_row(visit->totals, rows.items[j]);
			row->root_tus -= last_root.items[rows.items[j]] == visit->root_tu;
			last_root.items[rows.items[j]] = visit->root_tu;
		}
	}
	free(rows.items);
	free(last_root.items);
}
