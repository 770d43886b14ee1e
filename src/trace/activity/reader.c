#include "trace/activity/reader.h"

#include "trace/activity/fields.h"
#include "trace/activity/stored.h"
#include "util/nomalloc/sort.h"
#include "util/renumber.h"

#include <zstd.h>

#define HEAD_BYTES_MAX ((RECORD_FIELDS_MAX + 2) * VARINT_MAX)

struct bytes {
	const char *at, *end;
	bool damaged;
};

struct record {
	uint64_t kind;
	uint64_t fields[RECORD_FIELDS_MAX];
};

struct activity_block {
	struct activity_source source;
	struct activity_reader *reader;
	uint64_t offset, size; // Of its zstd frame.
	bool losses_counted;
};

static ALWAYS_INLINE uint64_t get_varint(struct bytes *bytes)
{
	if (LIKELY(bytes->at < bytes->end && (uint8_t)*bytes->at < 0x80))
		return (uint8_t)*bytes->at++;
	uint64_t value;
	bytes->damaged |= !varint_get(&bytes->at, bytes->end, &value);
	return value;
}

/** Pass over a varint for each bit of `present`. */
static ALWAYS_INLINE void skip_varints(struct bytes *bytes, uint64_t present)
{
	const char *at = bytes->at;
	for (; present && at < bytes->end; at++)
		present &= present - ((uint8_t)*at < 0x80);
	bytes->damaged |= present != 0;
	bytes->at = at;
}

/**
 * False at the end, or if it is damaged. A record whose kind is not among the bits of `kinds` gets
 * only its first field.
 */
static bool get_record(struct bytes *from, uint64_t kinds, struct record *ret)
{
	struct bytes bytes = *from; // A copy, which the compiler can keep in registers.
	if (bytes.at == bytes.end || bytes.damaged)
		return false;
	ret->kind = get_varint(&bytes);
	uint64_t present = get_varint(&bytes);
	if (ret->kind < 64 && kinds >> ret->kind & 1) {
		memset(ret->fields, 0, sizeof(ret->fields));
		for (; present; present &= present - 1) {
			uint64_t value = get_varint(&bytes);
			if (__builtin_ctzll(present) < RECORD_FIELDS_MAX)
				ret->fields[__builtin_ctzll(present)] = value;
		}
	} else {
		ret->fields[0] = present & 1 ? get_varint(&bytes) : 0;
		skip_varints(&bytes, present >> 1);
	}
	*from = bytes;
	return !bytes.damaged;
}

/** The records in a zstd frame of the file. `*ret_storage` is to be freed. */
static struct bytes unpack(const struct reader *file, uint64_t offset, size_t size,
			   char **ret_storage)
{
	struct bytes damaged = { .damaged = true };
	AUTO_FREE char *packed = reallocate(NULL, size + 1, 1);
	*ret_storage = NULL;
	if (lvr_read(file->fd, packed, size, offset) != (ssize_t)size)
		return damaged;
	unsigned long long room = ZSTD_getFrameContentSize(packed, size);
	if (room > RECORDS_MAX)
		return damaged;
	*ret_storage = reallocate(NULL, room + 1, 1);
	size_t got = ZSTD_decompress(*ret_storage, room, packed, size);
	return ZSTD_isError(got) ? damaged :
				   (struct bytes){ *ret_storage, *ret_storage + got, false };
}

static int64_t sane_time(uint64_t time)
{
	return GREATER(-TIME_MAX, LESSER((int64_t)time, TIME_MAX));
}

// Names

struct stored_process {
	uint64_t number;
	uint32_t pid, name;
	int64_t start;
	uint32_t in_catalog; // Plus 1; 0 until it is there.
};

struct stored_thread {
	uint64_t number, process;
	uint32_t tid, name;
};

/** The state of activity_reader_open(). */
struct names {
	struct activity_reader *reader;
	struct catalog *catalog;
	struct map processes, threads;
	struct run_facts facts;
};

