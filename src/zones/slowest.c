#include "zones/slowest.h"

#include "profile/analysis/tables.h"
#include "trace/activity/stack.h"
#include "util/nomalloc/sort.h"
#include "util/number.h"

#define CALLS_FOR_A_SLOW_ONE 100
#define NO_GROUP CALL_GROUPS
// Rows are of waits, by their enum wait_kind, or of one of these:
enum { KIND_CPU = WAIT_KINDS, KIND_ZONE };

static const struct column columns[] = {
	{ "kind", "what", UNIT_PLAIN, 0, 0 },
	{ "name", "in", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_NAME, 0 },
	{ "slow_ns", "slowest", UNIT_NS, 0, 3 },
	{ "typical_ns", "typical", UNIT_NS, 0, 3 },
	{ "extra_ns", "more", UNIT_NS_CHANGE, 0, 2 },
	{ "share", "of the gap", UNIT_SHARE, 0, 1 },
	{ "slow_count", "seen", UNIT_COUNT, COLUMN_SPARE, 3 },
	{ "waker", "ended by", UNIT_PLAIN, COLUMN_QUIET | COLUMN_ELASTIC, 4 },
};

struct slowest_row {
	uint32_t kind, site;
	struct stack_frame place; // The last one seen in a slow call.
	uint32_t waker; // Likewise.
	int64_t ns[CALL_GROUPS], slow_count;
	int64_t extra_ns; // In a call.
};

/** One whole call that is within no other of its name. */
struct call {
	int64_t start, end;
	uint32_t track;
	uint32_t group; // enum call_group, or NO_GROUP.
};

struct run {
	struct sink sink;
	struct slowest *slowest;
	VECTOR(struct call) calls;
	size_t depth; // Of the calls that are open.
	int64_t start;
	VECTOR(struct self_time) open;
};

static bool is_wanted(const struct slowest *slowest, uint32_t site)
{
	return strcmp(catalog_site_name(slowest->catalog, site).data, slowest->zone) == 0;
}

static void find_calls(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct run *run = CONTAINER_OF(sink, struct run, sink);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind > EVENT_END || !is_wanted(run->slowest, event->site))
			continue;
		if (event->kind == EVENT_BEGIN && !run->depth++)
			run->start = event->time;
		else if (event->kind == EVENT_END && !--run->depth && !event->unfinished &&
			 !event->clipped)
			VECTOR_PUSH(&run->calls,
				    (struct call){ run->start, event->time, track, NO_GROUP });
	}
}

static int by_length(const void *left, const void *right)
{
	const struct call *a = left, *b = right;
	return COMPARE(a->end - a->start, b->end - b->start);
}

static int by_place(const void *left, const void *right)
{
	const struct call *a = left, *b = right;
	return a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(a->start, b->start);
}

/** The typical calls are the middle half. Only those of the two groups are kept. */
static void choose_calls(struct run *run)
{
	struct slowest *slowest = run->slowest;
	size_t count = run->calls.count,
	       slow = (count + CALLS_FOR_A_SLOW_ONE - 1) / CALLS_FOR_A_SLOW_ONE, kept = 0;
	slowest->all_calls += (int64_t)count;
	VECTOR_SORT(&run->calls, by_length);
	for (size_t i = 0; i < count && count > 1; i++) {
		struct call call = run->calls.items[i];
		call.group = i >= count - slow			     ? CALLS_SLOW :
			     i >= count / 4 && i < count - count / 4 ? CALLS_TYPICAL :
								       NO_GROUP;
		if (call.group == NO_GROUP)
			continue;
		slowest->calls[call.group]++;
		slowest->ns[call.group] = add_ns(slowest->ns[call.group], call.end - call.start);
		run->calls.items[kept++] = call;
	}
	run->calls.count = kept;
	VECTOR_SORT(&run->calls, by_place);
}

/** The call that was open on a track at a time, or NULL. */
static const struct call *call_at(const struct run *run, uint32_t track, int64_t time)
{
	struct call key = { .start = time, .track = track };
	size_t after =
		COUNT_LEADING(i, run->calls.count, by_place(&run->calls.items[i], &key) <= 0);
	const struct call *call = after ? &run->calls.items[after - 1] : NULL;
	return call && call->track == track && time <= call->end ? call : NULL;
}

static struct slowest_row *charge(struct slowest *slowest, const struct call *call, uint32_t kind,
				  struct stack_frame place, int64_t ns)
{
	uint32_t key[] = { kind, catalog_site(slowest->catalog, place.function)->name };
	struct slowest_row *row = KEYED(&slowest->rows, &slowest->keys, key);
	row->kind = kind;
	row->site = place.function;
	row->ns[call->group] = add_ns(row->ns[call->group], ns);
	row->slow_count += call->group == CALLS_SLOW;
	if (call->group == CALLS_SLOW)
		row->place = place;
	return row;
}

/** Charge the self time of each zone that lies within a call, the call's own included. */
static void charge_zones(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct run *run = CONTAINER_OF(sink, struct run, sink);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_BEGIN &&
		    (run->open.count || is_wanted(run->slowest, event->site))) {
			VECTOR_PUSH(&run->open, (struct self_time){ 0 });
			self_time_begin(&VECTOR_LAST(&run->open), event->time);
		} else if (event->kind == EVENT_END && run->open.count) {
			struct self_time zone = run->open.items[--run->open.count];
			if (run->open.count)
				self_time_add_child(&VECTOR_LAST(&run->open), zone.start,
						    event->time);
			const struct call *call = call_at(run, track, run->open.items[0].start);
			const struct site *site = catalog_site(run->slowest->catalog, event->site);
			if (call && call->start == run->open.items[0].start)
				charge(run->slowest, call, KIND_ZONE,
				       (struct stack_frame){ .function = event->site,
							     .file = site->file,
							     .line = site->line },
				       self_time_end(&zone, event->time));
		}
	}
}

