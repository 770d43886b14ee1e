#include "model/trace.h"

#include "wire/file.h"

void trace_destroy(struct trace *trace)
{
	if (!trace)
		return;
	free(trace->path);
	strings_deinit(&trace->warnings);
	trace->destroy(trace);
}

struct error *trace_error(const struct trace *trace, int error)
{
	return error ? error_failed("%s: %s", trace->path, lvr_file_strerror(error)) : NULL;
}

void losses_report(const struct losses *losses, const char *subject, struct result *result)
{
	char text[LOSS_TEXT_MAX];
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (lvr_loss_describe(losses, kind, text))
			result_warn(result, "%s: %s", subject, text);
	}
}

void trace_report(const struct trace *trace, struct result *result)
{
	for (size_t i = 0; i < trace->warnings.count; i++)
		result_warn(result, "%s: %s", trace->path, trace->warnings.items[i]);
	losses_report(trace->losses, trace->path, result);
}

char *track_label(const struct catalog *catalog, uint32_t id)
{
	const struct track *track = catalog_track(catalog, id);
	if (!track->name)
		return format("%lld", (long long)track->tid);
	return format("%s (%lld)", catalog_string(catalog, track->name).data,
		      (long long)track->tid);
}

const char *recording_advice(const struct file_header *header)
{
	if (header->flags & FILE_FILTERED)
		return "check the filters, and that the program was compiled with "
		       "-finstrument-functions";
	if (header->flags & FILE_FUNCTIONS)
		return "compile the program with -finstrument-functions; a static one also has to "
		       "link liblever.a";
	if (header->processes)
		return "the program has lever's library, but reached no LEVER_ZONE or "
		       "LEVER_FUNCTION while recording";
	return "add LEVER_ZONE(\"name\") from <lever/lever.h> and link with -llever, or compile "
	       "with -finstrument-functions and use 'lever record --functions'";
}