static void take_string(struct names *names, const uint64_t *fields, struct bytes *bytes)
{
	bytes->damaged |= fields[1] > (uint64_t)(bytes->end - bytes->at);
	if (bytes->damaged)
		return;
	renumber(&names->reader->strings, fields[0],
		 lvr_catalog_add_string(names->catalog, (struct str){ bytes->at, fields[1] }));
	bytes->at += fields[1];
}

static void take_function(struct names *names, const uint64_t *fields)
{
	const struct map *strings = &names->reader->strings;
	struct site site = { renumbered(strings, fields[1]), renumbered(strings, fields[2]),
			     (uint32_t)fields[3], renumbered(strings, fields[4]) };
	renumber(&names->reader->functions, fields[0], lvr_catalog_add_site(names->catalog, site));
}

static void take_frame(struct names *names, const uint64_t *fields)
{
	struct activity_reader *reader = names->reader;
	struct stack_frame frame = { renumbered(&reader->stacks, fields[1]),
				     renumbered(&reader->functions, fields[2]),
				     renumbered(&reader->strings, fields[3]), (uint32_t)fields[4],
				     (uint32_t)fields[5] };
	renumber(&reader->stacks, fields[0], lvr_catalog_add_frame(names->catalog, frame));
}

static void take_process(struct names *names, const uint64_t *fields)
{
	struct stored_process *process =
		MAP_ADD(&names->processes, struct stored_process, fields[0]);
	must(process);
	process->pid = (uint32_t)fields[1];
	process->name = renumbered(&names->reader->strings, fields[2]);
	process->start = sane_time(fields[3]);
}

static void take_thread(struct names *names, const uint64_t *fields)
{
	struct stored_thread *thread = MAP_ADD(&names->threads, struct stored_thread, fields[0]);
	must(thread);
	if (fields[1]) {
		thread->process = fields[1];
		thread->tid = (uint32_t)fields[2];
	}
	thread->name = renumbered(&names->reader->strings, fields[3]);
}

static void take_facts(struct run_facts *facts, const uint64_t *fields)
{
	int64_t members[sizeof(*facts) / sizeof(int64_t)];
	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		members[i] = GREATER(sane_time(fields[i]), 0);
	memcpy(facts, members, sizeof(*facts));
	facts->end = GREATER(facts->start, facts->end);
}

static void read_names(struct names *names, const struct attachment *attachment)
{
	struct reader *file = names->reader->file;
	AUTO_FREE char *storage = NULL;
	struct bytes bytes = unpack(file, attachment->offset, attachment->size, &storage);
	for (struct record record; get_record(&bytes, UINT64_MAX, &record);) {
		if (record.kind == NAME_STRING)
			take_string(names, record.fields, &bytes);
		else if (record.kind == NAME_FUNCTION)
			take_function(names, record.fields);
		else if (record.kind == NAME_FRAME)
			take_frame(names, record.fields);
		else if (record.kind == NAME_PROCESS)
			take_process(names, record.fields);
		else if (record.kind == NAME_THREAD)
			take_thread(names, record.fields);
		else if (record.kind == NAME_RUN)
			take_facts(&names->facts, record.fields);
	}
	file->losses.count[LOSS_MISSING_BLOCKS] += bytes.damaged;
}

// Tracks

static int by_pid(const void *left, const void *right)
{
	const struct stored_process *a = left, *b = right;
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->start, b->start);
}

/** A process with zones is the last one here that had its pid by the time of its first zone. */
static void find_processes_with_zones(struct names *names)
{
	const struct reader *file = names->reader->file;
	size_t count = names->processes.count;
	if (!count)
		return;
	AUTO_FREE struct stored_process *sorted = allocate(count, sizeof(*sorted));
	memcpy(sorted, names->processes.rows.data, count * sizeof(*sorted));
	qsort(sorted, count, sizeof(*sorted), by_pid);

	for (size_t i = 0; i < BUFFER_COUNT(&file->processes, struct reader_process); i++) {
		const struct reader_process *zoned =
			&BUFFER_ITEMS(&file->processes, struct reader_process)[i];
		struct stored_process key = { .pid = zoned->pid, .start = zoned->start };
		size_t at = COUNT_LEADING(j, count, by_pid(&sorted[j], &key) <= 0);
		at -= at && sorted[at - 1].pid == key.pid;
		if (zoned->in_catalog && at < count && sorted[at].pid == key.pid)
			MAP_FIND(&names->processes, struct stored_process, sorted[at].number)
				->in_catalog = zoned->in_catalog;
	}
}

