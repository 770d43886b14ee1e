#include "compile/analysis/breakdown.h"

#include "compile/analysis/symbol.h"
#include "util/pattern.h"

#include <math.h>

enum list { LIST_GROUPS, LIST_INCLUDERS, LIST_ROUTES };

struct row {
	struct totals_head head;
	enum list list;
	int64_t total, in_templates;
	uint64_t lines;
	uint32_t units,
		first_in; // For an includer: the units in which its include is the one read.
	uint32_t line;
	uint32_t last_unit; // That it was counted for, from 1.
};

void build_breakdown_init(struct build_breakdown *breakdown, enum breakdown_kind kind,
			  const char *header)
{
	*breakdown = (struct build_breakdown){
		.kind = kind,
		.header = header,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.totals = { .spill = &breakdown->spill, .row_size = sizeof(struct row) },
	};
}

void build_breakdown_deinit(struct build_breakdown *breakdown)
{
	totals_deinit(&breakdown->totals);
	spill_deinit(&breakdown->spill);
}

static void add_row(void *into, const void *from)
{
	struct row *row = into;
	const struct row *other = from;
	row->list = other->list;
	row->total = build_add(row->total, other->total);
	row->in_templates = build_add(row->in_templates, other->in_templates);
	row->lines += other->lines;
	row->units += other->units;
	row->first_in += other->first_in;
	row->line =
		!row->line || (other->line && other->line < row->line) ? other->line : row->line;
}

/** Each unit counts once in a row, however often it posts to it. */
static void post(struct build_breakdown *breakdown, struct str header, struct str name,
		 struct row more)
{
	uint64_t hash =
		build_hash_pair(build_hash_pair(more.list, build_hash(header)), build_hash(name));
	uint32_t number = totals_add(&breakdown->totals, (struct totals_key){ header, name, hash });
	struct row *row = totals_row(&breakdown->totals, number);
	more.units = row->last_unit != breakdown->units;
	row->last_unit = breakdown->units;
	add_row(row, &more);
}

/** The length of a path's first `count` folders, or 0 if it does not have that many. */
static size_t folders_of(const char *path, int count)
{
	const char *end = path;
	for (; count && end; count--)
		end = strchr(end + 1, '/');
	return end ? (size_t)(end - path) : 0;
}

/** Going by its folder: the one below "include", or the project's top one. */
static struct str library_of(const char *path)
{
	static const char *const of_cxx[] = { "/*/c++/*", NULL };
	static const char *const of_system[] = { "*-linux-*/*", "bits/*", "sys/*",
						 "gnu/*",	"asm*/*", "linux/*",
						 "net*/*",	"arpa/*", NULL };
	static const char *const shelves[] = { "third[-_]party/*", "3rdparty/*", "extern*/*",
					       "vendor/*",	   "deps/*",	 "contrib/*",
					       "libs/*",	   "include/*",	 NULL };
	if (globs_match(path, of_cxx))
		return STR("(C++ standard library)");
	const char *fetched = strstr(path, "_deps/"), *include = strstr(path, "/include/");
	if (fetched && folders_of(fetched, 2))
		return (struct str){ fetched, folders_of(fetched, 2) };
	if (*path != '/') {
		size_t size = globs_match(path, shelves) ? folders_of(path, 2) : 0;
		size = size ? size : folders_of(path, 1);
		return size ? (struct str){ path, size } : STR("(top folder)");
	}
	if (!include)
		return (struct str){ path, (size_t)(strrchr(path, '/') - path) };
	const char *within = include + strlen("/include/");
	if (folders_of(within, 1) && !globs_match(within, of_system))
		return (struct str){ within, folders_of(within, 1) };
	return strncmp(path, "/usr/include/", 13) == 0 || strstr(path, "/lib/gcc/") ||
			       strstr(path, "/clang/") ?
		       STR("(C library and system)") :
		       (struct str){ path, (size_t)(within - 1 - path) };
}

