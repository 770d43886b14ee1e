#include "import/importers.h"

#include "format/file.h"
#include "import/zone_samples.h"
#include "symbols/symbolizer.h"
#include "trace/activity/reader.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct lever_trace {
	struct trace trace;
	struct reader reader;
	struct activity_reader activity;
	struct zone_samples zone_samples;
};

static void destroy(struct trace *trace)
{
	struct lever_trace *self = CONTAINER_OF(trace, struct lever_trace, trace);
	if (self->reader.fd >= 0)
		close(self->reader.fd);
	activity_reader_deinit(&self->activity);
	activity_list_deinit(&self->zone_samples.list);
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

struct error *lever_load(struct input *input, const struct load_options *options,
			 struct trace **ret)
{
	struct lever_trace *self = allocate(1, sizeof(*self));
	self->trace = (struct trace){ .path = format("%s", input->name), .destroy = destroy };
	*ret = &self->trace;
	(void)options;
	if (!input->seekable)
		return input_spool(input, &self->reader.fd);
	self->reader.fd = input->fd;
	input->fd = -1;
	return NULL;
}

struct error *lever_adopt(struct trace *trace, struct catalog *catalog)
{
	struct lever_trace *self = CONTAINER_OF(trace, struct lever_trace, trace);
	int fd = self->reader.fd;
	struct stat status = { 0 };
	fstat(fd, &status);
	CLEANUP(symbolizer_deinit) struct symbolizer symbolizer;
	symbolizer_init(&symbolizer, status.st_mtime);

	int error = lvr_reader_open(&self->reader, fd, catalog, &symbolizer.resolver, false);
	if (error)
		return explain(trace->path, &self->reader, error);
	struct activity_source *activity = activity_reader_open(&self->activity, &self->reader);
	const uint64_t *lost = self->reader.losses.count;
	self->trace = (struct trace){
		.path = trace->path,
		.source = &self->reader.source,
		.events = self->reader.events + self->reader.zones,
		.incomplete = lost[LOSS_STILL_RECORDING] || lost[LOSS_CUT_BYTES] ||
			      lost[LOSS_MISSING_BLOCKS] || lost[LOSS_DROPPED] ||
			      lost[LOSS_DAMAGED_HEADER],
		.losses = &self->reader.losses,
		.reader = &self->reader,
		.destroy = destroy,
	};
	notes_describe(&self->reader.extras, &self->trace.warnings);
	trace->why_empty = recording_advice(&self->reader.header, &trace->warnings);
	if (self->reader.header.flags & FILE_SAMPLES_AS_ZONES)
		return zone_samples_convert(&self->zone_samples, trace, catalog);
	trace_set_activity(trace, activity);
	int64_t whole_from = self->reader.header.overwritten_until_ns;
	if (activity && whole_from > trace->source->start && whole_from <= TIME_MAX)
		trace->losses->whole_from_ns = whole_from - trace->source->start;
	return NULL;
}