static void charge_activity(struct run *run, const struct activity *event)
{
	const struct catalog *catalog = run->slowest->catalog;
	bool is_sample = event->kind == ACTIVITY_SAMPLE;
	const struct call *call =
		call_at(run, event->track, event->time - (is_sample ? 1 : event->ns / 2));
	if (!call)
		return;
	struct stack_frame place = *catalog_frame(catalog, stack_own_part(catalog, event->stack));
	if (is_sample) {
		charge(run->slowest, call, KIND_CPU, place, event->ns);
		return;
	}
	int64_t ns = LESSER(event->time, call->end) - GREATER(activity_start(event), call->start);
	int64_t in_line_ns =
		event->wait.kind == WAIT_CORE ? ns : LESSER(event->wait.in_line_ns, ns);
	if (in_line_ns)
		charge(run->slowest, call, WAIT_CORE, (struct stack_frame){ 0 }, in_line_ns);
	if (ns == in_line_ns)
		return;
	struct slowest_row *row =
		charge(run->slowest, call, event->wait.kind, place, ns - in_line_ns);
	if (call->group == CALLS_SLOW && event->wait.waker_stack)
		row->waker = stack_own_part(catalog, event->wait.waker_stack);
}

int slowest_add(struct slowest *slowest, struct source *zones, struct activity_source *activity)
{
	struct run run = { .sink.take = find_calls, .slowest = slowest };
	int error = zones->replay(zones, &run.sink);
	choose_calls(&run);
	run.sink.take = charge_zones;
	if (!error && run.calls.count) {
		error = zones->replay(zones, &run.sink);
		FOR_EACH_ACTIVITY(event, activity,
				  ACTIVITY_BIT(ACTIVITY_SAMPLE) | ACTIVITY_BIT(ACTIVITY_WAIT))
		charge_activity(&run, event);
	}
	free(run.calls.items);
	free(run.open.items);
	return error;
}

/** Zones are another way to divide the same time, so they come after the rest. */
static int by_extra(const void *left, const void *right)
{
	const struct slowest_row *a = left, *b = right;
	int order = COMPARE(a->kind == KIND_ZONE, b->kind == KIND_ZONE);
	if (!order)
		order = COMPARE(b->extra_ns, a->extra_ns);
	return order ? order : COMPARE(a->site, b->site);
}

static int64_t in_a_call(const struct slowest *slowest, const int64_t *ns, enum call_group group)
{
	return ns[group] / GREATER(slowest->calls[group], 1);
}

void slowest_tabulate(struct slowest *slowest, size_t top, struct result *result)
{
	const struct catalog *catalog = slowest->catalog;
	struct table *table = RESULT_ADD_TABLE(result, "slowest", columns);
	table_add_source_columns(table);
	int64_t slow_ns = in_a_call(slowest, slowest->ns, CALLS_SLOW),
		typical_ns = in_a_call(slowest, slowest->ns, CALLS_TYPICAL);
	size_t count = 0, zones = 0;
	for (size_t i = 0; i < slowest->rows.count; i++)
		zones += slowest->rows.items[i].kind == KIND_ZONE;
	for (size_t i = 0; i < slowest->rows.count; i++) {
		struct slowest_row row = slowest->rows.items[i];
		row.extra_ns = in_a_call(slowest, row.ns, CALLS_SLOW) -
			       in_a_call(slowest, row.ns, CALLS_TYPICAL);
		bool says_nothing = row.kind == KIND_ZONE && zones == 1 && slowest->rows.count > 1;
		if (row.extra_ns > 0 && !says_nothing)
			slowest->rows.items[count++] = row;
	}
	slowest->rows.count = count;
	VECTOR_SORT(&slowest->rows, by_extra);
	count = table_limit(table, count, top);
	for (size_t i = 0; i < count; i++) {
		const struct slowest_row *row = &slowest->rows.items[i];
		table_put_string(table, row->kind == KIND_ZONE ? "zone" :
					row->kind == KIND_CPU  ? "cpu" :
								 wait_kind_names[row->kind]);
		table_put_string(table,
				 row->site ? catalog_site_name(catalog, row->site).data : NULL);
		table_put_integer(table, in_a_call(slowest, row->ns, CALLS_SLOW));
		table_put_integer(table, in_a_call(slowest, row->ns, CALLS_TYPICAL));
		table_put_integer(table, row->extra_ns);
		table_put_real(table, share_of(row->extra_ns, slow_ns - typical_ns));
		table_put_integer(table, row->slow_count);
		table_put_string(table,
				 row->waker ? stack_function_name(catalog, row->waker).data : NULL);
		table_put_frame_source(table, catalog, &row->place);
	}
	result->headline = format(
		"The slowest %s of the %s calls of %s took %s each, and a typical one %s. Times are per call.",
		show_count(slowest->calls[CALLS_SLOW]).text, show_count(slowest->all_calls).text,
		slowest->zone, show_ns(slow_ns).text, show_ns(typical_ns).text);
}

void slowest_deinit(struct slowest *slowest)
{
	lvr_intern_deinit(&slowest->keys);
	free(slowest->rows.items);
}
