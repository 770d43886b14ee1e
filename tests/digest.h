/* Reads text as a Chrome trace, checks what every sink relies on, and sums up all that came of it.
 */
#ifndef DIGEST_H
#define DIGEST_H

#include "format/checksum.h"
#include "import/chrome_read.h"
#include "import/importers.h"

#include <sys/mman.h>
#include <unistd.h>

struct digest {
	struct sink sink;
	const struct catalog *catalog;
	VECTOR(struct event) open;
	uint64_t hash;
};

static inline void digest_text(struct digest *digest, struct str text)
{
	digest->hash = lvr_checksum(text.data, text.size, digest->hash);
}

static inline void digest_events(struct sink *sink, uint32_t track, struct event *events,
				 size_t count)
{
	struct digest *digest = CONTAINER_OF(sink, struct digest, sink);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_END &&
		    (!digest->open.count || VECTOR_LAST(&digest->open).site != event->site))
			abort();
		if (digest->open.count && event->time < VECTOR_LAST(&digest->open).time)
			abort();
		digest->open.count -= event->kind == EVENT_END;
		if (event->kind == EVENT_BEGIN)
			VECTOR_PUSH(&digest->open, *event);

		int64_t facts[] = { track, event->time, event->end, event->kind,
				    event->unfinished };
		digest_text(digest, STR_OF(facts));
		digest_text(digest, catalog_site_name(digest->catalog, event->site));
		digest_text(digest, str_from(event->args));
	}
}

static inline int file_holding(const void *bytes, size_t size)
{
	int fd = memfd_create("trace", 0);
	if (fd < 0 || lvr_write(fd, bytes, size, 0) != 0)
		abort();
	return fd;
}

static inline struct error *load_text(struct str text, size_t segment, unsigned threads,
				      struct catalog *catalog, struct trace **ret)
{
	struct load_options options = {
		.keep_args = true, .threads = threads, .segment = segment, .memory = 1 << 28
	};
	struct input input;
	int fd = file_holding(text.data, text.size);
	input_init(&input, fd, "text");
	struct error *err = store_load(&input, &options, chrome_read, ret);
	if (!err)
		store_adopt(*ret, catalog);
	input_deinit(&input);
	close(fd);
	return err;
}

static inline void digest_trace(struct digest *digest, struct trace *trace)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	digest->sink.take = digest_events;
	if (trace->source->replay(trace->source, &digest->sink) == 0 && digest->open.count)
		abort();
	free(digest->open.items);
	trace_report(trace, &result);
	for (size_t i = 0; i < result.warnings.count; i++)
		digest_text(digest, str_from(result.warnings.items[i]));
}

static inline uint64_t digest_of(struct str text, size_t segment, unsigned threads)
{
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	struct digest digest = { .catalog = &catalog };
	struct trace *trace = NULL;
	must(lvr_catalog_init(&catalog));
	struct error *err = load_text(text, segment, threads, &catalog, &trace);
	if (err)
		digest_text(&digest, str_from(err->message));
	else
		digest_trace(&digest, trace);
	error_destroy(err);
	trace_destroy(trace);
	return digest.hash;
}

#endif
