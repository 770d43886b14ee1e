#include "format/reader.h"

#include "format/scan.h"
#include "format/sharing.h"
#include "util/nomalloc/sort.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

// Stalls are mentioned once they are this long, and one part in this many of the threads' time.
#define STALL_SHARE 5
#define STALL_MIN_NS (100 * NS_PER_MS)

struct site_key {
	uint32_t process, id;
};

/** The state of lvr_reader_open(). */
struct opening {
	struct scan scan;
	struct reader *reader;
	struct buffer functions, labels; // Their blocks, one after another.
	struct buffer exits; // struct exit_block
	uint64_t blocks;
	bool exhausted;
};

struct reader_process *lvr_reader_process(const struct reader *reader, uint32_t process)
{
	uint32_t i = lvr_intern_find(&reader->process_ids, STR_OF(process));
	return i == INTERN_NONE ? NULL :
				  &BUFFER_ITEMS(&reader->processes, struct reader_process)[i];
}

static struct reader_process *need_process(struct reader *reader, uint32_t process)
{
	struct reader_process *found = lvr_reader_process(reader, process), fresh = { 0 };
	if (!found && BUFFER_PUSH(&reader->processes, fresh) &&
	    lvr_intern_add(&reader->process_ids, STR_OF(process)) != INTERN_NONE)
		found = lvr_reader_process(reader, process);
	return found;
}

static uint32_t keep_site(struct reader *reader, struct site_key key, struct site site)
{
	struct catalog *catalog = reader->catalog;
	uint32_t id = lvr_catalog_add_site(catalog, site);
	if (lvr_intern_find(&reader->site_ids, STR_OF(key)) == INTERN_NONE &&
	    (!BUFFER_PUSH(&reader->sites, id) ||
	     lvr_intern_add(&reader->site_ids, STR_OF(key)) == INTERN_NONE))
		catalog->exhausted = true;
	return id;
}

static uint32_t define_site(struct reader *reader, struct site_key key, struct site_text text)
{
	struct site site = { .line = text.line };
	site.name = lvr_catalog_add_string(reader->catalog, text.name);
	site.file = lvr_catalog_add_string(reader->catalog, text.file);
	return keep_site(reader, key, site);
}

bool lvr_reader_inherits(const struct reader *reader, uint32_t *process, uint32_t id)
{
	const struct reader_process *child = lvr_reader_process(reader, *process);
	if (!child || id > child->inherited || child->parent >= *process)
		return false;
	*process = child->parent;
	return true;
}

uint32_t lvr_reader_site(struct reader *reader, uint32_t process, uint32_t id)
{
	struct site_key key = { process, id };
	do {
		uint32_t i = lvr_intern_find(&reader->site_ids, STR_OF(key));
		if (i != INTERN_NONE)
			return BUFFER_ITEMS(&reader->sites, uint32_t)[i];
	} while (lvr_reader_inherits(reader, &key.process, id));

	char name[48];
	snprintf(name, sizeof(name), "(unknown %u.%u)", process, id);
	reader->losses.count[LOSS_UNKNOWN_SITE]++;
	return define_site(reader, (struct site_key){ process, id },
			   (struct site_text){ str_from(name), STR(""), 0 });
}

static bool take_process(struct reader *reader, const struct process_block *block)
{
	struct reader_process *process = need_process(reader, block->process);
	if (!process)
		return false;
	struct str name = { (const char *)(block + 1), block->name_size };
	struct str session = { name.data + name.size, block->session_size };
	process->pid = block->pid;
	process->name = lvr_catalog_add_string(reader->catalog, name);
	process->session = lvr_catalog_add_string(reader->catalog, session);
	process->parent = block->parent;
	process->inherited = block->inherited;
	process->image = block->image;
	return true;
}