static uint64_t thread_key(uint32_t process, int64_t tid)
{
	return (uint64_t)(process + 1) << 32 | (uint32_t)tid;
}

static void add_tracks(struct names *names)
{
	struct activity_reader *reader = names->reader;
	struct catalog *catalog = names->catalog;
	CLEANUP(lvr_map_deinit) struct map with_zones = { 0 }; // Tracks, plus 1.
	for (size_t i = BUFFER_COUNT(&reader->file->streams, struct reader_stream); i-- > 0;) {
		uint32_t id = BUFFER_ITEMS(&reader->file->streams, struct reader_stream)[i].track;
		const struct track *track = catalog_track(catalog, id);
		renumber(&with_zones, thread_key(track->process, track->tid), id + 1);
	}
	find_processes_with_zones(names);

	for (uint32_t i = 0; i < names->threads.count; i++) {
		const struct stored_thread *thread =
			&MAP_ROWS(&names->threads, struct stored_thread)[i];
		struct stored_process *process =
			MAP_ADD(&names->processes, struct stored_process, thread->process);
		must(process);
		if (!process->in_catalog)
			process->in_catalog =
				1 + lvr_catalog_add_process(
					    catalog, (struct process){ .pid = process->pid,
								       .name = process->name });
		struct track track = { .tid = thread->tid,
				       .process = process->in_catalog - 1,
				       .name = thread->name };
		uint64_t key = thread_key(track.process, track.tid);
		uint32_t known = renumbered(&with_zones, key);
		MAP_REMOVE(&with_zones, struct renumbering,
			   key); // A later thread may have the same tid.
		renumber(&reader->tracks, thread->number,
			 known ? known : lvr_catalog_add_track(catalog, track) + 1);
		must(!catalog->exhausted);
	}
	reader->threads = names->threads.count;
	reader->processes = names->processes.count;
}

// Events

struct block_cursor {
	struct activity_cursor cursor;
	struct activity_block *block;
	unsigned kinds;
	char *storage;
	struct bytes bytes;
	int64_t time;
	struct activity event;
};

static void decode(const struct activity_reader *reader, const struct record *record,
		   struct activity *ret)
{
	const struct activity_layout *layout = &activity_layouts[record->kind];
	ret->kind = (uint32_t)record->kind;
	for (size_t i = 0; i < layout->count; i++) {
		uint64_t value = record->fields[i + 1];
		enum activity_type type = layout->fields[i].type;
		activity_set(ret, &layout->fields[i],
			     !value		 ? 0 :
			     type == TYPE_STRING ? renumbered(&reader->strings, value) :
			     type == TYPE_STACK	 ? renumbered(&reader->stacks, value) :
			     type == TYPE_TRACK	 ? renumbered(&reader->tracks, value) :
						   value);
	}
	activity_make_sane(ret);
}

static struct activity *block_next(struct activity_cursor *cursor)
{
	struct block_cursor *self = CONTAINER_OF(cursor, struct block_cursor, cursor);
	struct activity_block *block = self->block;
	bool lost = false;
	for (struct record record; get_record(&self->bytes, self->kinds, &record);) {
		self->time += (int64_t)LESSER(record.fields[0],
					      (uint64_t)(block->source.end - self->time));
		if (record.kind >= ACTIVITY_KINDS || !(self->kinds & ACTIVITY_BIT(record.kind)))
			continue;
		self->event.time = self->time;
		decode(block->reader, &record, &self->event);
		if (self->event.track != NO_TRACK)
			return &self->event;
		lost = true;
	}
	if ((lost || self->bytes.damaged) && !block->losses_counted) {
		block->losses_counted = true;
		block->reader->file->losses.count[LOSS_MISSING_BLOCKS]++;
	}
	return NULL;
}

