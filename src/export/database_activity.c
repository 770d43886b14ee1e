/* A table for each kind of activity, with the columns that trace/activity/fields.c gives it. */
#include "export/database_rows.h"

#include "trace/activity/fields.h"

// `frames` unfolds each stack: a row for every frame of it, with the innermost at depth 0.
static const char schema[] =
	"CREATE TABLE stacks(id INTEGER PRIMARY KEY, caller INTEGER REFERENCES stacks, function TEXT,"
	" module TEXT, file TEXT, line INTEGER, own INTEGER, inlined INTEGER);"
	"CREATE VIEW frames AS WITH RECURSIVE up(stack, depth, frame) AS"
	" (SELECT id, 0, id FROM stacks UNION ALL"
	" SELECT stack, depth + 1, caller FROM up JOIN stacks ON id = frame WHERE caller IS NOT NULL)"
	" SELECT stack, depth, function, module, file, line, own, inlined FROM up JOIN stacks ON id = frame;";

void rows_create_activity_tables(struct row_writer *rows)
{
	static const char *const types[] = {
		[TYPE_NUMBER] = "INTEGER",
		[TYPE_IDENTITY] = "INTEGER",
		[TYPE_CHOICE] = "TEXT",
		[TYPE_STRING] = "TEXT",
		[TYPE_STACK] = "INTEGER REFERENCES stacks",
		[TYPE_TRACK] = "INTEGER REFERENCES tracks",
		[TYPE_CPU] = "INTEGER",
	};
	rows_execute(rows, schema);
	for (size_t kind = 0; kind < ACTIVITY_KINDS; kind++) {
		const struct activity_layout *layout = &activity_layouts[kind];
		AUTO_FREE char *sql =
			format("CREATE TABLE %s(start_ns INTEGER, time_ns INTEGER", layout->name);
		for (size_t i = 0; i < layout->count; i++)
			format_append(&sql, ", \"%s\" %s", layout->fields[i].name,
				      types[layout->fields[i].type]);
		format_append(&sql, ")");
		rows_execute(rows, sql);
	}
}

static void add_stacks(struct row_writer *rows)
{
	struct sqlite3_stmt *insert =
		rows_prepare(rows, "INSERT INTO stacks VALUES(?, ?, ?, ?, ?, ?, ?, ?)");
	for (uint32_t stack = 1; stack < catalog_stack_count(rows->catalog) && !rows->failure;
	     stack++) {
		const struct stack_frame *frame = catalog_frame(rows->catalog, stack);
		row_begin(rows, insert);
		row_put_integer(rows, stack);
		row_put_optional(rows, frame->caller);
		row_put_string(rows, catalog_site(rows->catalog, frame->function)->name);
		row_put_string(rows, catalog_site(rows->catalog, frame->function)->category);
		row_put_string(rows, frame->file);
		row_put_optional(rows, frame->line);
		row_put_integer(rows, (frame->flags & FRAME_OWN) != 0);
		row_put_integer(rows, (frame->flags & FRAME_INLINED) != 0);
		row_end(rows);
	}
}

static void put_known(struct row_writer *rows, bool is_known, int64_t value)
{
	if (is_known)
		row_put_integer(rows, value);
	else
		row_put_optional(rows, 0);
}

/** Whether it is a number that another tool's profile has no value for. */
static bool is_unknown(const struct catalog *catalog, const struct activity *event, int64_t lacks,
		       size_t offset)
{
	if (event->kind == ACTIVITY_SAMPLE)
		return offset == (catalog->weight.name ?
					  offsetof(struct activity, ns) :
					  offsetof(struct activity, sample.weight)) ||
		       (offset == offsetof(struct activity, sample.count) &&
			lacks & LACKS_SAMPLE_COUNTS);
	return event->kind == ACTIVITY_ALLOCATION &&
	       ((offset == offsetof(struct activity, allocation.count) &&
		 lacks & LACKS_ALLOCATION_COUNTS) ||
		(offset == offsetof(struct activity, allocation.freed_bytes) &&
		 lacks & (LACKS_FREED | LACKS_IN_USE)) ||
		(offset == offsetof(struct activity, allocation.leaked_bytes) &&
		 lacks & LACKS_PEAK));
}

static void put_field(struct row_writer *rows, const struct activity *event, int64_t lacks,
		      const struct activity_field *field)
{
	uint64_t value = activity_get(event, field);
	if (field->type == TYPE_NUMBER)
		put_known(rows, !is_unknown(rows->catalog, event, lacks, field->offset),
			  (int64_t)value);
	else if (field->type == TYPE_CHOICE)
		row_put_text(rows, str_from(field->choices[value]));
	else if (field->type == TYPE_STRING)
		row_put_string(rows, (uint32_t)value);
	else if (field->type == TYPE_CPU && value)
		row_put_integer(rows, (int64_t)value - 1);
	else
		row_put_optional(rows, (int64_t)value);
}

void rows_add_activity(struct row_writer *rows, struct activity_source *activity)
{
	struct sqlite3_stmt *inserts[ACTIVITY_KINDS];
	for (size_t kind = 0; kind < ACTIVITY_KINDS; kind++) {
		AUTO_FREE char *sql =
			format("INSERT INTO %s VALUES(?, ?", activity_layouts[kind].name);
		for (size_t i = 0; i < activity_layouts[kind].count; i++)
			format_append(&sql, ", ?");
		format_append(&sql, ")");
		inserts[kind] = rows_prepare(rows, sql);
	}
	add_stacks(rows);

	AUTO_FREE bool *listed = allocate(catalog_track_count(rows->catalog), sizeof(*listed));
	FOR_EACH_ACTIVITY(event, activity, ACTIVITY_ALL)
	{
		if (rows->failure)
			return;
		if (!listed[event->track])
			rows_add_track(rows, event->track);
		listed[event->track] = true;
		row_begin(rows, inserts[event->kind]);
		bool has_time = !(activity->facts.lacks & LACKS_TIMES);
		put_known(rows, has_time, activity_start(event) - rows->origin);
		put_known(rows, has_time, event->time - rows->origin);
		for (size_t i = 0; i < activity_layouts[event->kind].count; i++)
			put_field(rows, event, activity->facts.lacks,
				  &activity_layouts[event->kind].fields[i]);
		row_end(rows);
	}
}
