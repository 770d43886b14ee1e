#include "import/perf/file.h"

#include "util/nomalloc/sort.h"
#include "util/number.h"
#include "util/renumber.h"
#include "util/units.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define PIPE_HEADER_SIZE 16
#define FEATURE_WORDS 4
#define BUILD_ID_BYTES 20
#define BUILD_ID_ROOM 24
#define MISC_BUILD_ID_SIZE (1 << 15)

/** The records that perf adds to the kernel's. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_SIZED = 83,
};

enum {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOST = 3,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_EVENTS = 12,
	FEATURE_FOLDER = 24
};

struct opening {
	struct perf_file *file;
	struct input *input;
	const struct load_options *options;
	ZSTD_DStream *unpacker;
	struct error *error;
};

void perf_file_close(struct perf_file *file)
{
	if (file->bytes.size)
		munmap((void *)file->bytes.data, file->bytes.size);
	free(file->events.items);
	free(file->records.items);
	free(file->build_ids.items);
	lvr_map_deinit(&file->event_ids);
	lvr_intern_deinit(&file->build_id_paths);
	lvr_buffer_deinit(&file->unpacked);
}

static struct error *map_bytes(struct perf_file *file, struct input *input)
{
	int fd = input->fd;
	struct error *err = input->seekable ? NULL : input_spool(input, &fd);
	struct stat status = { 0 };
	void *data = err || fstat(fd, &status) != 0 ?
			     MAP_FAILED :
			     mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (!err && data == MAP_FAILED)
		err = error_failed("%s: %s", input->name, strerror(errno));
	if (!err)
		file->bytes = (struct str){ data, (size_t)status.st_size };
	if (fd >= 0 && fd != input->fd)
		close(fd);
	return err;
}

/** Follow an offset and a size. */
static struct perf_bytes take_section(const struct perf_file *file, struct perf_bytes *from)
{
	struct perf_bytes all = perf_bytes_of(file->bytes);
	perf_take(&all, PERF_TAKE(from, uint64_t));
	struct perf_bytes section = perf_bytes_of(perf_take(&all, PERF_TAKE(from, uint64_t)));
	section.overran = all.overran || from->overran;
	return section;
}

static void add_event(struct perf_file *file, struct str attr, struct perf_bytes ids)
{
	struct perf_event event = { .name = STR("") };
	memcpy(&event.attr, attr.data, LESSER(attr.size, sizeof(event.attr)));
	// Each id takes room in the file, unless events share their lists to keep us busy.
	while (ids.at < ids.end && file->ids_read++ < file->bytes.size / sizeof(uint64_t))
		renumber(&file->event_ids, PERF_TAKE(&ids, uint64_t), (uint32_t)file->events.count);
	VECTOR_PUSH(&file->events, event);
}

static void add_build_id(struct perf_file *file, struct perf_record_view record)
{
	perf_take(&record.body, sizeof(uint32_t));
	struct str room = perf_take(&record.body, BUILD_ID_ROOM);
	struct str path = perf_take_name(&record.body, (size_t)(record.body.end - record.body.at));
	if (record.body.overran)
		return;
	struct build_id id = { .size = BUILD_ID_BYTES };
	if (record.header.misc & MISC_BUILD_ID_SIZE)
		id.size = LESSER((size_t)(uint8_t)room.data[BUILD_ID_BYTES], BUILD_ID_BYTES);
	memcpy(id.bytes, room.data, id.size);
	if (intern_number(&file->build_id_paths, path) == file->build_ids.count)
		VECTOR_PUSH(&file->build_ids, id);
}

struct build_id perf_build_id_of(const struct perf_file *file, struct str path)
{
	uint32_t number = lvr_intern_find(&file->build_id_paths, path);
	return number == INTERN_NONE ? (struct build_id){ .size = 0 } :
				       file->build_ids.items[number];
}

/** False at the end, or if the rest is no whole record. */
static bool take_record(struct perf_bytes *bytes, struct perf_record_view *ret)
{
	if ((size_t)(bytes->end - bytes->at) < sizeof(ret->header))
		return false;
	struct perf_event_header header;
	memcpy(&header, bytes->at, sizeof(header));
	if (header.size < sizeof(header) || header.size > bytes->end - bytes->at)
		return false;
	*ret = perf_record_at(perf_take(bytes, header.size).data);
	return true;
}

static struct str take_string(struct perf_bytes *bytes)
{
	return perf_take_name(bytes, PERF_TAKE(bytes, uint32_t));
}

