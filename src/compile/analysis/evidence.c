#include "compile/analysis/evidence.h"

#include <math.h>

// In cut-offs: an event that is evidence by its length alone, and the margin where clang's totals
// say that nothing changed.
#define LONG_EVENT 100
#define WIDE_MARGIN 10

struct evidence_event {
	uint32_t header, template; // The nearest around it, itself included, that both sides have.
	bool is_new; // Beyond doubt.
};

struct weighing {
	struct build_evidence *evidence;
	const struct build_digest *own, *other;
	int64_t cutoff;
	bool same_totals;
	bool by_graph; // Both sides know all their headers.
};

void build_evidence_deinit(struct build_evidence *evidence)
{
	free(evidence->items.items);
	free(evidence->counterparts.items);
	free(evidence->leaves_before.items);
	free(evidence->events.items);
}

static const struct digest_item *theirs(const struct weighing *weighing, uint32_t item)
{
	static const struct digest_item none;
	uint32_t number = weighing->evidence->counterparts.items[item];
	return number == BUILD_NONE || !weighing->other ? &none :
							  &weighing->other->items.items[number];
}

static void credit(struct build_excess *excess, double time, double events)
{
	excess->time += time;
	excess->events += events;
}

static void note_movable(struct build_excess *excess, double time, double amount)
{
	excess->movable_time += time;
	excess->movable += amount;
}

/** clang's totals count even the events that it left out. */
static struct build_excess compare_totals(struct weighing *weighing)
{
	static const char *const names[] = { "Total InstantiateClass", "Total InstantiateFunction",
					     "Total ParseClass", "Total CodeGen Function",
					     "Total OptFunction" };
	const struct build_trace *traces[2] = { weighing->own->trace, weighing->other->trace };
	struct build_excess excess = { 0 };
	weighing->same_totals = traces[0]->sums.count && traces[1]->sums.count;
	for (size_t i = 0; traces[0]->sums.count && traces[1]->sums.count && i < ARRAY_SIZE(names);
	     i++) {
		struct build_sum sums[2] = { 0 };
		for (int side = 0; side < 2; side++) {
			uint32_t name = build_strings_find(traces[side]->strings,
							   build_hash(str_from(names[i])));
			for (size_t j = 0; j < traces[side]->sums.count; j++) {
				if (traces[side]->sums.items[j].name == name)
					sums[side] = traces[side]->sums.items[j];
			}
		}
		double more = (double)sums[0].count - sums[1].count;
		weighing->same_totals &= more == 0;
		if (more > 0)
			credit(&excess, more * (double)sums[0].us / sums[0].count, more);
	}
	return excess;
}

static void count_leaves(struct build_evidence *evidence, const struct build_trace *trace)
{
	const struct build_event *events = trace->events.items;
	VECTOR_FILL(&evidence->leaves_before, trace->events.count + 1, 0);
	for (size_t i = 0; i < trace->events.count; i++)
		evidence->leaves_before.items[i + 1] =
			evidence->leaves_before.items[i] +
			(i + 1 == trace->events.count || events[i + 1].thread != events[i].thread ||
			 events[i + 1].start >= events[i].end);
}

/** How many separate stalls it would take to fake this event. */
static uint32_t support_of(const struct weighing *weighing, size_t index)
{
	const struct build_trace *trace = weighing->own->trace;
	const struct build_event *event = &trace->events.items[index];
	int64_t cutoffs = (event->end - event->start) / weighing->cutoff;
	if (cutoffs < (weighing->same_totals ? WIDE_MARGIN : EVIDENCE_MARGIN))
		return 0;
	if (!weighing->other || (cutoffs >= LONG_EVENT && !weighing->same_totals))
		return EVIDENCE_SUPPORT;
	const uint32_t *leaves = weighing->evidence->leaves_before.items;
	size_t end = index + 1;
	while (end < trace->events.count && leaves[end] - leaves[index] < EVIDENCE_SUPPORT &&
	       trace->events.items[end].thread == event->thread &&
	       trace->events.items[end].start < event->end)
		end++;
	return leaves[end] - leaves[index];
}

/** The share of this event that the other side lacks. */
static double share_of(const struct weighing *weighing, size_t index, struct evidence_event *state)
{
	uint32_t number = weighing->own->events.items[index].item;
	double count = weighing->own->items.items[number].count,
	       their_count = theirs(weighing, number)->count;
	if (!weighing->cutoff)
		return fmax(count - their_count, 0) / count;

	const struct build_event *event = &weighing->own->trace->events.items[index];
	struct build_excess *excess = &weighing->evidence->items.items[number];
	if (their_count) {
		state->is_new = false;
		return 0;
	}
	uint32_t support = support_of(weighing, index);
	state->is_new |= support >= EVIDENCE_SUPPORT || excess->support >= EVIDENCE_SUPPORT;
	if (state->is_new && event->end - event->start >= 2 * weighing->cutoff)
		support = EVIDENCE_SUPPORT;
	excess->support = LESSER(excess->support + support, EVIDENCE_SUPPORT);
	return state->is_new;
}