static bool take_chunk(struct opening *opening, const struct found_block *found)
{
	struct reader *reader = opening->reader;
	const struct chunk_block *block = (const void *)found->block;
	struct reader_chunk chunk = {
		.stream = block->stream,
		.sequence = block->sequence,
		.offset = found->offset,
		.size = found->size,
		.cut = found->cut,
		.commit = chunk_commit(block),
	};
	if (found->in_slot && opening->scan.live) {
		chunk.in_snapshot = true;
		chunk.offset = reader->snapshots.size;
		if (!lvr_buffer_append(&reader->snapshots, block, found->size))
			return false;
	}
	return BUFFER_PUSH(&reader->chunks, chunk) &&
	       lvr_timebase_add(&reader->timebase, block->sync);
}

static void visit(struct scan *scan, const struct found_block *found)
{
	struct opening *opening = CONTAINER_OF(scan, struct opening, scan);
	struct reader *reader = opening->reader;
	const struct site_block *site = (const void *)found->block;
	const struct exit_block *exit = (const void *)found->block;
	bool kept = true;

	switch (found->block->type) {
	case BLOCK_CHUNK:
		kept = take_chunk(opening, found);
		break;
	case BLOCK_PROCESS:
		kept = take_process(reader, (const void *)found->block);
		break;
	case BLOCK_SITE:
		define_site(reader, (struct site_key){ site->process, site->id },
			    (struct site_text){ site_block_name(site), site_block_file(site),
						(uint32_t)site->position });
		break;
	case BLOCK_FUNCTION:
		kept = lvr_buffer_append(&opening->functions, site, found->size);
		break;
	case BLOCK_LABEL:
		kept = lvr_buffer_append(&opening->labels, site, found->size);
		break;
	case BLOCK_LANE:
		kept = lvr_lanes_define(reader, site);
		break;
	case BLOCK_NOTE:
	case BLOCK_ATTACHMENT:
		kept = lvr_extras_take(&reader->extras, site, found->offset);
		break;
	case BLOCK_EXIT:
		kept = BUFFER_PUSH(&opening->exits, *exit) &&
		       (!exit->at.ticks || lvr_timebase_add(&reader->timebase, exit->at));
		break;
	default:
		break;
	}
	opening->blocks += found->block->type != BLOCK_CHUNK;
	opening->exhausted |= !kept;
}

/** Name the functions that the recorder did not get to, or failing that show their addresses. */
static void name_functions(struct opening *opening, struct resolver *resolver)
{
	struct reader *reader = opening->reader;
	const struct site_block *function;
	for (size_t at = 0; at < opening->functions.size; at += function->block.size) {
		function = (const void *)(opening->functions.data + at);
		struct site_key key = { function->process, function->id };
		if (lvr_intern_find(&reader->site_ids, STR_OF(key)) != INTERN_NONE)
			continue;

		struct site_text text;
		char name[NAME_MAX + 32];
		if (!resolver || !resolver->resolve(resolver, function, &text)) {
			struct str path = site_block_file(function);
			const char *slash = memrchr(path.data, '/', path.size);
			size_t folder = slash ? (size_t)(slash + 1 - path.data) : 0;
			snprintf(name, sizeof(name), "%.*s+0x%llx",
				 (int)LESSER(path.size - folder, NAME_MAX), path.data + folder,
				 (unsigned long long)function->position);
			text = (struct site_text){ str_from(name), STR(""), 0 };
			reader->losses.count[LOSS_UNRESOLVED_FUNCTION]++;
		}
		define_site(reader, key, text);
	}
}

