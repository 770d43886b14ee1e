#include "zones/zones.h"

#include "trace/finding.h"
#include "trace/trace.h"

#include <math.h>

#define BINS_MAX 32
#define FINDINGS_MAX 3
#define SHARE_OF_NOTE 0.05 // After the heaviest zone, one with less is no finding.
#define PROFILER_SPAN "PyTorch Profiler (" // It covers the whole trace, and is no work.

static const struct column zone_columns[] = {
	{ "name", "zone", UNIT_PLAIN, COLUMN_INDENTED | COLUMN_ELASTIC, 0 },
	{ "count", "count", UNIT_COUNT, 0, 2 },
	{ "total_ns", "total", UNIT_NS, 0, 2 },
	{ "self_ns", "self", UNIT_NS, 0, 2 },
	{ "min_ns", "min", UNIT_NS, COLUMN_SPARE, 2 },
	{ "p50_ns", "p50", UNIT_NS, COLUMN_SPARE, 2 },
	{ "p99_ns", "p99", UNIT_NS, COLUMN_SPARE, 2 },
	{ "max_ns", "max", UNIT_NS, COLUMN_SPARE, 2 },
	{ "unfinished", "unfinished", UNIT_COUNT, COLUMN_QUIET, 2 },
	{ "share", "share", UNIT_SHARE, 0, 1 },
};

static void add_stack_columns(struct table *table, enum stack_measure measure)
{
	static const char *const counted[MEASURES] = { "samples", "waits", "allocations" };
	bool in_bytes = measure == MEASURE_ALLOCATED;
	const struct column columns[] = {
		{ "name", "function", UNIT_PLAIN, COLUMN_INDENTED | COLUMN_ELASTIC | COLUMN_NAME,
		  0 },
		{ "count", counted[measure], UNIT_COUNT, COLUMN_SPARE, 2 },
		{ in_bytes ? "total_bytes" : "total_ns", "total", in_bytes ? UNIT_BYTES : UNIT_NS,
		  0, 2 },
		{ in_bytes ? "self_bytes" : "self_ns", "self", in_bytes ? UNIT_BYTES : UNIT_NS, 0,
		  2 },
		{ "share", "share", UNIT_SHARE, 0, 1 },
	};
	table_add_columns(table, columns, ARRAY_SIZE(columns));
}

static const struct column thread_columns[] = {
	{ "pid", NULL, UNIT_PLAIN, 0, 0 },
	{ "tid", NULL, UNIT_PLAIN, 0, 0 },
	{ "thread", NULL, UNIT_PLAIN, 0, 0 },
	{ NULL, "thread", UNIT_PLAIN, COLUMN_ELASTIC, -1 },
};

static const struct column tree_columns[] = {
	{ "depth", NULL, UNIT_PLAIN, COLUMN_DEPTH, 0 },
	{ "parent", NULL, UNIT_PLAIN, 0, 0 },
};

static const struct column async_column = { "async", "async", UNIT_COUNT, COLUMN_QUIET, 2 };

struct ranking {
	const struct zone_totals *totals;
	enum zone_order order;
};

static int64_t longest(const struct zone_node *node)
{
	return GREATER(node->durations.max, node->longest_partial_ns);
}

/** Such a span is open while something is waited for, beside whatever the threads do. */
static bool is_async(const struct zone_node *node)
{
	return node->async && node->async == node->count;
}

static int64_t work_ns(const struct zone_node *node)
{
	return node->self_ns - node->async_self_ns;
}

static double share_of(const struct zone_totals *totals, const struct zone_node *node)
{
	int64_t part = totals->grouping & ZONES_BY_PATH ? node->total_ns : work_ns(node);
	return is_async(node) ? NAN : totals->self_ns ? (double)part / (double)totals->self_ns : 0;
}

