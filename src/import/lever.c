#include "import/lever.h"

#include "format/file.h"
#include "symbols/symbolizer.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct lever_trace {
	struct trace trace;
	struct reader reader;
};

static void destroy(struct trace *trace)
{
	struct lever_trace *self = CONTAINER_OF(trace, struct lever_trace, trace);
	close(self->reader.fd);
	lvr_reader_deinit(&self->reader);
	free(self);
}

static struct error *explain(const char *path, const struct reader *reader, int error)
{
	if (error == EPROTONOSUPPORT && reader->header.version > FILE_VERSION)
		return error_failed("%s: this is .lever format version %u, and this lever reads up "
				    "to version %d; use a newer lever",
				    path, reader->header.version, FILE_VERSION);
	if (error == EPROTONOSUPPORT || error == ENODATA || error == EILSEQ)
		return error_failed(
			"%s: a .lever trace that is %s within its header, so nothing can "
			"be read; get a whole copy, or record again",
			path, error == ENODATA ? "cut off" : "damaged");
	return error_failed("%s: %s", path, lvr_file_strerror(error));
}

struct error *lever_trace_open(const char *path, int fd, struct catalog *catalog,
			       struct trace **ret)
{
	struct lever_trace *self = allocate(1, sizeof(*self));
	struct stat status = { 0 };
	fstat(fd, &status);
	CLEANUP(symbolizer_deinit) struct symbolizer symbolizer;
	symbolizer_init(&symbolizer, status.st_mtime);

	int error = lvr_reader_open(&self->reader, fd, catalog, &symbolizer.resolver, false);
	if (error) {
		struct error *err = explain(path, &self->reader, error);
		destroy(&self->trace);
		return err;
	}
	const uint64_t *lost = self->reader.losses.count;
	self->trace = (struct trace){
		.path = format("%s", path),
		.source = &self->reader.source,
		.events = self->reader.events + self->reader.zones,
		.sampled = self->reader.header.flags & FILE_SAMPLED,
		.incomplete = lost[LOSS_STILL_RECORDING] || lost[LOSS_CUT_BYTES] ||
			      lost[LOSS_MISSING_BLOCKS] || lost[LOSS_DROPPED] ||
			      lost[LOSS_DAMAGED_HEADER],
		.losses = &self->reader.losses,
		.why_empty = recording_advice(&self->reader.header),
		.reader = &self->reader,
		.destroy = destroy,
	};
	notes_describe(&self->reader.extras, &self->trace.warnings);
	*ret = &self->trace;
	return NULL;
}