/** Give each label the line of its place; for want of one, the function's name. */
static void place_labels(struct opening *opening, struct resolver *resolver)
{
	struct reader *reader = opening->reader;
	struct catalog *catalog = reader->catalog;
	const struct site_block *label;
	for (size_t at = 0; at < opening->labels.size; at += label->block.size) {
		label = (const void *)(opening->labels.data + at);
		uint32_t place = (uint32_t)label->position;
		struct site site = *catalog_site(
			catalog, place ? lvr_reader_site(reader, label->process, place) : 0);
		if (!site.file && site.name) {
			char text[NAME_MAX];
			snprintf(text, sizeof(text), "(in %.200s)",
				 catalog_string(catalog, site.name).data);
			site.file = lvr_catalog_add_string(catalog, str_from(text));
		}
		struct str name = site_block_name(label);
		if (resolver && name.size > 2 && memcmp(name.data, "_Z", 2) == 0)
			name = resolver->demangle(resolver, name);
		if (name.size)
			site.name = lvr_catalog_add_string(catalog, name);
		site.category = lvr_catalog_add_string(catalog, site_block_file(label));
		keep_site(reader, (struct site_key){ label->process, label->id }, site);
	}
}

static int by_stream(const void *left, const void *right)
{
	const struct reader_chunk *a = left, *b = right;
	if (a->stream != b->stream)
		return COMPARE(a->stream, b->stream);
	if (a->sequence != b->sequence)
		return COMPARE(a->sequence, b->sequence);
	return COMPARE(b->size, a->size);
}

/** A chunk may be both in its slot and further on in the file. The longer copy sorts first. */
static void drop_repeated_chunks(struct reader *reader)
{
	struct reader_chunk *chunks = BUFFER_ITEMS(&reader->chunks, struct reader_chunk);
	size_t kept = 0;
	for (size_t i = 0; i < BUFFER_COUNT(&reader->chunks, struct reader_chunk); i++) {
		if (kept && chunks[i].stream == chunks[kept - 1].stream &&
		    chunks[i].sequence == chunks[kept - 1].sequence)
			continue;
		chunks[kept++] = chunks[i];
		reader->zones += COMMIT_ZONES(chunks[i].commit);
		reader->events += COMMIT_EVENTS(chunks[i].commit);
	}
	reader->chunks.size = kept * sizeof(*chunks);
}

bool lvr_reader_attachment(const struct reader *reader, enum attachment_kind kind, uint64_t key,
			   bool last, void *ret, size_t size)
{
	const struct attachment *all = BUFFER_ITEMS(&reader->extras.attachments, struct attachment);
	size_t count = BUFFER_COUNT(&reader->extras.attachments, struct attachment);
	for (size_t i = 0; i < count; i++) {
		const struct attachment *one = &all[last ? count - 1 - i : i];
		if (one->kind == kind && one->key == key && one->size >= size)
			return lvr_read(reader->fd, ret, size, one->offset) == (ssize_t)size;
	}
	return false;
}

const struct chunk_block *lvr_reader_load(const struct reader *reader,
					  const struct reader_chunk *chunk, struct buffer *storage)
{
	ssize_t got = chunk->size;
	if (!lvr_buffer_reserve(storage, (size_t)chunk->size + EVENT_ROOM))
		got = -ENOMEM;
	else if (chunk->in_snapshot)
		memcpy(storage->data, reader->snapshots.data + chunk->offset, chunk->size);
	else
		got = lvr_read(reader->fd, storage->data, chunk->size, chunk->offset);

	const struct chunk_block *block = (const void *)storage->data;
	if (got != chunk->size || block->stream != chunk->stream ||
	    block->sequence != chunk->sequence || chunk_used(block, 0) > chunk->size) {
		errno = got < 0 ? (int)-got : ESTALE;
		return NULL;
	}
	memset(storage->data + chunk->size, 0, EVENT_ROOM);
	return block;
}