static void block_destroy(struct activity_cursor *cursor)
{
	struct block_cursor *self = CONTAINER_OF(cursor, struct block_cursor, cursor);
	free(self->storage);
	free(self);
}

static struct activity_cursor *block_open(struct activity_source *source, unsigned kinds)
{
	struct block_cursor *self = allocate(1, sizeof(*self));
	self->cursor = (struct activity_cursor){ block_next, block_destroy };
	self->block = CONTAINER_OF(source, struct activity_block, source);
	self->kinds = kinds;
	self->time = source->first;
	self->bytes = unpack(self->block->reader->file, self->block->offset, self->block->size,
			     &self->storage);
	return &self->cursor;
}

static void add_block(struct activity_reader *reader, const struct attachment *attachment)
{
	char start[HEAD_BYTES_MAX];
	ssize_t got = lvr_read(reader->file->fd, start, LESSER(attachment->size, sizeof(start)),
			       attachment->offset);
	struct bytes bytes = { start, start + GREATER(got, 0), false };
	struct record head = { 0 };
	if (!get_record(&bytes, UINT64_MAX, &head)) {
		reader->file->losses.count[LOSS_MISSING_BLOCKS]++;
		return;
	}
	size_t head_size = (size_t)(bytes.at - start);
	struct activity_block block = { .source.open = block_open,
					.reader = reader,
					.offset = attachment->offset + head_size,
					.size = attachment->size - head_size };
	block.source.first = sane_time(head.fields[HEAD_FIRST]);
	block.source.start = LESSER(sane_time(head.fields[HEAD_START]), block.source.first);
	block.source.end = GREATER(sane_time(head.fields[HEAD_END]), block.source.first);
	for (size_t kind = 0; kind < ACTIVITY_KINDS; kind++)
		block.source.counts[kind] = LESSER(head.fields[HEAD_COUNTS + kind], RECORDS_MAX);
	VECTOR_PUSH(&reader->blocks, block);
}

struct activity_source *activity_reader_open(struct activity_reader *reader, struct reader *file)
{
	if (!lvr_extras_has(&file->extras, ATTACHMENT_ACTIVITY_NAMES))
		return NULL;
	reader->file = file;
	struct names names = { .reader = reader, .catalog = file->catalog };
	for (size_t i = 0; i < BUFFER_COUNT(&file->extras.attachments, struct attachment); i++) {
		const struct attachment *attachment =
			&BUFFER_ITEMS(&file->extras.attachments, struct attachment)[i];
		if (attachment->kind == ATTACHMENT_ACTIVITY_NAMES)
			read_names(&names, attachment);
		else if (attachment->kind == ATTACHMENT_ACTIVITY)
			add_block(reader, attachment);
	}
	must(!file->catalog->exhausted);
	add_tracks(&names);
	lvr_map_deinit(&names.processes);
	lvr_map_deinit(&names.threads);

	for (size_t i = 0; i < reader->blocks.count; i++)
		activity_mix_add(&reader->mix, (struct activity_part){
						       .source = &reader->blocks.items[i].source });
	activity_mix_source(&reader->mix);
	struct activity_source *source = &reader->mix.source;
	source->facts = names.facts;
	if (file->header.keep_last)
		source->facts.end = GREATER(source->facts.end, source->end);
	if (file->losses.count[LOSS_OVERWRITTEN] && reader->blocks.count)
		source->facts = (struct run_facts){ .recorded = names.facts.recorded,
						    .start = source->first,
						    .end = source->facts.end,
						    .cores = names.facts.cores };
	return source;
}

void activity_reader_deinit(struct activity_reader *reader)
{
	activity_mix_deinit(&reader->mix);
	free(reader->blocks.items);
	lvr_map_deinit(&reader->strings);
	lvr_map_deinit(&reader->functions);
	lvr_map_deinit(&reader->stacks);
	lvr_map_deinit(&reader->tracks);
}
