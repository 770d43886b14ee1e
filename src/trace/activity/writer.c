#include "trace/activity/writer.h"

#include "trace/activity/fields.h"
#include "trace/activity/stored.h"
#include "util/nomalloc/out.h"
#include "util/number.h"

#include <zstd.h>

#define RECORD_BYTES_MAX ((RECORD_FIELDS_MAX + 2) * VARINT_MAX)
#define PENDING_MAX 32768 // More than a block of a ring holds.
#define FRAMES_KEPT_MAX (1u << 18)
#define PACKING_LEVEL 1
// What does not pack grows by at most one part in this many, and by less than HEAD_ROOM with all
// headers.
#define PACKING_GROWTH 256
#define HEAD_ROOM 256

static void put_record(struct buffer *records, unsigned kind, const uint64_t *fields, size_t count)
{
	uint64_t present = 0;
	for (size_t i = 0; i < count; i++)
		present |= (uint64_t)(fields[i] != 0) << i;
	must(lvr_buffer_reserve(records, records->size + RECORD_BYTES_MAX));
	char *at = varint_put(varint_put(records->data + records->size, kind), present);
	for (size_t i = 0; i < count; i++)
		at = fields[i] ? varint_put(at, fields[i]) : at;
	records->size = (size_t)(at - records->data);
}

/** Seal a zeroed block of `whole` bytes, in which `size` bytes follow the start. */
static void seal(struct site_block *block, enum block_type type, size_t size, size_t whole)
{
	block->name_size = (uint32_t)size;
	lvr_block_seal(&block->block, type, whole);
}

static bool append(struct activity_writer *writer, const struct site_block *block)
{
	return lvr_file_append(writer->file, block, block->block.size, 1, NULL) == 0;
}

/** A sealed attachment of at least `least` bytes. To be freed. */
static struct site_block *pack(struct activity_writer *writer, enum attachment_kind kind,
			       struct str head, const struct buffer *records, size_t least)
{
	size_t room = ZSTD_compressBound(records->size);
	struct site_block *block =
		allocate(GREATER(ALIGN8(sizeof(*block) + head.size + room), least), 1);
	block->id = kind;
	char *frame = mempcpy(block + 1, head.data, head.size);
	size_t size = ZSTD_compressCCtx(writer->packer, frame, room, records->data, records->size,
					PACKING_LEVEL);
	must(!ZSTD_isError(size));
	memset(frame + size, 0, room - size);
	seal(block, BLOCK_ATTACHMENT, head.size + size,
	     GREATER(ALIGN8(sizeof(*block) + head.size + size), least));
	return block;
}

static void flush_names(struct activity_writer *writer)
{
	AUTO_FREE struct site_block *block =
		pack(writer, ATTACHMENT_ACTIVITY_NAMES, STR(""), &writer->names, 0);
	if (!append(writer, block))
		file_tally(writer->file, TALLY_DROPPED, 1);
	writer->names.size = 0;
}

static void define(struct activity_writer *writer, enum name_record kind, const uint64_t *fields,
		   size_t count)
{
	if (writer->names.size > RECORDS_MAX - RECORD_BYTES_MAX - TEXT_MAX)
		flush_names(writer);
	put_record(&writer->names, kind, fields, count);
}

#define DEFINE(writer, kind, ...) \
	define(writer, kind, (uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))

void activity_writer_init(struct activity_writer *writer, struct live_file *file)
{
	*writer = (struct activity_writer){ .file = file, .packer = ZSTD_createCCtx() };
	must(writer->packer);
	intern_number(&writer->strings, STR(""));
	struct site none = { 0 };
	intern_number(&writer->functions, STR_OF(none));
}

void activity_writer_deinit(struct activity_writer *writer)
{
	activity_list_deinit(&writer->pending);
	free(writer->ring.places.items);
	lvr_buffer_deinit(&writer->names);
	lvr_intern_deinit(&writer->strings);
	lvr_intern_deinit(&writer->functions);
	lvr_intern_deinit(&writer->frames);
	ZSTD_freeCCtx(writer->packer);
}

uint32_t activity_writer_string(struct activity_writer *writer, const char *text)
{
	struct str bytes = str_from(text);
	bytes.size = lvr_utf8_shorten(bytes, TEXT_MAX);
	uint32_t known = intern_count(&writer->strings),
		 id = intern_number(&writer->strings, bytes);
	if (id == known) {
		DEFINE(writer, NAME_STRING, id, bytes.size);
		must(lvr_buffer_append(&writer->names, bytes.data, bytes.size));
	}
	return id;
}

uint32_t activity_writer_function(struct activity_writer *writer, struct site function)
{
	uint32_t known = intern_count(&writer->functions);
	uint32_t id = intern_number(&writer->functions, STR_OF(function));
	if (id == known)
		DEFINE(writer, NAME_FUNCTION, id, function.name, function.file, function.line,
		       function.category);
	return id;
}