/** Give a stream its track, and widen its process's and the trace's span to hold it. */
static int add_stream(struct reader *reader, struct reader_stream stream, struct buffer *storage)
{
	const struct reader_chunk *first =
		&BUFFER_ITEMS(&reader->chunks, struct reader_chunk)[stream.first_chunk];
	const struct reader_chunk *last = first + stream.chunk_count - 1;
	struct catalog *catalog = reader->catalog;
	int64_t start, end, unused;

	const struct chunk_block *block = lvr_reader_load(reader, first, storage);
	if (!block)
		return errno;
	lvr_decode_span(reader, block, 0, &start, &unused);
	block = lvr_reader_load(reader, last, storage);
	if (!block)
		return errno;
	lvr_decode_span(reader, block, last->size, &unused, &end);

	struct reader_process *process = need_process(reader, block->process);
	if (!process)
		return ENOMEM;
	if (!process->in_catalog) {
		struct process entry = { .pid = process->pid,
					 .name = process->name,
					 .session = process->session };
		process->in_catalog = lvr_catalog_add_process(catalog, entry) + 1;
		process->start = start;
		reader->process_count++;
	}
	struct str name = { (const char *)(block + 1), block->name_size };
	struct track track = { .tid = block->tid,
			       .process = process->in_catalog - 1,
			       .name = lvr_catalog_add_string(catalog, name) };
	stream.process = block->process;
	stream.track = lvr_catalog_add_track(catalog, track);

	process->end = GREATER(process->end, GREATER(start, end));
	reader->source.start = reader->threads++ ? LESSER(reader->source.start, start) : start;
	return BUFFER_PUSH(&reader->streams, stream) ? 0 : ENOMEM;
}

static int add_streams(struct reader *reader)
{
	const struct reader_chunk *chunks = BUFFER_ITEMS(&reader->chunks, struct reader_chunk);
	size_t count = BUFFER_COUNT(&reader->chunks, struct reader_chunk);
	struct buffer storage = { 0 };
	int error = 0;

	for (size_t first = 0, next; first < count && !error; first = next) {
		uint64_t events = 0;
		for (next = first; next < count && chunks[next].stream == chunks[first].stream;
		     next++)
			events += COMMIT_EVENTS(chunks[next].commit);
		// A forked child that only left its parent's zones has nothing to show.
		struct reader_stream stream = { .first_chunk = first, .chunk_count = next - first };
		if (events)
			error = add_stream(reader, stream, &storage);
	}
	lvr_buffer_deinit(&storage);
	return error;
}

static int by_pid(const void *left, const void *right)
{
	const struct exit_block *a = left, *b = right;
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->at.ns, b->at.ns);
}

/** The latest that anyone else saw of a pid, or 0. The exits are in order. */
static int64_t last_seen(const struct buffer *buffer, uint32_t pid)
{
	const struct exit_block *exits = BUFFER_ITEMS(buffer, struct exit_block);
	size_t count =
		COUNT_LEADING(i, BUFFER_COUNT(buffer, struct exit_block), exits[i].pid <= pid);
	const struct exit_block *last = count ? &exits[count - 1] : NULL;
	return last && last->pid == pid && !last->process ? last->at.ns : 0;
}

static void end_at(struct reader_process *process, int64_t ns)
{
	if (ns <= TIME_MAX)
		process->end = GREATER(process->end, ns);
}

static void end_processes(struct opening *opening)
{
	struct reader *reader = opening->reader;
	const struct exit_block *exits = BUFFER_ITEMS(&opening->exits, struct exit_block);
	for (size_t i = 0; i < BUFFER_COUNT(&opening->exits, struct exit_block); i++) {
		struct reader_process *process =
			exits[i].process ? lvr_reader_process(reader, exits[i].process) : NULL;
		if (process) {
			end_at(process, exits[i].at.ns);
			process->exited = true;
		}
	}

	// Backwards: what others saw of a pid is about the last process to have it.
	struct intern pids = { 0 };
	for (size_t i = BUFFER_COUNT(&reader->processes, struct reader_process);
	     reader->processes.data && i-- > 0;) {
		struct reader_process *process =
			&BUFFER_ITEMS(&reader->processes, struct reader_process)[i];
		uint32_t known = intern_count(&pids);
		if (lvr_intern_add(&pids, STR_OF(process->pid)) == known && !process->exited)
			end_at(process, last_seen(&opening->exits, process->pid));
		if (process->in_catalog)
			reader->source.end = GREATER(reader->source.end, process->end);
	}
	lvr_intern_deinit(&pids);
}