static int64_t weight(const struct zone_node *node, enum zone_order order)
{
	switch (order) {
	case ORDER_SELF:
		// Asynchronous spans come after all work, the longest of them first.
		return is_async(node) ? node->self_ns + INT64_MIN : work_ns(node);
	case ORDER_TOTAL:
		return node->total_ns;
	case ORDER_COUNT:
		return (int64_t)node->count;
	case ORDER_MAX:
		return longest(node);
	default:
		return 0;
	}
}

static int by_weight(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const struct catalog *catalog = ranking->totals->catalog;
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct zone_node *a = &ranking->totals->nodes.items[i];
	const struct zone_node *b = &ranking->totals->nodes.items[j];

	int order = COMPARE(weight(b, ranking->order), weight(a, ranking->order));
	if (!order)
		order = COMPARE(a->depth, b->depth);
	if (!order)
		order = strcmp(catalog_string(catalog, a->name).data,
			       catalog_string(catalog, b->name).data);
	return order ? order : COMPARE(i, j);
}

static int by_track(const void *left, const void *right, void *context)
{
	const struct zone_node *nodes = ((const struct ranking *)context)->totals->nodes.items;
	uint32_t a = nodes[*(const uint32_t *)left].track,
		 b = nodes[*(const uint32_t *)right].track;
	return a != b ? COMPARE(a, b) : by_weight(left, right, context);
}

/** Put the first `top` in order, or all if it is 0. What follows them is of no use. */
static void rank(struct ranking *ranking, uint32_t *rows, size_t count, size_t top)
{
	// With millions of nodes, each full comparison misses the cache several times.
	if (top && top < count / 2) {
		const struct zone_node *nodes = ranking->totals->nodes.items;
		AUTO_FREE int64_t *weights = allocate(count, sizeof(*weights));
		for (size_t i = 0; i < count; i++)
			weights[i] = weight(&nodes[rows[i]], ranking->order);
		qsort(weights, count, sizeof(*weights), by_int64);
		size_t kept = 0;
		for (size_t i = 0; i < count; i++) {
			if (weight(&nodes[rows[i]], ranking->order) >= weights[count - top])
				rows[kept++] = rows[i];
		}
		count = kept;
	}
	qsort_r(rows, count, sizeof(*rows), by_weight, ranking);
}

/** The nodes that the filter keeps. Returns how many. */
static size_t choose(const struct zone_totals *totals, const struct name_filter *filter,
		     uint32_t *ret)
{
	enum { UNASKED, LEADS_THERE, ASKED, EXCLUDED };
	AUTO_FREE uint8_t *states = allocate(totals->nodes.count, 1);
	const struct zone_node *nodes = totals->nodes.items;

	for (size_t i = 0; i < totals->nodes.count; i++) {
		struct str name = catalog_string(totals->catalog, nodes[i].name);
		if (nodes[i].parent != PROFILE_NONE)
			states[i] = states[nodes[i].parent];
		if (patterns_match(&filter->exclude, name.data, name.size))
			states[i] = EXCLUDED;
		else if (states[i] == UNASKED && name_filter_keeps(filter, name.data, name.size))
			states[i] = ASKED;
	}

	size_t count = 0;
	for (size_t i = totals->nodes.count; i-- > 0;) {
		if (states[i] != ASKED && states[i] != LEADS_THERE)
			continue;
		ret[count++] = (uint32_t)i;
		if (nodes[i].parent != PROFILE_NONE && states[nodes[i].parent] == UNASKED)
			states[nodes[i].parent] = LEADS_THERE;
	}
	return count;
}

/** Put each node after its parent, keeping the order of siblings. */
static void order_depth_first(const struct zone_totals *totals, uint32_t *rows, size_t count)
{
	struct links {
		uint32_t child, sibling; // Plus 1.
	} *links = allocate(totals->nodes.count, sizeof(*links));
	const struct zone_node *nodes = totals->nodes.items;
	uint32_t next = 0;

	for (size_t i = count; i-- > 0;) {
		uint32_t parent = nodes[rows[i]].parent;
		uint32_t *first = parent == PROFILE_NONE ? &next : &links[parent].child;
		links[rows[i]].sibling = *first;
		*first = rows[i] + 1;
	}
	for (size_t i = 0; next; i++) {
		uint32_t node = rows[i] = next - 1;
		for (next = links[node].child; !next && node != PROFILE_NONE;
		     node = nodes[node].parent)
			next = links[node].sibling;
	}
	free(links);
}