uint32_t activity_writer_frame(struct activity_writer *writer, struct stack_frame frame)
{
	if (intern_count(&writer->frames) == FRAMES_KEPT_MAX) {
		writer->earlier_frames += FRAMES_KEPT_MAX;
		lvr_intern_deinit(&writer->frames);
		writer->frames = (struct intern){ 0 };
	}
	uint32_t known = intern_count(&writer->frames);
	uint32_t row = intern_number(&writer->frames, STR_OF(frame));
	uint32_t id = writer->earlier_frames + row + 1;
	if (row == known)
		DEFINE(writer, NAME_FRAME, id, frame.caller, frame.function, frame.file, frame.line,
		       frame.flags);
	return id;
}

uint32_t activity_writer_process(struct activity_writer *writer, uint32_t pid, const char *name,
				 int64_t start)
{
	uint32_t string = activity_writer_string(writer, name), id = ++writer->processes;
	DEFINE(writer, NAME_PROCESS, id, pid, string, (uint64_t)start);
	return id;
}

uint32_t activity_writer_thread(struct activity_writer *writer, uint32_t process, uint32_t tid,
				const char *name)
{
	uint32_t string = activity_writer_string(writer, name), track = writer->threads++;
	DEFINE(writer, NAME_THREAD, track + 1, process, tid, string);
	return track;
}

void activity_writer_rename(struct activity_writer *writer, uint32_t track, const char *name)
{
	uint32_t string = activity_writer_string(writer, name);
	DEFINE(writer, NAME_THREAD, track + 1, 0, 0, string);
}

/** Store events from the first on, as many as fit in an attachment. Returns how many. */
static size_t store(struct activity_writer *writer, const struct activity *events, size_t count)
{
	CLEANUP(lvr_buffer_deinit) struct buffer records = { 0 };
	struct activity_source span = { 0 };
	uint64_t fields[RECORD_FIELDS_MAX];
	size_t stored = 0, ring_size = ring_block_size(writer->file);
	// In a ring they have to fit their block, even if they do not pack at all.
	size_t most = ring_size ? ring_size - ring_size / PACKING_GROWTH - HEAD_ROOM : RECORDS_MAX;
	for (; stored < count && records.size <= most - RECORD_BYTES_MAX; stored++) {
		const struct activity *event = &events[stored];
		const struct activity_layout *layout = &activity_layouts[event->kind];
		fields[0] = stored ? (uint64_t)(event->time - event[-1].time) : 0;
		for (size_t i = 0; i < layout->count; i++)
			fields[i + 1] = activity_get(event, &layout->fields[i]);
		put_record(&records, event->kind, fields, layout->count + 1);
		activity_source_count(&span, event);
	}

	CLEANUP(lvr_buffer_deinit) struct buffer head = { 0 };
	fields[HEAD_START] = (uint64_t)span.start;
	fields[HEAD_FIRST] = (uint64_t)span.first;
	fields[HEAD_END] = (uint64_t)span.end;
	memcpy(fields + HEAD_COUNTS, span.counts, sizeof(span.counts));
	put_record(&head, 0, fields, HEAD_COUNTS + ACTIVITY_KINDS);
	AUTO_FREE struct site_block *block =
		pack(writer, ATTACHMENT_ACTIVITY, (struct str){ head.data, head.size }, &records,
		     ring_size);
	if (ring_size ? !ring_put(&writer->ring, writer->file, &block->block, stored, span.end) :
			!append(writer, block))
		file_tally(writer->file, TALLY_DROPPED, stored);
	return stored;
}

void activity_writer_flush(struct activity_writer *writer)
{
	uint64_t facts[sizeof(writer->facts) / sizeof(uint64_t)];
	memcpy(facts, &writer->facts, sizeof(facts));
	// Names are never let go, so beside a ring they may not grow with time alone.
	bool has_ring = writer->file->header->keep_last;
	if (!has_ring || writer->names.size || writer->facts.cpu_ns) {
		define(writer, NAME_RUN, facts, ARRAY_SIZE(facts));
		flush_names(writer);
	}

	struct activity_list *pending = &writer->pending;
	activity_list_finish(pending);
	size_t count = BUFFER_COUNT(&pending->events, struct activity);
	struct activity *events = BUFFER_ITEMS(&pending->events, struct activity);
	size_t stored = 0;
	for (size_t done = 0; done < count; done += stored) {
		stored = store(writer, events + done, count - done);
		if (has_ring && done + stored < count)
			ring_advance(&writer->ring, writer->file);
	}
	// A ring's last block has room for more, and will be written again with them.
	pending->events.size = has_ring ? stored * sizeof(*events) : 0;
	if (pending->events.size)
		memmove(events, events + count - stored, pending->events.size);
}

void activity_writer_add(struct activity_writer *writer, const struct activity *event)
{
	writer->counts[event->kind]++;
	must(lvr_buffer_append(&writer->pending.events, event, sizeof(*event)));
	if (BUFFER_COUNT(&writer->pending.events, struct activity) >= PENDING_MAX)
		activity_writer_flush(writer);
}

void activity_writer_note(struct activity_writer *writer, const char *text)
{
	size_t size = strlen(text);
	AUTO_FREE struct site_block *block = allocate(ALIGN8(sizeof(*block) + size + 1), 1);
	memcpy(block + 1, text, size + 1);
	seal(block, BLOCK_NOTE, size, ALIGN8(sizeof(*block) + size));
	append(writer, block);
}
