#include "compile/analysis/summary.h"

#include "compile/analysis/symbol.h"
#include "trace/finding.h"
#include "util/path.h"

#include <limits.h>
#include <math.h>

#define CAUSES 3
#define SYMBOL_WIDTH 72

struct summary_row {
	struct totals_head head;
	int64_t total, self;
	uint64_t count, lines;
	uint32_t units;
	uint32_t kind;
};

/** One unit's share of a row. These wait in the spill until it is known which rows are shown. */
struct share {
	uint32_t row;
	uint32_t includer; // Another of this unit's shares, or BUILD_NONE.
	int64_t weight; // Its time, or where headers have none its lines.
};

struct summary_unit {
	struct build_label label;
	int64_t total, in_headers, phases[PHASES];
	uint64_t lines, headers;
	uint64_t shares, share_count;
	bool traced;
	int64_t cutoff;
};

void build_summary_init(struct build_summary *summary)
{
	*summary = (struct build_summary){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.totals = { .spill = &summary->spill, .row_size = sizeof(struct summary_row) },
	};
}

void build_summary_deinit(struct build_summary *summary)
{
	for (size_t i = 0; i < summary->units.count; i++) {
		free(summary->units.items[i].label.name);
		free(summary->units.items[i].label.trace);
	}
	free(summary->units.items);
	totals_deinit(&summary->totals);
	spill_deinit(&summary->spill);
}

static void add_row(void *into, const void *from)
{
	struct summary_row *row = into;
	const struct summary_row *other = from;
	row->kind = other->kind;
	row->total = build_add(row->total, other->total);
	row->self = build_add(row->self, other->self);
	row->count += other->count;
	row->lines += other->lines;
	row->units += other->units;
}

static void add_unit(struct build_summary *summary, struct summary_unit unit,
		     const struct share *shares)
{
	unit.shares = spill_append(&summary->spill, shares, unit.share_count * sizeof(*shares));
	for (int phase = 0; phase < PHASES; phase++)
		summary->phases[phase] = build_add(summary->phases[phase], unit.phases[phase]);
	VECTOR_PUSH(&summary->units, unit);
}

void build_summary_add(struct build_summary *summary, const struct build_digest *digest)
{
	const struct build_trace *trace = digest->trace;
	struct summary_unit unit = {
		.label = { format("%s", build_string(trace, digest->name).data),
			   format("%s", trace->relative) },
		.total = digest->total,
		.in_headers = digest->in_headers,
		.lines = digest->lines,
		.share_count = digest->items.count,
		.traced = trace->events.count > 1 || digest->phases[PHASE_HOST] < digest->total,
		.cutoff = trace->cutoff,
	};
	memcpy(unit.phases, digest->phases, sizeof(unit.phases));
	AUTO_FREE struct share *shares = allocate(unit.share_count, sizeof(*shares));

	pthread_mutex_lock(&summary->lock);
	for (uint32_t i = 0; i < digest->items.count; i++) {
		const struct digest_item *item = &digest->items.items[i];
		build_digest_prefetch(digest, &summary->totals, i);
		shares[i] = (struct share){ .row = BUILD_NONE, .includer = BUILD_NONE };
		if (build_digest_kind(digest, i) == KIND_DETAIL)
			continue;
		uint32_t number = totals_add(&summary->totals, build_digest_key(digest, i));
		struct summary_row *row = totals_row(&summary->totals, number);
		add_row(row, &(struct summary_row){ .total = item->total,
						    .self = item->self,
						    .count = item->count,
						    .lines = item->lines,
						    .units = 1,
						    .kind = build_digest_kind(digest, i) });
		unit.headers += row->kind == KIND_HEADER;
		shares[i] = (struct share){ number, item->includer,
					    unit.traced ? item->total : item->lines };
	}
	add_unit(summary, unit, shares);
	pthread_mutex_unlock(&summary->lock);
}

/** To be freed. */
static struct share *load_shares(const struct build_summary *summary,
				 const struct summary_unit *unit)
{
	struct share *shares = allocate(unit->share_count, sizeof(*shares));
	spill_read(&summary->spill, unit->shares, shares, unit->share_count * sizeof(*shares));
	return shares;
}

static void pack(void *partial, struct parcel *parcel)
{
	const struct build_summary *summary = partial;
	totals_pack(&summary->totals, parcel);
	parcel_put_number(parcel, summary->units.count);
	for (size_t i = 0; i < summary->units.count; i++) {
		const struct summary_unit *unit = &summary->units.items[i];
		AUTO_FREE struct share *shares = load_shares(summary, unit);
		PARCEL_PUT(parcel, *unit);
		parcel_put_text(parcel, unit->label.name, strlen(unit->label.name));
		parcel_put_text(parcel, unit->label.trace, strlen(unit->label.trace));
		parcel_put(parcel, shares, unit->share_count * sizeof(*shares));
	}
}