static void name_events(struct perf_file *file, struct perf_bytes bytes)
{
	uint32_t count = PERF_TAKE(&bytes, uint32_t), attr_size = PERF_TAKE(&bytes, uint32_t);
	for (size_t i = 0; i < count && i < file->events.count; i++) {
		perf_take(&bytes, attr_size);
		uint32_t ids = PERF_TAKE(&bytes, uint32_t);
		file->events.items[i].name = take_string(&bytes);
		perf_take_items(&bytes, ids, sizeof(uint64_t));
	}
}

static void take_feature(struct opening *opening, uint64_t feature, struct perf_bytes bytes)
{
	struct perf_file *file = opening->file;
	for (struct perf_record_view record;
	     feature == FEATURE_BUILD_ID && take_record(&bytes, &record);)
		add_build_id(file, record);
	if (feature == FEATURE_HOST)
		file->host = take_string(&bytes);
	else if (feature == FEATURE_ARCHITECTURE)
		file->architecture = take_string(&bytes);
	else if (feature == FEATURE_EVENTS)
		name_events(file, bytes);
	else if (feature == FEATURE_FOLDER && !opening->error)
		opening->error = error_failed(
			"%s: one part of a recording by 'perf record --threads'; pipe 'perf script' into lever instead",
			opening->input->name);
}

static void check_memory(struct opening *opening)
{
	const struct perf_file *file = opening->file;
	if (!opening->error &&
	    file->unpacked.size + 2 * file->records.count * sizeof(*file->records.items) >
		    opening->options->memory)
		opening->error = error_failed(
			"%s: needs more than %s, half of the memory here; see 'lever help limits'",
			opening->input->name, show_bytes(opening->options->memory).text);
}

/** With `perf record -z`, the kernel's records are one zstd stream, cut into pieces anywhere. */
static void unpack(struct opening *opening, struct str piece)
{
	struct buffer *unpacked = &opening->file->unpacked;
	ZSTD_inBuffer in = { piece.data, piece.size, 0 };
	if (!opening->unpacker)
		must((opening->unpacker = ZSTD_createDStream()));
	for (bool is_full = true; (in.pos < in.size || is_full) && !opening->error;
	     check_memory(opening)) {
		must(lvr_buffer_reserve(unpacked, unpacked->size + ZSTD_DStreamOutSize()));
		ZSTD_outBuffer out = { unpacked->data + unpacked->size, ZSTD_DStreamOutSize(), 0 };
		size_t status = ZSTD_decompressStream(opening->unpacker, &out, &in);
		opening->file->is_cut |= ZSTD_isError(status);
		if (ZSTD_isError(status))
			return;
		unpacked->size += out.pos;
		is_full = out.pos == out.size;
	}
}

/** Take one of perf's own records. A few are followed by data that their size leaves out. */
static void take_own_record(struct opening *opening, struct perf_record_view record,
			    struct perf_bytes *after)
{
	struct perf_file *file = opening->file;
	struct perf_bytes *body = &record.body, attr = record.body;
	uint32_t type = record.header.type;
	if (type == RECORD_ATTR) {
		perf_take(&attr, offsetof(struct perf_event_attr, size));
		struct str whole = perf_take(body, PERF_TAKE(&attr, uint32_t));
		add_event(file, whole, *body);
	} else if (type == RECORD_TRACING_DATA) {
		perf_take(after, PERF_TAKE(body, uint32_t));
	} else if (type == RECORD_AUXTRACE) {
		file->has_instruction_trace = true;
		perf_take(after, PERF_TAKE(body, uint64_t));
	} else if (type == RECORD_BUILD_ID) {
		add_build_id(file, record);
	} else if (type == RECORD_FEATURE) {
		uint64_t feature = PERF_TAKE(body, uint64_t);
		take_feature(opening, feature, *body);
	} else if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED_SIZED) {
		uint64_t size = type == RECORD_COMPRESSED ? UINT64_MAX : PERF_TAKE(body, uint64_t);
		unpack(opening, perf_take(body, size));
	}
}

/** The room that those of the `fields` take which a sample has. Each is one word. */
static size_t room_of(uint64_t sample_type, uint64_t fields)
{
	return (size_t)__builtin_popcountll(sample_type & fields) * sizeof(uint64_t);
}

/** A sample's word after the fields `before`. Other records end in the word and the fields `after`.
 */
static uint64_t word_of(struct perf_record_view record, uint64_t sample_type, uint64_t before,
			uint64_t after)
{
	size_t size = (size_t)(record.body.end - record.body.at);
	perf_take(&record.body, record.header.type == PERF_RECORD_SAMPLE ?
					room_of(sample_type, before) :
					size - room_of(sample_type, after) - sizeof(uint64_t));
	return PERF_TAKE(&record.body, uint64_t);
}

