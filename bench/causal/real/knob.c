/*
 * Preloaded into a program that has no knob of its own. It adds work to one library call that the
 * program makes, in proportion to the bytes, and counts each such call as progress. Lowering that
 * work is a real speedup of added_work(), inside the program's own threads and queues.
 */
#include "knob.h"

#include "../harness.h"

#include <bzlib.h>
#include <dlfcn.h>
#include <leveldb/c.h>
#include <lever/lever.h>
#include <lzma.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define NEXT(function)                                                    \
	({                                                                \
		static typeof(function) *next;                            \
		if (!next)                                                \
			next = (typeof(next))dlsym(RTLD_NEXT, #function); \
		next;                                                     \
	})

static volatile struct knob *knob;

__attribute__((constructor)) static void start(void)
{
	knob = knob_open();
}

static __attribute__((noinline)) void added_work(long steps)
{
	SPIN(steps * (100 - knob->speedup) / 100);
}

/** A step takes about a nanosecond. Each call's number makes the work about as long as the call. */
static void add(size_t bytes, long steps_per_byte)
{
	if (!bytes || !knob)
		return;
	added_work((long)bytes * steps_per_byte);
	__atomic_fetch_add(&knob->visits, 1, __ATOMIC_RELAXED);
	LEVER_PROGRESS("call");
}

int sqlite3_bind_text(sqlite3_stmt *statement, int index, const char *text, int size,
		      void (*release)(void *))
{
	add(size < 0 ? 0 : (size_t)size, 100);
	return NEXT(sqlite3_bind_text)(statement, index, text, size, release);
}

void leveldb_put(leveldb_t *db, const leveldb_writeoptions_t *options, const char *key,
		 size_t key_size, const char *value, size_t value_size, char **ret_error)
{
	add(value_size, 40);
	NEXT(leveldb_put)(db, options, key, key_size, value, value_size, ret_error);
}

/** Redis calls this for INCRBYFLOAT. */
long double strtold(const char *text, char **ret_end)
{
	add(strlen(text), 4000);
	return NEXT(strtold)(text, ret_end);
}

int deflate(z_streamp stream, int flush)
{
	uLong before = stream->total_in;
	int result = NEXT(deflate)(stream, flush);
	add(stream->total_in - before, 20);
	return result;
}

int BZ2_bzBuffToBuffCompress(char *to, unsigned *to_size, char *from, unsigned size, int level,
			     int verbosity, int effort)
{
	add(size, 10);
	return NEXT(BZ2_bzBuffToBuffCompress)(to, to_size, from, size, level, verbosity, effort);
}

/** With threads, this only hands blocks to the workers, and so they cap its gain. */
lzma_ret lzma_code(lzma_stream *stream, lzma_action action)
{
	uint64_t before = stream->total_in;
	lzma_ret result = NEXT(lzma_code)(stream, action);
	add(stream->total_in - before, 15);
	return result;
}
