#include "export/database.h"

#include "export/database_rows.h"
#include "trace/args.h"
#include "trace/nomalloc/lookahead.h"
#include "util/progress.h"

#include <sqlite3.h>

// The file appears only when it is whole, so it needs no journal.
static const char schema[] =
	"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -262144;"
	"PRAGMA user_version = 1; BEGIN;"
	"CREATE TABLE tracks(id INTEGER PRIMARY KEY, kind TEXT, name TEXT, process TEXT, pid, tid);"
	"CREATE TABLE slices(id INTEGER PRIMARY KEY, track INTEGER REFERENCES tracks,"
	" parent INTEGER REFERENCES slices, depth INTEGER, name TEXT, category TEXT,"
	" start_ns INTEGER, dur_ns INTEGER, self_ns INTEGER, unfinished INTEGER,"
	" file TEXT, line INTEGER);"
	"CREATE TABLE marks(id INTEGER PRIMARY KEY, track INTEGER REFERENCES tracks,"
	" slice INTEGER REFERENCES slices, name TEXT, category TEXT, time_ns INTEGER);"
	"CREATE TABLE args(slice INTEGER REFERENCES slices, mark INTEGER REFERENCES marks,"
	" key TEXT, value);"
	"CREATE TABLE counters(track INTEGER REFERENCES tracks, name TEXT, time_ns INTEGER,"
	" value REAL);"
	"CREATE TABLE edges(id INTEGER PRIMARY KEY, from_slice INTEGER REFERENCES slices,"
	" to_slice INTEGER REFERENCES slices, from_ns INTEGER, to_ns INTEGER);"
	"CREATE TABLE warnings(text TEXT);";

static const char indexes[] = "CREATE INDEX slices_by_parent ON slices(parent);"
			      "CREATE INDEX args_by_slice ON args(slice); COMMIT;";

enum insert { SLICE, MARK, ARG, COUNTER, EDGE_FROM, EDGE_TO, WARNING, INSERTS };

static const char *const inserts[INSERTS] = {
	[SLICE] = "INSERT INTO slices VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
	[MARK] = "INSERT INTO marks VALUES(?, ?, ?, ?, ?, ?)",
	[ARG] = "INSERT INTO args VALUES(?, ?, ?, ?)",
	[COUNTER] = "INSERT INTO counters VALUES(?, ?, ?, ?)",
	[EDGE_FROM] = ("INSERT INTO edges(id, from_slice, from_ns) VALUES(?1, ?2, ?3)"
		       " ON CONFLICT(id) DO UPDATE SET from_slice = ?2, from_ns = ?3"),
	[EDGE_TO] = ("INSERT INTO edges(id, to_slice, to_ns) VALUES(?1, ?2, ?3)"
		     " ON CONFLICT(id) DO UPDATE SET to_slice = ?2, to_ns = ?3"),
	[WARNING] = "INSERT INTO warnings VALUES(?)",
};

struct open_slice {
	bool has_args; // A lookahead copied them from its end.
	int64_t id;
	struct self_time time;
};

struct database {
	struct sink sink;
	struct row_writer rows;
	sqlite3_stmt *statements[INSERTS];
	int64_t slices, marks;
	uint32_t track;
	VECTOR(struct open_slice) open;
	int64_t args_slice, args_mark; // Whose args are being added.
};

static void add_arg(void *context, const struct arg *arg)
{
	struct database *database = context;
	row_begin(&database->rows, database->statements[ARG]);
	row_put_optional(&database->rows, database->args_slice);
	row_put_optional(&database->rows, database->args_mark);
	row_put_text(&database->rows, arg->key);
	if (arg->kind == ARG_TEXT)
		row_put_text(&database->rows, arg->text);
	else if (arg->kind == ARG_REAL)
		row_put_real(&database->rows, arg->real);
	else if (arg->kind == ARG_NULL)
		row_put_null(&database->rows);
	else
		row_put_integer(&database->rows, arg->integer);
	row_end(&database->rows);
}

static void add_args(struct database *database, const struct event *event, int64_t slice,
		     int64_t mark)
{
	database->args_slice = slice;
	database->args_mark = mark;
	args_visit(event->args, add_arg, database);
}

static int64_t innermost(const struct database *database)
{
	return database->open.count ? VECTOR_LAST(&database->open).id : 0;
}