static void put_durations(struct table *table, const struct zone_node *node)
{
	const struct histogram *durations = &node->durations;
	// A part of a zone says only that the whole was at least as long.
	table_put_integer(table, durations->count ? durations->min : node->shortest_partial_ns);
	table_put_integer(table, durations->count ? histogram_percentile(durations, 50) :
						    node->shortest_partial_ns);
	table_put_integer(table, durations->count ? histogram_percentile(durations, 99) :
						    node->longest_partial_ns);
	table_put_integer(table, longest(node));
	table_put_integer(table, (int64_t)node->unfinished);
}

static void put_zone(struct table *table, const struct zone_totals *totals,
		     const struct zone_node *node, bool of_stacks)
{
	table_put_text(table, catalog_string(totals->catalog, node->name));
	table_put_integer(table, (int64_t)node->count);
	table_put_integer(table, node->total_ns);
	table_put_integer(table, node->self_ns);
	if (!of_stacks)
		put_durations(table, node);
	table_put_real(table, share_of(totals, node));
	table_put_source(table, totals->catalog, node->site, node->sources);
}

static void add_finding(struct table *table, const struct zone_totals *totals,
			const struct zone_node *node)
{
	size_t costs = 0;
	for (size_t i = 0; i < table->findings.count; i++)
		costs += table->findings.items[i].tone == TONE_COST;
	double share = share_of(totals, node);
	const char *name = catalog_string(totals->catalog, node->name).data;
	bool is_profiler = strncmp(name, PROFILER_SPAN, strlen(PROFILER_SPAN)) == 0;
	// Such a zone is taken to last until the trace ends, though its end may just be missing.
	bool never_ended = node->unfinished_self_ns > work_ns(node) / 2;
	bool is_first = never_ended ? costs == table->findings.count : !costs;
	if (is_profiler || is_async(node) || costs >= FINDINGS_MAX || (never_ended && !is_first) ||
	    (share < SHARE_OF_NOTE && (never_ended || !is_first)))
		return;
	uint64_t count = node->count - node->async;
	const char *calls =
		count == 1 ? "in one call" :
			     table_format(table, "over %s calls", show_count((int64_t)count).text);
	struct finding finding = {
		.tone = never_ended ? TONE_NEUTRAL : TONE_COST,
		.subject = name,
		.row = table_rows(table) - 1,
		.weight = share,
		.figure = show_share(share),
		.measure = "of zone time",
		.rest = never_ended ?
				table_format(
					table,
					" was still open when the trace ended, so %s of its time may be no work.",
					show_ns(node->unfinished_self_ns).text) :
				table_format(table, " takes %s by itself, %s.",
					     show_ns(work_ns(node)).text, calls),
	};
	table_add_finding(table, finding);
}

void zones_tabulate(const struct zone_totals *totals, const struct zones_options *options,
		    struct table *table)
{
	bool threads = totals->grouping & ZONES_BY_THREAD, tree = totals->grouping & ZONES_BY_PATH;
	if (options->of_stacks)
		add_stack_columns(table, options->measure);
	else
		table_add_columns(table, zone_columns, ARRAY_SIZE(zone_columns));
	table_add_source_columns(table);
	table_add_columns(table, thread_columns, threads ? ARRAY_SIZE(thread_columns) : 0);
	table_add_columns(table, tree_columns, tree ? ARRAY_SIZE(tree_columns) : 0);
	table_add_columns(table, &async_column, totals->has_async);

