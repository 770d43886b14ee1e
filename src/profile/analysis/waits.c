/* Where threads waited and for whom, and the locks that they waited for. */
#include "profile/analysis/tables.h"

#include "trace/activity/stack.h"
#include "trace/trace.h"
#include "util/number.h"

#define FINDINGS_MAX 3
#define SHARE_OF_NOTE 0.05 // Of the effort. Less is no finding.

static const struct column wait_columns[] = {
	{ "kind", "wait", UNIT_PLAIN, 0, 0 },
	{ "function", "in", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_NAME, 0 },
	{ "count", "count", UNIT_COUNT, COLUMN_SPARE, 2 },
	{ "total_ns", "total", UNIT_NS, 0, 1 },
	{ "max_ns", "max", UNIT_NS, COLUMN_SPARE, 2 },
	{ "object", "for", UNIT_PLAIN, COLUMN_QUIET | COLUMN_ELASTIC | COLUMN_SPARE, 3 },
	{ "waker", "ended by", UNIT_PLAIN, COLUMN_QUIET | COLUMN_ELASTIC, 3 },
	{ "holding", "holding", UNIT_PLAIN, COLUMN_QUIET | COLUMN_ELASTIC, 4 },
	{ "others_lost_ns", "others lost", UNIT_NS, COLUMN_QUIET, 4 },
};

static const struct column lock_columns[] = {
	{ "name", "lock", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_NAME, 0 },
	{ "count", "taken", UNIT_COUNT, COLUMN_QUIET, 2 },
	{ "contended", "contended", UNIT_COUNT, 0, 2 },
	{ "wait_ns", "waited", UNIT_NS, 0, 1 },
	{ "held_ns", "held", UNIT_NS, COLUMN_QUIET | COLUMN_SPARE, 2 },
	{ "holder", "holder", UNIT_PLAIN, COLUMN_QUIET | COLUMN_ELASTIC, 3 },
};

/** Of the values that a row's waits have for something, the one with the most time. */
struct leader {
	uint32_t value;
	int64_t ns;
};

enum contest { WAKER, OBJECT, HELD, HOLDER };

struct wait_row {
	uint32_t kind, stack; // The stack's own part.
	int64_t count, total_ns, max_ns, others_lost_ns;
	int64_t unwoken_ns; // No thread of the program ended it.
	struct leader waker, object, held; // A stack and two strings.
};

struct lock_row {
	struct lock_totals sums;
	struct leader holder; // A stack.
	int64_t stalled_ns; // Of the waiting, what its holders' own waits explain.
};

struct rows {
	const struct profile_totals *totals;
	VECTOR(struct wait_row) waits;
	VECTOR(struct lock_row) locks; // At first, as in the totals.
	struct intern wait_keys, vote_keys;
	VECTOR(int64_t) votes;
};

static void rows_deinit(struct rows *rows)
{
	free(rows->waits.items);
	free(rows->locks.items);
	free(rows->votes.items);
	lvr_intern_deinit(&rows->wait_keys);
	lvr_intern_deinit(&rows->vote_keys);
}

/** Values with one `identity` count together, as two stacks in one function do. */
static void vote(struct rows *rows, struct leader *leader, const uint32_t contest[2],
		 uint32_t identity, struct leader ballot)
{
	if (!identity)
		return;
	uint32_t key[] = { contest[0], contest[1], identity };
	int64_t *ns = KEYED(&rows->votes, &rows->vote_keys, key);
	*ns = add_ns(*ns, ballot.ns);
	if (*ns > leader->ns || !leader->value)
		*leader = (struct leader){ ballot.value, *ns };
}

static struct lock_row *find_lock(struct rows *rows, struct lock_key key)
{
	uint64_t both;
	memcpy(&both, &key, sizeof(both));
	uint32_t number = map_find_number(&rows->totals->locks, sizeof(struct lock_totals), both);
	return number == MAP_NO_ROW ? NULL : &rows->locks.items[number];
}

