/* Where memory was allocated, what had it at the peak, and what was never freed. */
#include "profile/analysis/tables.h"

#include "trace/activity/stack.h"
#include "trace/trace.h"
#include "util/number.h"

// A finding takes this much memory and this share of the peak;
#define FINDING_BYTES_MIN (1 << 20)
#define LEAK_SHARE_MIN 0.1
#define PEAK_SHARE_MIN 0.25
// or this share of the CPU time within the allocator, in this many calls.
#define CHURN_SHARE_MIN 0.05
#define CHURN_COUNT_MIN 10000

static const struct column columns[] = {
	{ "function", "allocated in", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_NAME, 0 },
	{ "count", "count", UNIT_COUNT, 0, 1 },
	{ "bytes", "bytes", UNIT_BYTES, 0, 1 },
	{ "peak_bytes", "at the peak", UNIT_BYTES, 0, 1 },
	{ "leaked_bytes", "leaked", UNIT_BYTES, 0, 1 },
	{ "samples", "estimated from", UNIT_COUNT, COLUMN_QUIET, 2 },
};

/** The sums of one line of the program's own code. `sum.stack` ends there. */
struct row {
	struct heap_sum sum;
	int64_t cpu_ns; // In the allocator, when called from there.
	double weight; // Its largest share of any of the four totals.
};

struct rows {
	VECTOR(struct row);
};

static void add_into(struct heap_sum *sum, const struct heap_sum *part)
{
	sum->count = add_ns(sum->count, part->count);
	sum->bytes = add_ns(sum->bytes, part->bytes);
	sum->samples = add_ns(sum->samples, part->samples);
	sum->peak_bytes = add_ns(sum->peak_bytes, part->peak_bytes);
	sum->leaked_bytes = add_ns(sum->leaked_bytes, part->leaked_bytes);
}

static struct heap_sum add_all(const struct profile_totals *totals)
{
	struct heap_sum all = { 0 };
	for (uint32_t i = 0; i < totals->heap.count; i++)
		add_into(&all, &MAP_ROWS(&totals->heap, struct heap_sum)[i]);
	return all;
}

/** For a heap profile of one moment, where what is never freed is only in use. */
static char *tell_snapshot(const struct heap_sum *all, int64_t lacks)
{
	const char *estimate = all->samples < all->count || lacks & LACKS_ALLOCATION_COUNTS ?
				       ", by estimate," :
				       "";
	char *text = format("%s%s %s", lacks & LACKS_FREED ? "In use" : "Allocated", estimate,
			    show_bytes((uint64_t)all->bytes).text);
	if (!(lacks & LACKS_ALLOCATION_COUNTS))
		format_append(&text, " in %s allocation%s", show_count(all->count).text,
			      plural((uint64_t)all->count));
	if (!(lacks & (LACKS_FREED | LACKS_IN_USE)))
		format_append(&text, "; %s of it in use",
			      show_bytes((uint64_t)all->leaked_bytes).text);
	format_append(&text, ". The profile is of one moment, so it has no peak and no leaks.");
	return text;
}

char *profile_heap_headline(const struct profile_totals *totals)
{
	struct heap_sum all = add_all(totals);
	if (totals->run.lacks & LACKS_PEAK)
		return tell_snapshot(&all, totals->run.lacks);
	return format("%s %s in %s allocation%s; %s at the peak, and %s never freed.",
		      all.samples < all.count ? "Allocated, by estimate," : "Allocated",
		      show_bytes((uint64_t)all.bytes).text, show_count(all.count).text,
		      plural((uint64_t)all.count), show_bytes((uint64_t)all.peak_bytes).text,
		      show_bytes((uint64_t)all.leaked_bytes).text);
}

static bool is_allocator(const char *name)
{
	static const char *const parts[] = { "malloc", "calloc", "realloc", "memalign",
					     "operator new" };
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (strstr(name, parts[i]))
			return true;
	}
	return false;
}

struct line_key {
	uint32_t function, file, line;
};