	// By total, a parent ranks before its children, so the top of a tree is still a tree.
	AUTO_FREE uint32_t *rows = allocate(totals->nodes.count, sizeof(*rows));
	size_t count = choose(totals, &options->names, rows);
	struct ranking ranking = { totals, tree ? ORDER_TOTAL : options->order };
	rank(&ranking, rows, count, options->top);
	count = table_limit(table, count, options->top);

	ranking.order = options->order;
	if (threads || tree)
		qsort_r(rows, count, sizeof(*rows), by_track, &ranking);
	if (tree)
		order_depth_first(totals, rows, count);

	AUTO_FREE uint32_t *row_of = allocate(totals->nodes.count, sizeof(*row_of));
	for (size_t i = 0; i < count; i++) {
		const struct zone_node *node = &totals->nodes.items[rows[i]];
		row_of[rows[i]] = (uint32_t)i;
		put_zone(table, totals, node, options->of_stacks);
		if (threads)
			table_put_thread(table, totals->catalog, node->track);
		if (tree) {
			bool is_root = node->parent == PROFILE_NONE;
			table_put_integer(table, node->depth);
			table_put_known(table, !is_root, is_root ? 0 : row_of[node->parent]);
		}
		if (totals->has_async)
			table_put_integer(table, (int64_t)node->async);
		if (!totals->grouping && options->order == ORDER_SELF)
			add_finding(table, totals, node);
	}
}

/** The least value in one of a histogram's buckets. */
static int64_t bucket_floor(uint32_t bucket)
{
	uint32_t shift = bucket < 64 ? 0 : bucket / 64 - 1;
	return (int64_t)(bucket - shift * 64) << shift;
}

/** A bin is a run of whole buckets, so its count is exact. */
static void put_bins(struct table *table, struct str name, const struct histogram *durations)
{
	uint32_t first = histogram_bucket(durations->min), last = histogram_bucket(durations->max);
	uint32_t width = (last - first) / BINS_MAX + 1;
	uint64_t counts[BINS_MAX] = { 0 };
	for (uint64_t i = 0; !durations->buckets && i < durations->count; i++)
		counts[(histogram_bucket((int64_t)durations->values[i]) - first) / width]++;
	for (uint32_t bucket = first; durations->buckets && bucket <= last; bucket++) {
		uint32_t cell = bucket - durations->first;
		counts[(bucket - first) / width] +=
			durations->cells[cell] + (durations->values ? durations->values[cell] : 0);
	}
	for (uint32_t bin = 0, from = first; bin < BINS_MAX; bin++, from += width) {
		if (!counts[bin])
			continue;
		table_put_text(table, name);
		table_put_integer(table, bin);
		table_put_integer(table, bin ? bucket_floor(from) : durations->min);
		table_put_integer(table, from + width > last ? durations->max :
							       bucket_floor(from + width) - 1);
		table_put_integer(table, (int64_t)counts[bin]);
	}
}

void zones_tabulate_histograms(const struct zone_totals *totals,
			       const struct zones_options *options, struct table *table)
{
	static const struct column columns[] = {
		{ "name", "zone", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "bin", NULL, UNIT_PLAIN, 0, 0 },
		{ "from_ns", "from", UNIT_NS, 0, 0 },
		{ "to_ns", "to", UNIT_NS, 0, 0 },
		{ "count", "count", UNIT_COUNT, 0, 0 },
	};
	table_add_columns(table, columns, ARRAY_SIZE(columns));
	AUTO_FREE uint32_t *rows = allocate(totals->nodes.count, sizeof(*rows));
	size_t count = choose(totals, &options->names, rows);
	rank(&(struct ranking){ totals, options->order }, rows, count, options->top);
	for (size_t i = 0; i < count && (!options->top || i < options->top); i++) {
		const struct zone_node *node = &totals->nodes.items[rows[i]];
		if (node->durations.count)
			put_bins(table, catalog_string(totals->catalog, node->name),
				 &node->durations);
	}
}
