/* The user's own questions, in SQL. A mistake in them is an ERROR_USAGE. */
#ifndef LEVER_ZONES_QUERY_H
#define LEVER_ZONES_QUERY_H

#include "trace/table.h"
#include "util/error.h"

struct sqlite3;

/** Whether the first statement is sound, so that a slip costs no wait for a large trace. */
struct error *query_check(struct sqlite3 *connection, const char *sql);

/** Run the statements. The last that has columns fills `table`, with `top` rows unless that is 0.
 */
struct error *query_run(struct sqlite3 *connection, const char *sql, size_t top,
			struct table *table);

#endif