static void merge(void *partial, struct parcel *parcel)
{
	struct build_summary *summary = partial;
	AUTO_FREE uint32_t *rows = totals_merge(&summary->totals, parcel, add_row);
	for (uint64_t count = parcel_get_number(parcel); count; count--) {
		struct summary_unit unit;
		PARCEL_GET(parcel, unit);
		unit.label.name = parcel_get_text(parcel, NULL);
		unit.label.trace = parcel_get_text(parcel, NULL);
		AUTO_FREE struct share *shares = allocate(unit.share_count, sizeof(*shares));
		parcel_get(parcel, shares, unit.share_count * sizeof(*shares));
		for (size_t i = 0; i < unit.share_count; i++)
			shares[i].row =
				shares[i].row == BUILD_NONE ? BUILD_NONE : rows[shares[i].row];
		add_unit(summary, unit, shares);
	}
}

void build_summary_gather(struct build_summary *summary, struct cluster *cluster)
{
	cluster_reduce(cluster, pack, merge, summary);
}

/** The units that a row costs the most in. */
struct causes {
	struct cause {
		uint32_t unit, share;
		int64_t weight;
	} top[CAUSES];
	uint32_t count;
};

struct view {
	struct build_summary *summary;
	const struct build_summary_options *options;
	struct result *result;
	int64_t total;
	bool traced; // Some unit is.
	enum build_kind kind; // Of the ranking being made.
	struct totals_ranking rankings[KINDS];
	uint32_t *shown; // By row: its number in `causes`, plus 1.
	VECTOR(struct causes) causes;
};

static void find_causes(struct view *view)
{
	for (uint32_t unit = 0; unit < view->summary->units.count; unit++) {
		const struct summary_unit *each = &view->summary->units.items[unit];
		AUTO_FREE struct share *shares = load_shares(view->summary, each);
		for (uint32_t i = 0; i < each->share_count; i++) {
			const struct share *share = &shares[i];
			if (share->row == BUILD_NONE || !view->shown[share->row])
				continue;
			struct causes *causes = &view->causes.items[view->shown[share->row] - 1];
			uint32_t at = causes->count;
			causes->count = LESSER(at + 1, CAUSES);
			for (; at && causes->top[at - 1].weight < share->weight; at--) {
				if (at < CAUSES)
					causes->top[at] = causes->top[at - 1];
			}
			if (at < CAUSES)
				causes->top[at] = (struct cause){ unit, i, share->weight };
		}
	}
}

/** Replace `*text` with `left` and `right`, and the separator if neither is empty. */
static void join(char **text, const char *left, const char *separator, const char *right)
{
	char *joined = format("%s%s%s", left, *left && *right ? separator : "", right);
	free(*text);
	*text = joined;
}

/** Without its folder, or the trace that tells it from another. To be freed. */
static char *brief_name(const struct summary_unit *unit)
{
	const char *name = unit->label.name, *bracket = strstr(name, " (");
	AUTO_FREE char *source = format("%.*s", bracket ? (int)(bracket - name) : INT_MAX, name);
	return format("%s", path_name(source));
}

/** Two cells: in full, and for people with the names of files alone. */
static void put_chain(struct view *view, struct table *table, struct cause cause)
{
	const struct summary_unit *unit = &view->summary->units.items[cause.unit];
	char *full = format("%s", ""), *brief = format("%s", "");
	AUTO_FREE struct share *shares = load_shares(view->summary, unit);
	// Two paths of a graph can name one file, and so make a cycle.
	size_t left = unit->share_count;
	for (uint32_t at = cause.share; left-- && (at = shares[at].includer) != BUILD_NONE;) {
		struct totals_entry entry = totals_entry(&view->summary->totals, shares[at].row);
		join(&full, entry.key.data, " > ", full);
		join(&brief, path_name(entry.key.data), " > ", brief);
		free((char *)entry.name.data);
	}
	join(&full, unit->label.name, " > ", full);
	AUTO_FREE char *source = brief_name(unit);
	join(&brief, source, " > ", brief);
	table_put_formatted(table, full);
	table_put_formatted(table, brief);
}

static void put_causes(struct view *view, struct table *table, const struct causes *causes)
{
	char *full = format("%s", "");
	for (uint32_t i = 0; i < causes->count; i++)
		join(&full, full, ", ", view->summary->units.items[causes->top[i].unit].label.name);
	table_put_formatted(table, full);
	table_put_formatted(table, brief_name(&view->summary->units.items[causes->top[0].unit]));
}