static void add_sum(struct rows *rows, const struct wait_sum *sum)
{
	const struct catalog *catalog = rows->totals->catalog;
	const struct wait_key *key = &sum->key;
	uint32_t stack = stack_own_part(catalog, key->stack),
		 waker = stack_own_part(catalog, key->waker_stack);
	const struct stack_frame *frame = catalog_frame(catalog, stack);
	uint32_t place[] = { key->kind, frame->function, frame->file, frame->line };
	struct wait_row *row = KEYED(&rows->waits, &rows->wait_keys, place);
	uint32_t number = (uint32_t)(row - rows->waits.items),
		 waking = catalog_frame(catalog, waker)->function;
	row->kind = key->kind;
	row->stack = stack;
	row->count = add_ns(row->count, sum->count);
	row->total_ns = add_ns(row->total_ns, sum->total_ns);
	row->max_ns = GREATER(row->max_ns, sum->max_ns);
	row->others_lost_ns = add_ns(row->others_lost_ns, sum->others_lost_ns);
	row->unwoken_ns = add_ns(row->unwoken_ns, key->has_waker ? 0 : sum->total_ns);
	vote(rows, &row->waker, (uint32_t[]){ WAKER, number }, waking,
	     (struct leader){ waker, sum->total_ns });
	vote(rows, &row->object, (uint32_t[]){ OBJECT, number }, key->name,
	     (struct leader){ key->name, sum->total_ns });
	vote(rows, &row->held, (uint32_t[]){ HELD, number }, key->held_name,
	     (struct leader){ key->held_name, add_ns(sum->total_ns, sum->others_lost_ns) });

	struct lock_row *lock =
		key->kind == WAIT_LOCK ?
			find_lock(rows, lock_key_of(catalog, key->name, key->stack)) :
			NULL;
	if (lock)
		vote(rows, &lock->holder,
		     (uint32_t[]){ HOLDER, (uint32_t)(lock - rows->locks.items) }, waking,
		     (struct leader){ waker, sum->total_ns });
	lock = key->held_name ? find_lock(rows, (struct lock_key){ key->held_name, 0 }) : NULL;
	if (lock)
		lock->stalled_ns = add_ns(lock->stalled_ns, sum->others_lost_ns);
}

static const char *function_or_null(const struct catalog *catalog, uint32_t stack)
{
	return stack ? stack_function_name(catalog, stack).data : NULL;
}

static const char *string_or_null(const struct catalog *catalog, uint32_t string)
{
	return string ? catalog_string(catalog, string).data : NULL;
}

static struct source_place place_of(const struct catalog *catalog, uint32_t stack)
{
	const struct stack_frame *frame = catalog_frame(catalog, stack);
	return (struct source_place){ frame->line ? string_or_null(catalog, frame->file) : NULL,
				      frame->line, NULL };
}

/** Waiting for the program's own threads is seldom the thing to fix: what they do meanwhile is. */
static int64_t cost_of(const struct wait_row *row)
{
	bool is_outside =
		row->kind == WAIT_SLEEP || row->kind == WAIT_FILE || row->kind == WAIT_PAGE_FAULT;
	bool may_be_outside = row->kind == WAIT_SOCKET || row->kind == WAIT_PIPE;
	return add_ns(row->others_lost_ns, is_outside	  ? row->total_ns :
					   may_be_outside ? row->unwoken_ns :
							    0);
}

static void add_wait_finding(struct table *table, const struct profile_totals *totals,
			     const struct wait_row *row, size_t number)
{
	static const char *const verbs[WAIT_KINDS] = {
		[WAIT_SLEEP] = "sleeps",
		[WAIT_FILE] = "waits for files",
		[WAIT_PAGE_FAULT] = "waits for pages",
		[WAIT_SOCKET] = "waits on sockets",
		[WAIT_PIPE] = "waits on pipes",
		[WAIT_LOCK] = "waits for another lock",
	};
	const struct catalog *catalog = totals->catalog;
	double weight = share_of(cost_of(row), profile_effort_ns(totals));
	if (weight < SHARE_OF_NOTE || !row->stack)
		return;
	bool holds_up =
		row->held.value && share_of(row->others_lost_ns, row->total_ns) >= SHARE_OF_NOTE;
	const char *others =
		!holds_up ?
			"" :
			table_format(table, ", while it holds %s; other threads lose %s to that",
				     catalog_string(catalog, row->held.value).data,
				     show_ns(row->others_lost_ns).text);
	table_add_finding(
		table,
		(struct finding){ .tone = holds_up ? TONE_CAUSE : TONE_COST,
				  .kind = holds_up ? "blocked_holder" : "outside_wait",
				  .subject = function_or_null(catalog, row->stack),
				  .where = place_of(catalog, row->stack),
				  .row = number < table_rows(table) ? number : FINDING_NO_ROW,
				  .weight = weight,
				  .fix = holds_up ? "let go of the lock before the wait" : NULL,
				  .figure = show_ns(cost_of(row)),
				  .measure = "of waiting",
				  .rest = table_format(
					  table, " %s for %s, in %s wait%s%s.",
					  verbs[row->kind] ? verbs[row->kind] : "is blocked",
					  show_ns(row->total_ns).text, show_count(row->count).text,
					  plural((uint64_t)row->count), others) });
}

static int by_total(const void *left, const void *right)
{
	const struct wait_row *a = left, *b = right;
	int order = COMPARE(add_ns(b->total_ns, b->others_lost_ns),
			    add_ns(a->total_ns, a->others_lost_ns));
	return order		    ? order :
	       a->stack != b->stack ? COMPARE(a->stack, b->stack) :
				      COMPARE(a->kind, b->kind);
}