/** Self times, so that no moment counts in two groups. */
static void add_groups(struct build_breakdown *breakdown, const struct build_digest *digest)
{
	for (uint32_t i = 0; i < digest->items.count; i++) {
		const struct digest_item *item = &digest->items.items[i];
		enum build_kind kind = build_digest_kind(digest, i);
		struct str name = build_digest_name(digest, i);
		struct row row = { .total = item->self,
				   .lines = item->own_lines,
				   .in_templates = kind == KIND_TEMPLATE ? item->self : 0 };
		if (breakdown->kind == BREAKDOWN_LIBRARY && kind == KIND_HEADER)
			post(breakdown, STR(""), library_of(name.data), row);
		if (breakdown->kind == BREAKDOWN_NAMESPACE &&
		    (kind == KIND_TEMPLATE || kind == KIND_FUNCTION)) {
			struct str scope = build_symbol_scope(name);
			post(breakdown, STR(""), scope.size ? scope : STR("(global)"), row);
		}
	}
}

static struct str includer_name(const struct build_digest *digest, uint32_t item)
{
	return item == BUILD_NONE ? build_string(digest->trace, digest->name) :
				    build_digest_name(digest, item);
}

static void add_header(struct build_breakdown *breakdown, const struct build_digest *digest,
		       uint32_t header)
{
	const struct digest_item *items = digest->items.items;
	struct str name = build_digest_name(digest, header);
	struct row cost = { .total = items[header].total,
			    .lines = items[header].lines,
			    .first_in = 1 };
	AUTO_FREE char *route = format("%s", name.data);
	// Two paths of a graph can name one file, and so make a cycle.
	size_t left = digest->items.count;
	for (uint32_t at = header; left-- && (at = items[at].includer) != BUILD_NONE;) {
		char *longer = format("%s > %s", build_digest_name(digest, at).data, route);
		free(route);
		route = longer;
	}
	cost.list = LIST_ROUTES;
	post(breakdown, name, str_from(route), cost);
	cost.list = LIST_INCLUDERS;
	post(breakdown, name, includer_name(digest, items[header].includer), cost);

	// The graph also has the includes that the header's guard skipped.
	const struct build_includes *includes = &digest->trace->includes;
	for (size_t i = 0; i < includes->edges.count; i++) {
		const struct build_include *edge = &includes->edges.items[i];
		uint32_t from = digest->file_items.items[edge->from];
		if (digest->file_items.items[edge->to] == header &&
		    (from != BUILD_NONE || !edge->from))
			post(breakdown, name, includer_name(digest, from),
			     (struct row){ .list = LIST_INCLUDERS, .line = edge->line });
	}
}

static bool is_named(struct str path, const char *typed)
{
	struct str end = str_from(typed);
	if (end.size > 2 && strchr("<\"", *typed))
		end = (struct str){ typed + 1, end.size - 2 };
	return str_ends_with(path, end) &&
	       (path.size == end.size || path.data[path.size - end.size - 1] == '/');
}

void build_breakdown_add(struct build_breakdown *breakdown, const struct build_digest *digest)
{
	pthread_mutex_lock(&breakdown->lock);
	breakdown->units++;
	if (breakdown->kind != BREAKDOWN_HEADER)
		add_groups(breakdown, digest);
	for (uint32_t i = 0; breakdown->kind == BREAKDOWN_HEADER && i < digest->items.count; i++) {
		if (build_digest_kind(digest, i) == KIND_HEADER &&
		    is_named(build_digest_name(digest, i), breakdown->header))
			add_header(breakdown, digest, i);
	}
	pthread_mutex_unlock(&breakdown->lock);
}

static void pack(void *totals, struct parcel *parcel)
{
	totals_pack(totals, parcel);
}

static void merge(void *totals, struct parcel *parcel)
{
	free(totals_merge(totals, parcel, add_row));
}

void build_breakdown_gather(struct build_breakdown *breakdown, struct cluster *cluster)
{
	cluster_reduce(cluster, pack, merge, &breakdown->totals);
}

struct selection {
	const struct totals *totals;
	enum list list;
	bool timed; // Some row has a time.
};