static double row_metric(uint32_t number, const void *context)
{
	const struct view *view = context;
	const struct summary_row *row = totals_row(&view->summary->totals, number);
	if (row->kind != view->kind)
		return NAN;
	return !view->traced ? (double)row->lines :
			       (double)(view->options->by_self ? row->self : row->total);
}

/** The finding for a table's first row. `units` is how many it spans, or 0 if it is one itself. */
static void add_costliest(const struct view *view, struct table *table, const char *lead,
			  const char *name, int64_t total_us, uint32_t units)
{
	if (!total_us)
		return;
	struct finding finding = {
		.tone = TONE_COST,
		.subject = name,
		.weight = (double)total_us / (double)view->total,
		.figure = show_ns(total_us * 1000),
		.measure = "of compile time",
		.lead = lead,
		.rest = !units ? "." :
				 table_format(table, ", over %s translation unit%s.",
					      show_count(units).text, plural(units)),
	};
	table_add_finding(table, finding);
}

static void add_items(struct view *view, enum build_kind kind, const char *name,
		      const char *heading)
{
	bool header = kind == KIND_HEADER;
	const struct column columns[] = {
		{ "name", NULL, UNIT_PLAIN, 0, 0 },
		{ NULL, heading, UNIT_PLAIN, COLUMN_ELASTIC, 1 },
		{ "total_ns", "total", UNIT_NS, COLUMN_QUIET, 0 },
		{ "self_ns", "self", UNIT_NS, COLUMN_QUIET, 0 },
		{ "count", "times", UNIT_COUNT, 0, 0 },
		{ "tus", "TUs", UNIT_COUNT, COLUMN_SPARE, 0 },
		{ header ? "chain" : "top_tus", NULL, UNIT_PLAIN, 0, 0 },
		{ NULL, header ? "at worst through" : "most in", UNIT_PLAIN, COLUMN_ELASTIC, 2 },
		header ? (struct column){ "lines", view->traced ? NULL : "lines", UNIT_COUNT, 0,
					  -1 } :
			 (struct column){ "program", NULL, UNIT_PLAIN, 0, 0 },
	};
	const struct totals_ranking *ranking = &view->rankings[kind];
	struct table *table = result_add_table(view->result, name);
	table_add_columns(table, columns, ARRAY_SIZE(columns) - !(header || kind == KIND_FUNCTION));
	table->omitted = ranking->candidates - ranking->count;
	for (size_t i = 0; i < ranking->count; i++) {
		const struct totals_entry *entry = &ranking->items[i];
		const struct summary_row *row = totals_row(&view->summary->totals, entry->row);
		const struct causes *causes = &view->causes.items[view->shown[entry->row] - 1];
		AUTO_FREE char *text =
			header ? format("%s", entry->key.data) : build_symbol_show(entry->key);
		table_put_text(table, str_from(text));
		table_put_formatted(table, build_symbol_shorten(text, SYMBOL_WIDTH));
		table_put_integer(table, row->total * 1000);
		table_put_integer(table, row->self * 1000);
		table_put_integer(table, (int64_t)row->count);
		table_put_integer(table, row->units);
		if (header) {
			put_chain(view, table, causes->top[0]);
			table_put_known(table, row->lines, (int64_t)row->lines);
		} else {
			put_causes(view, table, causes);
		}
		if (kind == KIND_FUNCTION)
			table_put_string(table, entry->name.size ? entry->name.data : NULL);
		if (!i && (header || kind == KIND_FAMILY))
			add_costliest(view, table,
				      header ? "The costliest header is " :
					       "The costliest template is ",
				      text, row->total, row->units);
	}
}

static void add_units(struct view *view)
{
	static const struct column columns[] = {
		{ "name", "translation unit", UNIT_PLAIN, COLUMN_ELASTIC, 1 },
		{ "total_ns", "total", UNIT_NS, 0, 0 },
		{ "headers_ns", "in headers", UNIT_NS, COLUMN_QUIET, 0 },
		{ "templates_ns", "templates", UNIT_NS, COLUMN_QUIET | COLUMN_SPARE, 0 },
		{ "backend_ns", "back end", UNIT_NS, COLUMN_QUIET | COLUMN_SPARE, 0 },
		{ "headers", "headers", UNIT_COUNT, COLUMN_QUIET | COLUMN_SPARE, 0 },
		{ "lines", "lines", UNIT_COUNT, COLUMN_QUIET, 0 },
		{ "trace", NULL, UNIT_PLAIN, 0, 0 },
	};
	struct table *table = RESULT_ADD_TABLE(view->result, "tus", columns);
	size_t count = table_limit(table, view->summary->units.count, view->options->top);
	for (size_t i = 0; i < count; i++) {
		const struct summary_unit *unit = &view->summary->units.items[i];
		table_put_text(table, str_from(unit->label.name));
		table_put_integer(table, unit->total * 1000);
		table_put_integer(table, unit->in_headers * 1000);
		table_put_integer(table, unit->phases[PHASE_INSTANTIATE] * 1000);
		table_put_integer(
			table, build_add(unit->phases[PHASE_OPTIMIZE] + unit->phases[PHASE_CODEGEN],
					 unit->phases[PHASE_PTXAS]) *
				       1000);
		table_put_integer(table, (int64_t)unit->headers);
		table_put_known(table, unit->lines, (int64_t)unit->lines);
		table_put_text(table, str_from(unit->label.trace));
		if (!i)
			add_costliest(view, table, "The slowest source to compile is ",
				      unit->label.name, unit->total, 0);
	}
}

