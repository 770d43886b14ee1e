/* A trace as SQLite tables. docs/sql.md describes the schema. */
#ifndef LEVER_EXPORT_DATABASE_H
#define LEVER_EXPORT_DATABASE_H

#include "trace/trace.h"
#include "util/nomalloc/file_kind.h"

struct database;

/** Create the empty tables in the empty file `path`, or in a scratch database if that is NULL. */
struct error *database_create(const char *path, struct database **ret);

/** Returns 0 or an errno value from reading. Those from writing come from database_finish(). */
int database_fill(struct database *database, const struct catalog *catalog, struct source *source,
		  struct activity_source *activity, struct losses *losses);

struct error *database_finish(struct database *database, const struct strings *warnings);

struct sqlite3 *database_connection(const struct database *database);

void database_destroy(struct database *database);

file_kind database_recognize;

#endif