static struct line_key line_of(const struct catalog *catalog, uint32_t stack)
{
	const struct stack_frame *frame = catalog_frame(catalog, stack);
	return (struct line_key){ frame->function, frame->file, frame->line };
}

static void add_cpu_time(const struct profile_totals *totals, struct rows *rows,
			 const struct intern *keys)
{
	const struct catalog *catalog = totals->catalog;
	FOR_EACH_STACK_SUM(sum, totals, MEASURE_CPU)
	{
		uint32_t own = stack_own_part(catalog, sum->stack), at = sum->stack;
		struct line_key key = line_of(catalog, own);
		uint32_t number = lvr_intern_find(keys, STR_OF(key));
		while (number != INTERN_NONE && at != own &&
		       !is_allocator(stack_function_name(catalog, at).data))
			at = catalog_frame(catalog, at)->caller;
		if (number != INTERN_NONE && at != own)
			rows->items[number].cpu_ns = add_ns(rows->items[number].cpu_ns, sum->value);
	}
}

static int by_weight(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	return a->weight != b->weight	    ? COMPARE(b->weight, a->weight) :
	       a->sum.bytes != b->sum.bytes ? COMPARE(b->sum.bytes, a->sum.bytes) :
					      COMPARE(a->sum.stack, b->sum.stack);
}

static struct rows make_rows(const struct profile_totals *totals, const struct name_filter *names,
			     const struct heap_sum *all)
{
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	struct rows rows = { 0 };
	for (uint32_t i = 0; i < totals->heap.count; i++) {
		const struct heap_sum *sum = &MAP_ROWS(&totals->heap, struct heap_sum)[i];
		uint32_t own = stack_own_part(totals->catalog, (uint32_t)sum->stack);
		struct str name = stack_function_name(totals->catalog, own);
		if ((!sum->count && !sum->bytes) || !name_filter_keeps(names, name.data, name.size))
			continue;
		struct line_key key = line_of(totals->catalog, own);
		struct row *row = KEYED(&rows, &keys, key);
		row->sum.stack = own;
		add_into(&row->sum, sum);
	}
	for (struct row *row = rows.items; row && row < rows.items + rows.count; row++) {
		// Leaks are weighed against the peak, or the least of them would come first.
		double of_memory = share_of(GREATER(row->sum.peak_bytes, row->sum.leaked_bytes),
					    all->peak_bytes);
		double of_traffic = GREATER(share_of(row->sum.bytes, all->bytes),
					    share_of(row->sum.count, all->count));
		row->weight = GREATER(of_memory, of_traffic);
	}
	if (rows.count)
		add_cpu_time(totals, &rows, &keys);
	VECTOR_SORT(&rows, by_weight);
	return rows;
}

static void add_snapshot_finding(struct table *table, const struct heap_sum *sum,
				 const struct heap_sum *all, struct finding finding,
				 bool lacks_in_use)
{
	int64_t bytes = lacks_in_use ? sum->bytes : sum->leaked_bytes;
	finding.weight = share_of(bytes, lacks_in_use ? all->bytes : all->leaked_bytes);
	if (bytes < FINDING_BYTES_MIN || finding.weight < PEAK_SHARE_MIN)
		return;
	finding.kind = "much_memory";
	finding.figure = show_share(finding.weight);
	finding.measure = lacks_in_use ? "of what was allocated" : "of the memory in use";
	finding.rest = table_format(table, " %s %s.", lacks_in_use ? "allocates" : "holds",
				    show_bytes((uint64_t)bytes).text);
	table_add_finding(table, finding);
}

/** Give none of the figures that a heap profile from another tool cannot. */
static void drop_unknown(struct table *table, int64_t lacks)
{
	if (lacks & LACKS_PEAK && !(lacks & LACKS_IN_USE))
		table_move_column(table, "leaked_bytes",
				  (struct column){ "in_use_bytes", "in use", UNIT_BYTES, 0, 1 });
	if (lacks & LACKS_PEAK) {
		table_blank_column(table, "peak_bytes");
		table_blank_column(table, "leaked_bytes");
		table_blank_column(table, "samples");
	}
	if (lacks & LACKS_FREED) {
		table_blank_column(table, "bytes");
		table_move_column(table, "count",
				  (struct column){ "in_use_count", "count", UNIT_COUNT, 0, 0 });
	}
	if (lacks & LACKS_ALLOCATION_COUNTS) {
		table_blank_column(table, "count");
		table_blank_column(table, "in_use_count");
	}
}

