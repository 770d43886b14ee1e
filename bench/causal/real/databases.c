/* causal_databases sqlite|leveldb: keeps one of the two libraries busy until it is ended. */
#include <leveldb/c.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS 2000
#define KEYS 100000

static const char value[100] = "value";

static void check(const char *error)
{
	if (error) {
		fprintf(stderr, "causal_databases: %s\n", error);
		exit(1);
	}
}

/** Each thread has a database of its own, but all share the mutex in SQLite's malloc. */
static void *fill_sqlite(void *unused)
{
	sqlite3 *db;
	if (sqlite3_open(":memory:", &db) ||
	    sqlite3_exec(db, "create table t(k integer primary key, v)", NULL, NULL, NULL))
		check(sqlite3_errmsg(db));
	for (unsigned seed = 1;;) {
		sqlite3_stmt *insert;
		if (sqlite3_prepare_v2(db, "replace into t values(?, ?)", -1, &insert, NULL) ||
		    sqlite3_bind_int(insert, 1, rand_r(&seed) % ROWS) ||
		    sqlite3_bind_text(insert, 2, value, sizeof(value), NULL) ||
		    sqlite3_step(insert) != SQLITE_DONE || sqlite3_finalize(insert))
			check(sqlite3_errmsg(db));
	}
	return unused;
}

/** As db_bench's fillrandom. LevelDB compacts on a thread of its own. */
static void fill_leveldb(void)
{
	char *error = NULL;
	leveldb_options_t *options = leveldb_options_create();
	leveldb_options_set_create_if_missing(options, 1);
	leveldb_destroy_db(options, "leveldb", &error);
	leveldb_t *db = leveldb_open(options, "leveldb", &error);
	leveldb_writeoptions_t *writing = leveldb_writeoptions_create();
	for (unsigned seed = 1; !error;) {
		char key[17];
		snprintf(key, sizeof(key), "%016d", rand_r(&seed) % KEYS);
		leveldb_put(db, writing, key, strlen(key), value, sizeof(value), &error);
	}
	check(error);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc == 2 && strcmp(argv[1], "leveldb") == 0) {
		fill_leveldb();
	} else if (argc == 2 && strcmp(argv[1], "sqlite") == 0) {
		check(pthread_create(&thread, NULL, fill_sqlite, NULL) ? "no thread" : NULL);
		fill_sqlite(NULL);
	}
	fputs("usage: causal_databases sqlite|leveldb\n", stderr);
	return 2;
}