static void weigh_events(struct weighing *weighing)
{
	struct build_evidence *evidence = weighing->evidence;
	const struct build_digest *own = weighing->own;
	VECTOR_FILL(&evidence->events, own->events.count, 0);
	for (size_t i = 0; i < own->events.count; i++) {
		const struct digest_event *event = &own->events.items[i];
		if (event->item == BUILD_NONE)
			continue;
		const struct digest_item *item = &own->items.items[event->item];
		struct evidence_event *state = &evidence->events.items[i];
		*state = event->parent != BUILD_NONE ?
				 evidence->events.items[event->parent] :
				 (struct evidence_event){ BUILD_NONE, BUILD_NONE, false };
		double share = share_of(weighing, i, state), time = share * (double)event->own;
		evidence->unit.basis += (double)event->own;
		credit(&evidence->unit, time, share);
		credit(&evidence->phases[event->phase], time, share);
		credit(&evidence->items.items[event->item],
		       share * (double)item->total / item->count, share);
		// One that is too short to be evidence still offsets its like on the other side.
		note_movable(&evidence->items.items[event->item],
			     share * (double)item->total / item->count,
			     theirs(weighing, event->item)->count ? share : 1);
		if (!weighing->other)
			note_movable(&evidence->phases[event->phase], time, 1);

		// The nearest header that both sides have is the one that was edited. Those that
		// include it are not blamed, nor those whose includes merely came in earlier.
		if (state->header != BUILD_NONE)
			credit(&evidence->items.items[state->header], time, share);
		if (state->template != BUILD_NONE)
			credit(&evidence->items.items[state->template], time, share);
		enum build_kind kind = build_digest_kind(own, event->item);
		if (share == 0 && theirs(weighing, event->item)->count) {
			state->header = kind == KIND_HEADER ? event->item : state->header;
			state->template = kind == KIND_TEMPLATE ? event->item : state->template;
		}
	}
}

/** With no events to go by, as from gcc, each preprocessed line is taken to cost the same. */
static void weigh_lines(struct weighing *weighing)
{
	struct build_evidence *evidence = weighing->evidence;
	const struct build_digest *own = weighing->own;
	double rate = (double)own->total / (double)own->lines;
	double more = (double)own->lines - (weighing->other ? (double)weighing->other->lines : 0);
	credit(&evidence->unit, fmax(more, 0) * rate, 0);
	for (uint32_t i = 0; i < own->items.count; i++) {
		const struct digest_item *item = &own->items.items[i];
		evidence->items.items[i].basis = item->lines * rate;
		more = fmax((double)item->own_lines - theirs(weighing, i)->own_lines, 0);
		uint32_t blamed = i;
		for (; blamed != BUILD_NONE; blamed = own->items.items[blamed].includer) {
			credit(&evidence->items.items[blamed], more * rate, 0);
			note_movable(&evidence->items.items[blamed], more * rate, more);
			if (theirs(weighing, blamed)->count)
				break;
		}
	}
}

void build_evidence_weigh(struct build_evidence *evidence, const struct build_digest *own,
			  const struct build_digest *other)
{
	struct weighing weighing = {
		evidence,
		own,
		other,
		.cutoff = GREATER(own->trace->cutoff, other ? other->trace->cutoff : 0),
		.by_graph = own->lines && (!other || other->lines),
	};
	evidence->unit = (struct build_excess){ 0 };
	for (int phase = 0; phase < PHASES; phase++)
		evidence->phases[phase] =
			(struct build_excess){ .basis = (double)own->phases[phase] };
	VECTOR_FILL(&evidence->items, own->items.count, 0);
	VECTOR_FILL(&evidence->counterparts, own->items.count, 0xff);
	for (uint32_t i = 0; i < own->items.count; i++) {
		enum build_kind kind = build_digest_kind(own, i);
		if (other)
			evidence->counterparts.items[i] = build_index_find(
				&other->index, kind,
				build_string_in(own->trace, own->index.list.items[i].key,
						other->trace));
		evidence->items.items[i].basis = (double)own->items.items[i].total;
		if (!theirs(&weighing, i)->count &&
		    (!weighing.cutoff || (kind == KIND_HEADER && weighing.by_graph)))
			evidence->items.items[i].support = EVIDENCE_SUPPORT;
	}

	struct build_excess totals =
		other && weighing.cutoff ? compare_totals(&weighing) : (struct build_excess){ 0 };
	if (weighing.cutoff)
		count_leaves(evidence, own->trace);
	weigh_events(&weighing);
	if (evidence->unit.basis == 0 && weighing.by_graph)
		weigh_lines(&weighing);
	if (totals.time > evidence->unit.time) {
		evidence->unit.time = totals.time;
		evidence->unit.events = totals.events;
	}
	// nvcc itemises only one of its passes over the source, and the others go as that one does.
	if (evidence->unit.basis == 0 || own->trace->compiler != COMPILER_NVCC)
		evidence->unit.basis = (double)own->total;
}