static void add_phases(struct view *view)
{
	static const struct column columns[] = {
		{ "name", "phase", UNIT_PLAIN, 0, 1 },
		{ "total_ns", "total", UNIT_NS, 0, 0 },
		{ "share", "share", UNIT_SHARE, 0, 0 },
	};
	struct table *table = RESULT_ADD_TABLE(view->result, "phases", columns);
	int64_t left[PHASES], total = 0;
	size_t count = 0;
	for (int phase = 0; phase < PHASES; phase++) {
		total += left[phase] = view->traced ? view->summary->phases[phase] : 0;
		count += left[phase] > 0;
	}
	for (count = table_limit(table, count, view->options->top); count; count--) {
		int longest = 0;
		for (int phase = 0; phase < PHASES; phase++)
			longest = left[phase] > left[longest] ? phase : longest;
		table_put_text(table, str_from(build_phase_name((enum build_phase)longest)));
		table_put_integer(table, left[longest] * 1000);
		table_put_real(table, (double)left[longest] / (double)total);
		left[longest] = 0;
	}
}

static int by_total(const void *left, const void *right)
{
	const struct summary_unit *a = left, *b = right;
	return a->total != b->total ? COMPARE(b->total, a->total) :
				      strcmp(a->label.trace, b->label.trace);
}

static void describe(struct view *view)
{
	size_t count = view->summary->units.count, untraced = 0;
	int64_t cutoff = 0;
	for (size_t i = 0; i < count; i++) {
		const struct summary_unit *unit = &view->summary->units.items[i];
		view->total = build_add(view->total, unit->total);
		untraced += !unit->traced;
		cutoff = GREATER(cutoff, unit->cutoff);
	}
	view->traced = untraced < count;
	char **headline = &view->result->headline;
	*headline =
		format("%s translation unit%s took %s to compile.", show_count((int64_t)count).text,
		       plural(count), show_ns(view->total * 1000).text);
	if (cutoff)
		format_append(headline, " clang left out events under %s.",
			      show_ns(cutoff * 1000).text);
	AUTO_FREE char *which =
		view->traced ? format("%zu of them have", untraced) : format("They have");
	if (untraced)
		format_append(
			headline,
			"\n%s only times and include sizes: gcc cannot write a time trace, "
			"and clang\nand nvcc do so only when asked, as 'lever build run' does.",
			which);
}

void build_summary_tabulate(struct build_summary *summary,
			    const struct build_summary_options *options, struct result *result)
{
	static const struct {
		enum build_kind kind;
		const char *name, *heading;
	} lists[] = {
		{ KIND_HEADER, "headers", "header" },
		{ KIND_TEMPLATE, "templates", "template" },
		{ KIND_FAMILY, "families", "template family" },
		{ KIND_FUNCTION, "functions", "function" },
	};
	struct view view = { .summary = summary,
			     .options = options,
			     .result = result,
			     .shown = allocate(summary->totals.map.count, sizeof(uint32_t)) };
	if (summary->units.count) {
		VECTOR_SORT(&summary->units, by_total);
		build_labels_distinguish(&summary->units.items->label, summary->units.count,
					 sizeof(struct summary_unit));
	}
	describe(&view);
	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		view.kind = lists[list].kind;
		struct totals_ranking *ranking = &view.rankings[view.kind];
		*ranking = totals_rank(&summary->totals, options->top, row_metric, &view);
		for (size_t i = 0; i < ranking->count; i++) {
			VECTOR_PUSH(&view.causes, (struct causes){ 0 });
			view.shown[ranking->items[i].row] = (uint32_t)view.causes.count;
		}
	}
	find_causes(&view);

	add_units(&view);
	add_phases(&view);
	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		add_items(&view, lists[list].kind, lists[list].name, lists[list].heading);
		totals_ranking_deinit(&view.rankings[lists[list].kind]);
	}
	free(view.shown);
	free(view.causes.items);
}
