/*
 * Reads a .lever file. Opening checks and indexes it; a replay then holds one chunk at a time, so
 * memory does not follow the number of events, but for spans.
 */
#ifndef LEVER_FORMAT_READER_H
#define LEVER_FORMAT_READER_H

#include "format/extras.h"
#include "format/lanes.h"
#include "format/timebase.h"
#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/loss.h"

struct site_text {
	struct str name, file;
	uint32_t line;
};

/** Names the functions that a trace holds as addresses. */
struct resolver {
	/** False if there is no name. The text need only last until the next call. */
	bool (*resolve)(struct resolver *resolver, const struct site_block *function,
			struct site_text *ret);
	struct str (*demangle)(struct resolver *resolver, struct str symbol);
};

struct reader_chunk {
	uint32_t stream;
	uint32_t sequence;
	uint64_t offset; // In the file, or in the reader's snapshots.
	uint32_t size;
	bool in_snapshot;
	bool cut;
	uint64_t commit;
};

struct reader_process {
	uint32_t pid, name, session;
	uint32_t parent, inherited;
	uint64_t image;
	uint32_t in_catalog; // Plus 1; 0 until it has a track.
	bool exited;
	int64_t start, end;
};

struct reader_stream {
	uint32_t process; // As numbered in the file.
	uint32_t track;
	size_t first_chunk, chunk_count;
};

struct reader {
	struct source source;
	struct losses losses; // Complete after a replay.
	struct file_header header;
	uint64_t zones, events; // As the chunks' headers count them.
	uint32_t threads, process_count; // Those with events.
	struct extras extras;

	int fd;
	struct catalog *catalog;
	struct timebase timebase;
	struct buffer chunks, streams, snapshots;
	struct intern process_ids; // Numbers in the file, in the order of `processes`.
	struct buffer processes;
	struct intern site_ids; // Process and id in the file, in the order of `sites`.
	struct buffer sites; // Numbers in the catalog.
	struct lanes lanes;
};

/**
 * Index the trace open as `fd`, which is borrowed, and add its names and tracks to `catalog`.
 * `resolver` may be NULL. To `skim` is faster, and fit for counts but not for a replay.
 *
 * Returns 0 or an errno value: EILSEQ if this is no trace, ENODATA if it ends within its header,
 * EPROTONOSUPPORT if header.version is unknown. Call lvr_reader_deinit() in any case.
 */
int lvr_reader_open(struct reader *reader, int fd, struct catalog *catalog,
		    struct resolver *resolver, bool skim);
/** The same for what was added since the file was finished with the header `earlier`, if not NULL.
 */
int lvr_reader_open_since(struct reader *reader, int fd, struct catalog *catalog,
			  const struct file_header *earlier);
void lvr_reader_deinit(struct reader *reader);

/** Read the start of the first attachment of this kind and key, or with `last` of the last. */
bool lvr_reader_attachment(const struct reader *reader, enum attachment_kind kind, uint64_t key,
			   bool last, void *ret, size_t size);

// The rest is for the reader's own files.

/** The process with this number in the file, or NULL. */
struct reader_process *lvr_reader_process(const struct reader *reader, uint32_t process);

/** If a process has this site id from its parent, make `*process` the parent. */
bool lvr_reader_inherits(const struct reader *reader, uint32_t *process, uint32_t id);

/** What a site id of that process is in the catalog. */
uint32_t lvr_reader_site(struct reader *reader, uint32_t process, uint32_t id);

/** Load a chunk, with zeros after it so that decoding may read ahead. NULL on error, in errno. */
const struct chunk_block *lvr_reader_load(const struct reader *reader,
					  const struct reader_chunk *chunk, struct buffer *storage);

/** The times of a chunk's start and of its last event. */
void lvr_decode_span(const struct reader *reader, const struct chunk_block *chunk, uint32_t size,
		     int64_t *ret_start, int64_t *ret_end);

int lvr_decode_replay(struct source *source, struct sink *sink);

static inline struct str site_block_name(const struct site_block *site)
{
	return (struct str){ (const char *)(site + 1), site->name_size };
}

static inline struct str site_block_file(const struct site_block *site)
{
	return (struct str){ (const char *)(site + 1) + site->name_size, site->file_size };
}

#endif