/** Count the processes that are really another copy of the runtime in an earlier one. */
static uint64_t count_twins(const struct reader *reader)
{
	const struct reader_process *processes =
		BUFFER_ITEMS(&reader->processes, struct reader_process);
	struct intern images = { 0 };
	struct buffer ends = { 0 };
	uint64_t twins = 0;

	for (size_t i = 0; i < BUFFER_COUNT(&reader->processes, struct reader_process); i++) {
		const struct reader_process *process = &processes[i];
		if (!process->in_catalog || !process->image)
			continue;
		uint64_t key[2] = { process->image, process->pid };
		size_t image = lvr_intern_add(&images, STR_OF(key));
		if (image == INTERN_NONE ||
		    !lvr_buffer_resize(&ends, intern_count(&images) * sizeof(int64_t)))
			break;
		int64_t *end = &BUFFER_ITEMS(&ends, int64_t)[image];
		twins += process->start < *end;
		*end = GREATER(*end, process->end);
	}
	lvr_intern_deinit(&images);
	lvr_buffer_deinit(&ends);
	return twins;
}

static void count_losses(const struct opening *opening)
{
	struct reader *reader = opening->reader;
	const struct file_header *header = &reader->header;
	uint64_t *count = reader->losses.count;

	count[LOSS_TWO_RUNTIMES] = count_twins(reader);
	if (count[LOSS_DAMAGED_HEADER]) {
		count[LOSS_DAMAGED_BYTES] = opening->scan.skipped_bytes;
		return;
	}
	uint64_t found = opening->blocks + BUFFER_COUNT(&reader->chunks, struct reader_chunk);
	if (found < header->blocks && !opening->scan.live)
		count[LOSS_MISSING_BLOCKS] = header->blocks - found;
	// A writer that was killed leaves scraps, but what it was copying is still in its slot.
	if ((count[LOSS_MISSING_BLOCKS] || header->packed) && !count[LOSS_CUT_BYTES])
		count[LOSS_DAMAGED_BYTES] = opening->scan.skipped_bytes;

	count[LOSS_DROPPED] = header->tallies[TALLY_DROPPED];
	count[LOSS_OVERWRITTEN] = header->tallies[TALLY_OVERWRITTEN];
	count[LOSS_UNMATCHED_END] = header->tallies[TALLY_UNMATCHED_END];
	count[LOSS_SHORTENED_NAME] = header->tallies[TALLY_SHORTENED_NAME];
	count[LOSS_UNTRACKED] = header->tallies[TALLY_UNTRACKED];
	count[LOSS_UNFILTERED] = header->tallies[TALLY_UNFILTERED];
	reader->losses.write_errno = (int)header->write_errno;
	if (header->overwritten_until_ns > reader->source.start &&
	    header->overwritten_until_ns <= TIME_MAX)
		reader->losses.whole_from_ns = header->overwritten_until_ns - reader->source.start;

	uint64_t stall = header->tallies[TALLY_STALL_NS];
	uint64_t span = (uint64_t)reader->source.end - (uint64_t)header->calibration[0].ns;
	if (stall >= STALL_MIN_NS && stall / GREATER(reader->threads, 1) >= span / STALL_SHARE)
		count[LOSS_STALL_MS] = stall / NS_PER_MS;
}

static int read_header(struct reader *reader)
{
	struct file_header *header = &reader->header;
	ssize_t got = lvr_read(reader->fd, header, sizeof(*header), 0);
	if (got < 0)
		return (int)-got;
	if (memcmp(header->magic, FILE_MAGIC, sizeof(header->magic)) != 0)
		return got == sizeof(*header) ? EILSEQ : ENODATA;
	if ((size_t)got >= offsetof(struct file_header, checksum) &&
	    header->version != FILE_VERSION)
		return EPROTONOSUPPORT;
	return got == sizeof(*header) ? 0 : ENODATA;
}

