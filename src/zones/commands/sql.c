#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "export/database.h"
#include "zones/commands/whole_flags.h"
#include "zones/query.h"

static struct error *run(const struct arguments *arguments, int *status)
{
	size_t traces = arguments->operand_count - 1;
	const char *sql = arguments->operands[traces];
	CLEANUP(whole_deinit) struct whole whole;
	struct print_options print;
	struct database *database = NULL;
	(void)status;

	struct error *err = whole_flags_read(arguments, &whole);
	if (!err)
		err = print_flags_read(arguments, &print);
	if (!err)
		err = database_create(NULL, &database);
	if (!err)
		err = query_check(database_connection(database), sql);
	if (!err) {
		survive_file_size_limit();
		meter_start();
		err = whole_load(&whole, arguments->operands, traces, true);
	}
	if (!err)
		err = whole_conclude(&whole,
				     database_fill(database, &whole.catalog, &whole.view.source,
						   whole.activity, &whole.losses));
	if (!err)
		err = database_finish(database, &whole.result.warnings);
	if (!err) {
		struct table *rows = result_add_table(&whole.result, "rows");
		err = query_run(database_connection(database), sql, print.top, rows);
		whole.result.headline = table_rows(rows) ? NULL : format("no rows");
	}
	database_destroy(database);
	return err ? err : print_result(&whole.result, &print);
}

const struct command command_sql = {
	.name = "sql",
	.operands = "TRACE... QUERY",
	.summary = "Ask a trace anything, in SQLite's SQL",
	.details = "Times are nanoseconds from the first event. The tables are:\n"
		   "\n"
		   "  slices    id track parent depth name category start_ns dur_ns self_ns\n"
		   "            unfinished file line\n"
		   "  tracks    id kind name process pid tid\n"
		   "  args      slice mark key value\n"
		   "  counters  track name time_ns value\n"
		   "  marks     id track slice name category time_ns\n"
		   "  edges     id from_slice to_slice from_ns to_ns\n"
		   "  warnings  text\n"
		   "\n"
		   "A profile's tables each have start_ns time_ns track dur_ns stack, and:\n"
		   "\n"
		   "  samples      cpu\n"
		   "  waits        kind in_line_ns object name waker waker_stack held held_name\n"
		   "  syncs        op object other amount limit peer name failed\n"
		   "  lock_sums    object name count contended wait_ns held_ns\n"
		   "  allocations  count bytes freed_bytes estimated samples leaked_bytes mapped\n"
		   "\n"
		   "  stacks       id caller function module file line own inlined\n"
		   "  frames       stack depth function module file line own inlined\n"
		   "\n"
		   "For many questions, export a .sqlite file once and use sqlite3.\n",
	.flags = { view_flags, whole_flags, print_flags },
	.min_operands = 2,
	.max_operands = SIZE_MAX,
	.run = run,
};
