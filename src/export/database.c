#include "export/database.h"

#include "export/text.h"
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

enum insert { TRACK, SLICE, MARK, ARG, COUNTER, EDGE_FROM, EDGE_TO, WARNING, INSERTS };

static const char *const inserts[INSERTS] = {
	[TRACK] = "INSERT INTO tracks VALUES(?, ?, ?, ?, ?, ?)",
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
	sqlite3 *connection;
	sqlite3_stmt *statements[INSERTS];
	char *failure; // The first error in writing.

	const struct catalog *catalog;
	char **texts; // The catalog's strings as valid UTF-8, made when first needed.
	size_t text_count;
	int64_t origin, slices, marks;
	uint32_t track;
	VECTOR(struct open_slice) open;
	int64_t args_slice, args_mark; // Whose args are being added.

	sqlite3_stmt *row; // Being put together.
	int column;
};

static void check(struct database *database, bool ok)
{
	if (!ok && !database->failure)
		database->failure = format("%s", sqlite3_errmsg(database->connection));
	database->sink.stop |= !ok;
}

static void begin_row(struct database *database, enum insert insert)
{
	database->row = database->statements[insert];
	database->column = 0;
}

static void end_row(struct database *database)
{
	check(database, sqlite3_step(database->row) == SQLITE_DONE);
	sqlite3_reset(database->row);
}

static void put_null(struct database *database)
{
	sqlite3_bind_null(database->row, ++database->column);
}

static void put_integer(struct database *database, int64_t value)
{
	sqlite3_bind_int64(database->row, ++database->column, value);
}

/** 0 stands for none. */
static void put_optional(struct database *database, int64_t value)
{
	if (value)
		put_integer(database, value);
	else
		put_null(database);
}

static void put_text(struct database *database, struct str text)
{
	sqlite3_bind_text(database->row, ++database->column, text_escape(text, ESCAPE_INVALID), -1,
			  free);
}

static void put_string(struct database *database, uint32_t id)
{
	if (id >= database->text_count) {
		size_t count = intern_count(&database->catalog->strings);
		database->texts = reallocate(database->texts, count, sizeof(char *));
		while (database->text_count < count)
			database->texts[database->text_count++] = NULL;
	}
	if (id && !database->texts[id])
		database->texts[id] =
			text_escape(catalog_string(database->catalog, id), ESCAPE_INVALID);
	sqlite3_bind_text(database->row, ++database->column, database->texts[id], -1,
			  SQLITE_STATIC);
}

static void put_id(struct database *database, int64_t number, uint32_t text)
{
	if (text)
		put_string(database, text);
	else
		put_integer(database, number);
}

static void add_track(struct database *database, uint32_t id)
{
	const struct track *track = catalog_track(database->catalog, id);
	const struct process *process = catalog_process(database->catalog, track->process);
	database->track = id;
	begin_row(database, TRACK);
	put_integer(database, (int64_t)id + 1);
	put_text(database, track->async ? STR("async") : STR("thread"));
	put_string(database, track->name);
	put_string(database, process->name);
	put_id(database, process->pid, process->pid_text);
	put_id(database, track->tid, track->tid_text);
	end_row(database);
}

static void add_arg(void *context, const struct arg *arg)
{
	struct database *database = context;
	begin_row(database, ARG);
	put_optional(database, database->args_slice);
	put_optional(database, database->args_mark);
	put_text(database, arg->key);
	if (arg->kind == ARG_TEXT)
		put_text(database, arg->text);
	else if (arg->kind == ARG_REAL)
		sqlite3_bind_double(database->row, ++database->column, arg->real);
	else if (arg->kind == ARG_NULL)
		put_null(database);
	else
		put_integer(database, arg->integer);
	end_row(database);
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
	const struct site *site = catalog_site(database->catalog, end->site);
	struct open_slice slice = database->open.items[--database->open.count];
	if (database->open.count)
		self_time_add_child(&VECTOR_LAST(&database->open).time, slice.time.start,
				    end->time);

	begin_row(database, SLICE);
	put_integer(database, slice.id);
	put_integer(database, (int64_t)database->track + 1);
	put_optional(database, innermost(database));
	put_integer(database, (int64_t)database->open.count);
	put_string(database, site->name);
	put_string(database, site->category);
	put_integer(database, slice.time.start - database->origin);
	put_integer(database, end->time - slice.time.start);
	put_integer(database, self_time_end(&slice.time, end->time));
	put_integer(database, end->unfinished);
	put_string(database, site->file);
	put_optional(database, site->line);
	end_row(database);
}