static double metric(uint32_t number, const void *context)
{
	const struct selection *selection = context;
	const struct row *row = totals_row(selection->totals, number);
	return row->list != selection->list ? NAN :
	       row->list != LIST_GROUPS	    ? row->units :
	       selection->timed		    ? (double)row->total :
					      (double)row->lines;
}

static void add_table(const struct build_breakdown *breakdown, enum list list, const char *name,
		      const char *heading, size_t top, struct result *result)
{
	const struct column columns[] = {
		{ "name", heading, UNIT_PLAIN, COLUMN_ELASTIC, 1 },
		{ "total_ns", "total", UNIT_NS, COLUMN_QUIET, 0 },
		{ "tus", "TUs", UNIT_COUNT, 0, 0 },
	};
	static const struct column of_namespaces[] = {
		{ "templates_ns", "templates", UNIT_NS, COLUMN_QUIET, 0 },
		{ "functions_ns", "functions", UNIT_NS, COLUMN_QUIET, 0 },
	};
	static const struct column of_headers[] = {
		{ "lines", "lines", UNIT_COUNT, COLUMN_QUIET, 0 },
		{ "header", NULL, UNIT_PLAIN, 0, 0 },
		{ "first_in_tus", "first in", UNIT_COUNT, 0, 0 },
		{ "line", "line", UNIT_PLAIN, COLUMN_QUIET, 2 },
		{ NULL, "of", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_SPARE, 3 },
	};
	static const size_t of_list[] = {
		[LIST_GROUPS] = 1, [LIST_ROUTES] = 2, [LIST_INCLUDERS] = ARRAY_SIZE(of_headers)
	};
	struct selection selection = { &breakdown->totals, list, false };
	for (uint32_t i = 0; i < breakdown->totals.map.count; i++)
		selection.timed |=
			((const struct row *)totals_row(&breakdown->totals, i))->total > 0;
	CLEANUP(totals_ranking_deinit)
	struct totals_ranking ranking = totals_rank(&breakdown->totals, top, metric, &selection);
	struct table *table = RESULT_ADD_TABLE(result, name, columns);
	bool by_namespace = breakdown->kind == BREAKDOWN_NAMESPACE;
	table_add_columns(table, by_namespace ? of_namespaces : of_headers,
			  by_namespace ? ARRAY_SIZE(of_namespaces) : of_list[list]);
	table->omitted = ranking.candidates - ranking.count;
	for (const struct totals_entry *entry = ranking.items;
	     entry < ranking.items + ranking.count; entry++) {
		const struct row *row = totals_row(&breakdown->totals, entry->row);
		table_put_text(table, entry->key);
		table_put_integer(table, row->total * 1000);
		table_put_integer(table, row->units);
		if (by_namespace) {
			table_put_integer(table, row->in_templates * 1000);
			table_put_integer(table, (row->total - row->in_templates) * 1000);
			continue;
		}
		table_put_known(table, row->lines, (int64_t)row->lines);
		if (list != LIST_GROUPS)
			table_put_text(table, entry->name);
		if (list == LIST_INCLUDERS) {
			table_put_integer(table, row->first_in);
			table_put_known(table, row->line, row->line);
			table_put_text(table, entry->name);
		}
	}
}

struct error *build_breakdown_tabulate(const struct build_breakdown *breakdown, size_t top,
				       struct result *result)
{
	if (breakdown->kind == BREAKDOWN_HEADER) {
		if (!breakdown->totals.map.count)
			return error_failed("--header: the build includes no header '%s'",
					    breakdown->header);
		add_table(breakdown, LIST_INCLUDERS, "includers", "included by", top, result);
		add_table(breakdown, LIST_ROUTES, "routes", "route from a source", top, result);
		return NULL;
	}
	bool by_namespace = breakdown->kind == BREAKDOWN_NAMESPACE;
	if (by_namespace && !breakdown->totals.map.count)
		return error_failed(
			"--by namespace: no trace here names a template or a function, as none of "
			"gcc's does; --by library needs no such names");
	add_table(breakdown, LIST_GROUPS, by_namespace ? "namespaces" : "libraries",
		  by_namespace ? "namespace" : "library", top, result);
	return NULL;
}
