/*
 * The layout of perf.data, which Linux describes in
 * tools/perf/Documentation/perf.data-file-format.txt and perf_event_open(2). This finds the records
 * that matter, and puts them in order of time.
 */
#ifndef LEVER_IMPORT_PERF_FILE_H
#define LEVER_IMPORT_PERF_FILE_H

#include "import/profiles/code_files.h"

#include <linux/perf_event.h>

/** Reads numbers, and gives zeros once the bytes have run out. */
struct perf_bytes {
	const char *at, *end;
	bool overran;
};

static inline struct str perf_take(struct perf_bytes *bytes, uint64_t size)
{
	struct str taken = { bytes->at, LESSER(size, (uint64_t)(bytes->end - bytes->at)) };
	bytes->overran |= taken.size < size;
	bytes->at += taken.size;
	return taken;
}

/** Of up to 8 bytes. */
static inline uint64_t perf_take_number(struct perf_bytes *bytes, size_t size)
{
	uint64_t number = 0;
	struct str taken = perf_take(bytes, size);
	if (taken.size == size)
		memcpy(&number, taken.data, size);
	return number;
}

#define PERF_TAKE(bytes, type) ((type)perf_take_number(bytes, sizeof(type)))

static inline struct str perf_take_items(struct perf_bytes *bytes, uint64_t count, size_t size)
{
	return perf_take(bytes, count > UINT32_MAX ? UINT64_MAX : count * size);
}

/** A name that NULs pad to this size. */
static inline struct str perf_take_name(struct perf_bytes *bytes, uint64_t size)
{
	struct str name = perf_take(bytes, size);
	return (struct str){ name.data, strnlen(name.data, name.size) };
}

static inline struct perf_bytes perf_bytes_of(struct str text)
{
	return (struct perf_bytes){ text.data, text.data + text.size, false };
}

struct perf_event {
	struct perf_event_attr attr;
	struct str name; // Empty if the file does not say.
};

struct perf_timed_record {
	uint64_t time;
	const char *start; // It is whole, but need not be aligned.
};

/** Its strings point into the file's bytes. */
struct perf_file {
	struct str bytes;
	VECTOR(struct perf_event) events;
	struct map event_ids; // To their numbers.
	uint64_t ids_read;
	VECTOR(struct perf_timed_record) records;
	struct intern build_id_paths;
	VECTOR(struct build_id) build_ids; // By those paths.
	struct str host, architecture;
	struct buffer unpacked; // The records that were compressed.
	uint64_t lost_samples;
	bool is_cut, is_unfinished, has_instruction_trace;
};

/** Call perf_file_close() even if it fails. */
struct error *perf_file_open(struct perf_file *file, struct input *input,
			     const struct load_options *options);
void perf_file_close(struct perf_file *file);

struct perf_record_view {
	struct perf_event_header header;
	struct perf_bytes body;
};

static inline struct perf_record_view perf_record_at(const char *start)
{
	struct perf_record_view record;
	memcpy(&record.header, start, sizeof(record.header));
	record.body = (struct perf_bytes){ start + sizeof(record.header),
					   start + record.header.size, false };
	return record;
}

/** The number of the event that a record is of. The file has at least one. */
uint32_t perf_event_of(const struct perf_file *file, const struct perf_record_view *record);

/** Its size is 0 if the file has none for this path. */
struct build_id perf_build_id_of(const struct perf_file *file, struct str path);

#endif