/** For the row that was just added. */
static void add_findings(struct table *table, const struct profile_totals *totals,
			 const struct row *row, const struct heap_sum *all)
{
	const struct heap_sum *sum = &row->sum;
	const char *about = sum->samples < sum->count ? "about " : "";
	double peak_share = share_of(sum->peak_bytes, all->peak_bytes);
	double leak_share =
		share_of(sum->leaked_bytes, GREATER(all->peak_bytes, all->leaked_bytes));
	double cpu_share = share_of(row->cpu_ns, totals->run.sampled_ns);
	struct finding base = {
		.tone = TONE_COST,
		.row = table_rows(table) - 1,
		.subject = stack_function_name(totals->catalog, (uint32_t)sum->stack).data
	};
	struct finding finding = base;
	if (totals->run.lacks & LACKS_PEAK) {
		add_snapshot_finding(table, sum, all, base, totals->run.lacks & LACKS_IN_USE);
	} else if (sum->leaked_bytes >= FINDING_BYTES_MIN && leak_share >= LEAK_SHARE_MIN) {
		finding.kind = "leak";
		finding.weight = leak_share;
		finding.gain.bytes = sum->leaked_bytes;
		finding.fix = "free it, unless it is needed to the end";
		finding.figure = show_bytes((uint64_t)sum->leaked_bytes);
		finding.measure = "never freed";
		finding.rest = table_format(table, " allocates %s%s that is never freed.", about,
					    finding.figure.text);
		table_add_finding(table, finding);
	} else if (sum->peak_bytes >= FINDING_BYTES_MIN && peak_share >= PEAK_SHARE_MIN) {
		finding.kind = "peak_memory";
		finding.weight = peak_share / 2;
		finding.figure = show_share(peak_share);
		finding.measure = "of the peak";
		finding.rest = table_format(table, " holds %s%s when the most memory is in use.",
					    about, show_bytes((uint64_t)sum->peak_bytes).text);
		table_add_finding(table, finding);
	}
	if (totals->catalog->weight.name || sum->count < CHURN_COUNT_MIN ||
	    cpu_share < CHURN_SHARE_MIN)
		return;
	finding = base;
	finding.kind = "many_allocations";
	finding.weight = cpu_share;
	finding.gain.work_ns = row->cpu_ns;
	finding.fix = "reuse the memory, or reserve it at once";
	finding.figure = show_share(cpu_share);
	finding.measure = "of CPU time";
	finding.rest = table_format(table, " allocates %s%s times, which takes %s.", about,
				    show_count(sum->count).text, show_ns(row->cpu_ns).text);
	table_add_finding(table, finding);
}

void profile_tabulate_allocations(const struct profile_totals *totals,
				  const struct profile_table_options *options,
				  struct result *result)
{
	struct heap_sum all = add_all(totals);
	struct rows rows = make_rows(totals, options->names, &all);
	struct table *table = RESULT_ADD_TABLE(result, "allocations", columns);
	table_add_source_columns(table);
	size_t count = table_limit(table, rows.count, options->top_of_others);
	for (size_t i = 0; i < count; i++) {
		const struct heap_sum *sum = &rows.items[i].sum;
		table_put_text(table, stack_function_name(totals->catalog, (uint32_t)sum->stack));
		table_put_integer(table, sum->count);
		table_put_integer(table, sum->bytes);
		table_put_integer(table, sum->peak_bytes);
		table_put_integer(table, sum->leaked_bytes);
		table_put_known(table, sum->samples < sum->count, sum->samples);
		table_put_frame_source(table, totals->catalog,
				       catalog_frame(totals->catalog, (uint32_t)sum->stack));
		add_findings(table, totals, &rows.items[i], &all);
	}
	drop_unknown(table, totals->run.lacks);
	free(rows.items);
}