static void add_slice(struct database *database, const struct event *end)
{
	const struct site *site = catalog_site(database->rows.catalog, end->site);
	struct open_slice slice = database->open.items[--database->open.count];
	if (database->open.count)
		self_time_add_child(&VECTOR_LAST(&database->open).time, slice.time.start,
				    end->time);

	row_begin(&database->rows, database->statements[SLICE]);
	row_put_integer(&database->rows, slice.id);
	row_put_integer(&database->rows, (int64_t)database->track + 1);
	row_put_optional(&database->rows, innermost(database));
	row_put_integer(&database->rows, (int64_t)database->open.count);
	row_put_string(&database->rows, site->name);
	row_put_string(&database->rows, site->category);
	row_put_integer(&database->rows, slice.time.start - database->rows.origin);
	row_put_integer(&database->rows, end->time - slice.time.start);
	row_put_integer(&database->rows, self_time_end(&slice.time, end->time));
	row_put_integer(&database->rows, end->unfinished);
	row_put_string(&database->rows, site->file);
	row_put_optional(&database->rows, site->line);
	row_end(&database->rows);
}

static void add_event(struct database *database, const struct event *event)
{
	const struct site *site = catalog_site(database->rows.catalog, event->site);
	int64_t time = event->time - database->rows.origin;

	switch (event->kind) {
	case EVENT_BEGIN:
		VECTOR_PUSH(&database->open, (struct open_slice){ .id = ++database->slices,
								  .has_args = event->args_copied });
		self_time_begin(&VECTOR_LAST(&database->open).time, event->time);
		add_args(database, event, database->slices, 0);
		return;
	case EVENT_END:
		if (!VECTOR_LAST(&database->open).has_args)
			add_args(database, event, innermost(database), 0);
		add_slice(database, event);
		return;
	case EVENT_MARK:
		add_args(database, event, 0, ++database->marks);
		row_begin(&database->rows, database->statements[MARK]);
		row_put_integer(&database->rows, database->marks);
		row_put_integer(&database->rows, (int64_t)database->track + 1);
		row_put_optional(&database->rows, innermost(database));
		row_put_string(&database->rows, site->name);
		row_put_string(&database->rows, site->category);
		row_put_integer(&database->rows, time);
		break;
	case EVENT_COUNTER:
		row_begin(&database->rows, database->statements[COUNTER]);
		row_put_integer(&database->rows, (int64_t)database->track + 1);
		row_put_string(&database->rows, site->name);
		row_put_integer(&database->rows, time);
		row_put_real(&database->rows, event->value);
		break;
	default:
		row_begin(
			&database->rows,
			database->statements[event->kind == EVENT_FLOW_OUT ? EDGE_FROM : EDGE_TO]);
		row_put_integer(&database->rows, (int64_t)event->flow);
		row_put_integer(&database->rows, innermost(database));
		row_put_integer(&database->rows, time);
		break;
	}
	row_end(&database->rows);
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct database *database = CONTAINER_OF(sink, struct database, sink);
	if (track != database->track)
		rows_add_track(&database->rows, track);
	database->track = track;
	for (size_t i = 0; i < count; i++)
		add_event(database, &events[i]);
	sink->stop = database->rows.failure;
}

static struct error *failure(const struct database *database)
{
	return database->rows.failure ?
		       error_failed("cannot write the database: %s", database->rows.failure) :
		       NULL;
}

struct error *database_create(const char *path, struct database **ret)
{
	struct database *database = *ret = allocate(1, sizeof(*database));
	database->sink.take = take;
	database->track = UINT32_MAX;
	// With no name, SQLite keeps it in its cache, and spills to a file that nobody sees.
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
	rows_check(&database->rows, sqlite3_open_v2(path ? path : "", &database->rows.connection,
						    flags, NULL) == SQLITE_OK);
	rows_execute(&database->rows, schema);
	rows_create_activity_tables(&database->rows);
	for (size_t i = 0; i < INSERTS; i++)
		database->statements[i] = rows_prepare(&database->rows, inserts[i]);
	return failure(database);
}

int database_fill(struct database *database, const struct catalog *catalog, struct source *source,
		  struct activity_source *activity, struct losses *losses)
{
	database->rows.catalog = catalog;
	database->rows.origin = source->start;
	rows_add_activity(&database->rows, activity);
	return lvr_lookahead_replay(source, &database->sink, losses);
}

struct error *database_finish(struct database *database, const struct strings *warnings)
{
	for (size_t i = 0; i < warnings->count; i++) {
		row_begin(&database->rows, database->statements[WARNING]);
		row_put_text(&database->rows, str_from(warnings->items[i]));
		row_end(&database->rows);
	}
	progress_step("indexing", "the tables", 0);
	rows_execute(&database->rows, indexes);
	return failure(database);
}

void database_destroy(struct database *database)
{
	if (!database)
		return;
	rows_deinit(&database->rows);
	free(database->open.items);
	free(database);
}

sqlite3 *database_connection(const struct database *database)
{
	return database->rows.connection;
}

bool database_recognize(struct str head)
{
	// The schema is on the first page.
	return head_starts_with(head, STR("SQLite format 3")) &&
	       head_has(head, STR("CREATE TABLE slices(id INTEGER PRIMARY KEY, track "));
}