static void tabulate_waits(struct rows *rows, const struct profile_table_options *options,
			   struct result *result)
{
	const struct catalog *catalog = rows->totals->catalog;
	struct table *table = RESULT_ADD_TABLE(result, options->waits_name, wait_columns);
	table_add_source_columns(table);
	size_t count = 0;
	for (size_t i = 0; i < rows->waits.count; i++) {
		struct str name = stack_function_name(catalog, rows->waits.items[i].stack);
		if (name_filter_keeps(options->names, name.data, name.size))
			rows->waits.items[count++] = rows->waits.items[i];
	}
	rows->waits.count = count;
	VECTOR_SORT(&rows->waits, by_total);
	count = table_limit(table, count, options->top_of_others);
	for (size_t i = 0; i < count; i++) {
		const struct wait_row *row = &rows->waits.items[i];
		table_put_string(table, wait_kind_names[row->kind]);
		table_put_string(table, function_or_null(catalog, row->stack));
		table_put_integer(table, row->count);
		table_put_integer(table, row->total_ns);
		table_put_integer(table, row->max_ns);
		table_put_string(table, string_or_null(catalog, row->object.value));
		table_put_string(table, function_or_null(catalog, row->waker.value));
		table_put_string(table, string_or_null(catalog, row->held.value));
		table_put_known(table, row->held.value || row->others_lost_ns, row->others_lost_ns);
		table_put_frame_source(table, catalog, catalog_frame(catalog, row->stack));
	}
	for (size_t i = 0; i < rows->waits.count && table->findings.count < FINDINGS_MAX; i++)
		add_wait_finding(table, rows->totals, &rows->waits.items[i], i);
}

/** The sums also have the spinning, and the waits that were too many to log. */
static int64_t waited_ns(const struct lock_row *row)
{
	return GREATER(row->sums.wait_ns - row->sums.in_line_ns, row->sums.blocked_ns);
}

static int by_waiting(const void *left, const void *right)
{
	const struct lock_row *a = left, *b = right;
	int order = COMPARE(waited_ns(b), waited_ns(a));
	if (!order)
		order = COMPARE(b->sums.count, a->sums.count);
	return order ? order : memcmp(&a->sums.key, &b->sums.key, sizeof(a->sums.key));
}

static void put_lock(struct table *table, const struct profile_totals *totals,
		     const struct lock_row *row)
{
	const struct catalog *catalog = totals->catalog;
	const struct lock_totals *sums = &row->sums;
	const char *name =
		sums->key.name ? catalog_string(catalog, sums->key.name).data :
		sums->key.function ?
				 table_format(table, "a lock in %s",
					      catalog_site_name(catalog, sums->key.function).data) :
				 "a lock";
	const char *holder = function_or_null(catalog, row->holder.value);
	table_put_string(table, name);
	table_put_known(table, sums->count, sums->count);
	table_put_integer(table, sums->contended ? sums->contended : sums->waits);
	table_put_integer(table, waited_ns(row));
	table_put_known(table, sums->held_ns, sums->held_ns);
	table_put_string(table, holder);
	table_put_frame_source(table, catalog, catalog_frame(catalog, row->holder.value));

	// Where the holder's own waits explain most of it, those are the finding.
	double weight = share_of(waited_ns(row), profile_effort_ns(totals));
	if (weight < SHARE_OF_NOTE || row->stalled_ns > waited_ns(row) / 2 ||
	    table->findings.count >= FINDINGS_MAX)
		return;
	table_add_finding(
		table, (struct finding){
			       .tone = TONE_CAUSE,
			       .kind = "contended_lock",
			       .subject = name,
			       .row = table_rows(table) - 1,
			       .weight = weight,
			       .fix = "hold it for less time, or split it",
			       .figure = show_ns(waited_ns(row)),
			       .measure = "of waiting",
			       .lead = "Threads wait for ",
			       .rest = holder ? table_format(table, ", mostly while %s holds it.",
							     holder) :
						"." });
}

void profile_tabulate_waits(const struct profile_totals *totals,
			    const struct profile_table_options *options, struct result *result)
{
	CLEANUP(rows_deinit) struct rows rows = { .totals = totals };
	for (uint32_t i = 0; i < totals->locks.count; i++)
		VECTOR_PUSH(&rows.locks,
			    (struct lock_row){
				    .sums = MAP_ROWS(&totals->locks, struct lock_totals)[i] });
	for (size_t i = 0; i < totals->waits.count; i++)
		add_sum(&rows, &totals->waits.items[i]);
	tabulate_waits(&rows, options, result);

	struct table *table = RESULT_ADD_TABLE(result, "locks", lock_columns);
	table_add_source_columns(table);
	VECTOR_SORT(&rows.locks, by_waiting);
	table->for_programs = !rows.locks.count || !waited_ns(&rows.locks.items[0]);
	size_t count = table_limit(table, rows.locks.count, options->top_of_others);
	for (size_t i = 0; i < count; i++)
		put_lock(table, totals, &rows.locks.items[i]);
}