static void add_event(struct database *database, const struct event *event)
{
	const struct site *site = catalog_site(database->catalog, event->site);
	int64_t time = event->time - database->origin;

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
		begin_row(database, MARK);
		put_integer(database, database->marks);
		put_integer(database, (int64_t)database->track + 1);
		put_optional(database, innermost(database));
		put_string(database, site->name);
		put_string(database, site->category);
		put_integer(database, time);
		break;
	case EVENT_COUNTER:
		begin_row(database, COUNTER);
		put_integer(database, (int64_t)database->track + 1);
		put_string(database, site->name);
		put_integer(database, time);
		sqlite3_bind_double(database->row, ++database->column, event->value);
		break;
	default:
		begin_row(database, event->kind == EVENT_FLOW_OUT ? EDGE_FROM : EDGE_TO);
		put_integer(database, (int64_t)event->flow);
		put_integer(database, innermost(database));
		put_integer(database, time);
		break;
	}
	end_row(database);
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct database *database = CONTAINER_OF(sink, struct database, sink);
	if (track != database->track)
		add_track(database, track);
	for (size_t i = 0; i < count; i++)
		add_event(database, &events[i]);
}

static void execute(struct database *database, const char *sql)
{
	if (!database->failure)
		check(database,
		      sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK);
}

static struct error *failure(const struct database *database)
{
	return database->failure ?
		       error_failed("cannot write the database: %s", database->failure) :
		       NULL;
}

struct error *database_create(const char *path, struct database **ret)
{
	struct database *database = *ret = allocate(1, sizeof(*database));
	database->sink.take = take;
	database->track = UINT32_MAX;
	// With no name, SQLite keeps it in its cache, and spills to a file that nobody sees.
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
	check(database,
	      sqlite3_open_v2(path ? path : "", &database->connection, flags, NULL) == SQLITE_OK);
	execute(database, schema);
	for (size_t i = 0; i < INSERTS && !database->failure; i++)
		check(database, sqlite3_prepare_v2(database->connection, inserts[i], -1,
						   &database->statements[i], NULL) == SQLITE_OK);
	return failure(database);
}

int database_fill(struct database *database, const struct catalog *catalog, struct source *source,
		  struct losses *losses)
{
	database->catalog = catalog;
	database->origin = source->start;
	return lvr_lookahead_replay(source, &database->sink, losses);
}

struct error *database_finish(struct database *database, const struct strings *warnings)
{
	for (size_t i = 0; i < warnings->count; i++) {
		begin_row(database, WARNING);
		put_text(database, str_from(warnings->items[i]));
		end_row(database);
	}
	progress_step("indexing", "the tables", 0);
	execute(database, indexes);
	return failure(database);
}

void database_destroy(struct database *database)
{
	if (!database)
		return;
	for (size_t i = 0; i < INSERTS; i++)
		sqlite3_finalize(database->statements[i]);
	sqlite3_close(database->connection);
	for (size_t i = 0; i < database->text_count; i++)
		free(database->texts[i]);
	free(database->texts);
	free(database->open.items);
	free(database->failure);
	free(database);
}

sqlite3 *database_connection(const struct database *database)
{
	return database->connection;
}

bool database_recognize(struct str head)
{
	// The schema is on the first page.
	return head_starts_with(head, STR("SQLite format 3")) &&
	       head_has(head, STR("CREATE TABLE slices(id INTEGER PRIMARY KEY, track "));
}