uint32_t perf_event_of(const struct perf_file *file, const struct perf_record_view *record)
{
	// perf sees to it that all events have their ids in the same place.
	uint64_t type = file->events.items[0].attr.sample_type;
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	if (file->events.count == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	return renumbered(
		&file->event_ids,
		type & PERF_SAMPLE_IDENTIFIER ?
			word_of(*record, type, 0, 0) :
			word_of(*record, type, before, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
}

static void list_record(struct perf_file *file, struct perf_record_view record)
{
	const struct perf_event_attr *attr = &file->events.items[perf_event_of(file, &record)].attr;
	const uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t after =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	bool has_time = attr->sample_type & PERF_SAMPLE_TIME &&
			(record.header.type == PERF_RECORD_SAMPLE || attr->sample_id_all);
	// One with no time stays after the record before it.
	uint64_t time = has_time	    ? word_of(record, attr->sample_type, before, after) :
			file->records.count ? VECTOR_LAST(&file->records).time :
					      0;
	VECTOR_PUSH(&file->records,
		    (struct perf_timed_record){ time, record.body.at - sizeof(record.header) });
}

static void take_records(struct opening *opening, struct perf_bytes bytes, bool are_unpacked)
{
	struct perf_file *file = opening->file;
	for (struct perf_record_view record; !opening->error && take_record(&bytes, &record);
	     check_memory(opening)) {
		uint32_t type = record.header.type;
		if (type >= RECORD_ATTR && !are_unpacked) {
			take_own_record(opening, record, &bytes);
		} else if (type == PERF_RECORD_LOST) {
			perf_take(&record.body, sizeof(uint64_t));
			file->lost_samples += PERF_TAKE(&record.body, uint64_t);
		} else if (file->events.count &&
			   (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP ||
			    type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
			    type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)) {
			list_record(file, record);
		}
	}
	file->is_cut |= bytes.overran || bytes.at < bytes.end;
}

/** The header of a file that was not written to a pipe, after its size. Returns the records. */
static struct perf_bytes take_header(struct opening *opening, struct perf_bytes header)
{
	struct perf_file *file = opening->file;
	const size_t section_size = 2 * sizeof(uint64_t);
	uint64_t attr_size = PERF_TAKE(&header, uint64_t);
	struct perf_bytes attrs = take_section(file, &header), data = take_section(file, &header);
	while (attrs.at < attrs.end && attr_size >= PERF_ATTR_SIZE_VER0 + section_size) {
		struct str attr = perf_take(&attrs, attr_size - section_size);
		struct perf_bytes ids = take_section(file, &attrs);
		if (!attrs.overran)
			add_event(file, attr, ids);
	}
	perf_take(&header, section_size);

	// perf fills in the size of the data, and adds the features, only when it ends.
	struct perf_bytes table = { data.end, file->bytes.data + file->bytes.size, false };
	file->is_unfinished = data.at == data.end && !data.overran;
	if (file->is_unfinished)
		return table;
	for (unsigned word = 0; word < FEATURE_WORDS; word++) {
		for (uint64_t bits = PERF_TAKE(&header, uint64_t); bits; bits &= bits - 1) {
			struct perf_bytes feature = take_section(file, &table);
			file->is_cut |= feature.overran;
			take_feature(opening, word * 64 + (unsigned)__builtin_ctzll(bits), feature);
		}
	}
	return data;
}

static int by_time(const void *left, const void *right)
{
	return COMPARE(((const struct perf_timed_record *)left)->time,
		       ((const struct perf_timed_record *)right)->time);
}

struct error *perf_file_open(struct perf_file *file, struct input *input,
			     const struct load_options *options)
{
	*file = (struct perf_file){ .host = STR(""), .architecture = STR("") };
	struct opening opening = { file, input, options, NULL, map_bytes(file, input) };
	if (opening.error)
		return opening.error;
	struct perf_bytes bytes = perf_bytes_of(file->bytes);
	perf_take(&bytes, strlen("PERFILE2"));
	if (PERF_TAKE(&bytes, uint64_t) != PIPE_HEADER_SIZE)
		bytes = take_header(&opening, bytes);
	take_records(&opening, bytes, false);
	if (file->unpacked.size)
		take_records(
			&opening,
			perf_bytes_of((struct str){ file->unpacked.data, file->unpacked.size }),
			true);
	ZSTD_freeDStream(opening.unpacker);
	if (!opening.error && !file->events.count)
		return error_failed(
			"%s: a perf.data file that is cut off or damaged within its header, so nothing can be read",
			input->name);

	// Each core's records are in order, but the cores take turns.
	AUTO_FREE void *spare = allocate(file->records.count / 2, sizeof(*file->records.items));
	sort_items(file->records.items, file->records.count, sizeof(*file->records.items), by_time,
		   spare);
	return opening.error;
}