static void subtract(struct file_header *header, const struct file_header *earlier)
{
	header->blocks -= LESSER(earlier->blocks, header->blocks);
	for (size_t i = 0; i < ARRAY_SIZE(header->tallies); i++)
		header->tallies[i] -= earlier->tallies[i];
}

static int open_part(struct reader *reader, int fd, struct catalog *catalog,
		     struct resolver *resolver, bool skim, const struct file_header *earlier)
{
	*reader =
		(struct reader){ .source.replay = lvr_decode_replay, .fd = fd, .catalog = catalog };
	const struct file_header *header = &reader->header;
	uint64_t *count = reader->losses.count;
	struct stat status;

	// Without its first bytes, it may still be a trace; that depends on what else is found.
	int error = read_header(reader);
	bool headless = error == EILSEQ;
	if (error && !headless)
		return error;
	if (fstat(fd, &status) != 0)
		return errno;
	bool damaged =
		headless || (header->checksum && header->checksum != lvr_header_checksum(header));
	count[LOSS_DAMAGED_HEADER] = damaged;
	count[LOSS_STILL_RECORDING] = !header->checksum && lvr_file_is_live(fd);
	if (!damaged && header->written > (uint64_t)status.st_size)
		count[LOSS_CUT_BYTES] = header->written - (uint64_t)status.st_size;
	if (earlier)
		subtract(&reader->header, earlier);

	struct opening opening = {
		.scan = { .fd = fd,
			  .from = earlier ? earlier->end : 0,
			  .visit = visit,
			  .skim = skim && scan_may_skim(header) && !count[LOSS_CUT_BYTES] },
		.reader = reader,
	};
	opening.scan.live = count[LOSS_STILL_RECORDING];
	opening.scan.salvage = count[LOSS_CUT_BYTES];
	error = lvr_scan(&opening.scan);
	if (!error && headless && !reader->chunks.size)
		error = EILSEQ;
	if (!error &&
	    (opening.exhausted ||
	     !sort_buffer(&reader->chunks, sizeof(struct reader_chunk), by_stream) ||
	     !sort_buffer(&opening.exits, sizeof(struct exit_block), by_pid) ||
	     !lvr_timebase_finish(&reader->timebase, damaged ? NULL : header->calibration)))
		error = ENOMEM;
	if (!error) {
		name_functions(&opening, resolver);
		place_labels(&opening, resolver);
		drop_repeated_chunks(reader);
		error = add_streams(reader);
	}
	if (!error) {
		end_processes(&opening);
		count_losses(&opening);
	}
	if (!error && !skim && (reader->lanes.definitions.size || header->flags & FILE_AGENTS))
		error = lvr_lanes_collect(reader);
	lvr_buffer_deinit(&opening.labels);
	lvr_buffer_deinit(&opening.functions);
	lvr_buffer_deinit(&opening.exits);
	return !error && catalog->exhausted ? ENOMEM : error;
}

int lvr_reader_open(struct reader *reader, int fd, struct catalog *catalog,
		    struct resolver *resolver, bool skim)
{
	return open_part(reader, fd, catalog, resolver, skim, NULL);
}

int lvr_reader_open_since(struct reader *reader, int fd, struct catalog *catalog,
			  const struct file_header *earlier)
{
	return open_part(reader, fd, catalog, NULL, false, earlier);
}

void lvr_reader_deinit(struct reader *reader)
{
	lvr_timebase_deinit(&reader->timebase);
	lvr_buffer_deinit(&reader->chunks);
	lvr_buffer_deinit(&reader->streams);
	lvr_buffer_deinit(&reader->snapshots);
	lvr_intern_deinit(&reader->process_ids);
	lvr_buffer_deinit(&reader->processes);
	lvr_intern_deinit(&reader->site_ids);
	lvr_buffer_deinit(&reader->sites);
	lvr_lanes_deinit(&reader->lanes);
	lvr_extras_deinit(&reader->extras);
}
