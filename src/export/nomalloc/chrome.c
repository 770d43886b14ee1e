#include "export/nomalloc/chrome.h"

#include "trace/nomalloc/lookahead.h"

#include <errno.h>

struct chrome {
	struct sink sink;
	struct out *out;
	const struct catalog *catalog;
	struct losses *losses;
	int64_t origin;
	uint32_t track;
	bool async;
	struct buffer processes_seen, sites_seen; // A byte each.
	bool exhausted;
};

/** True the first time that it is asked about `id`. */
static bool is_new(struct chrome *chrome, struct buffer *seen, uint32_t id)
{
	if (id >= seen->size && !lvr_buffer_resize(seen, (size_t)id + 1)) {
		chrome->exhausted = true;
		return false;
	}
	bool fresh = !seen->data[id];
	seen->data[id] = 1;
	return fresh;
}

static void put_microseconds(struct out *out, const char *key, int64_t ns)
{
	out_text(out, key);
	lvr_out_int(out, ns / 1000);
	int rest = (int)(ns % 1000);
	char decimals[] = { '.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
			    (char)('0' + rest % 10) };
	out_bytes(out, decimals, sizeof(decimals));
}

static void put_string(const struct chrome *chrome, const char *key, uint32_t string)
{
	out_text(chrome->out, key);
	lvr_out_json_string(chrome->out, catalog_string(chrome->catalog, string));
}

static void open_event(const struct chrome *chrome, char phase)
{
	const struct track *track = catalog_track(chrome->catalog, chrome->track);
	struct out *out = chrome->out;

	out_text(out, ",\n{\"ph\":\"");
	out_char(out, phase);
	out_text(out, "\",\"pid\":");
	lvr_out_int(out, catalog_process(chrome->catalog, track->process)->pid);
	out_text(out, ",\"tid\":");
	lvr_out_int(out, track->tid);
}

static void put_metadata(const struct chrome *chrome, const char *name_and_key, uint32_t string)
{
	if (!string)
		return;
	open_event(chrome, 'M');
	put_string(chrome, name_and_key, string);
	out_text(chrome->out, "}}");
}

static void begin_track(struct chrome *chrome, uint32_t id)
{
	const struct track *track = catalog_track(chrome->catalog, id);
	const struct process *process = catalog_process(chrome->catalog, track->process);

	chrome->track = id;
	if (is_new(chrome, &chrome->processes_seen, track->process)) {
		put_metadata(chrome,
			     ",\"name\":\"process_name\",\"args\":{\"name\":", process->name);
		put_metadata(chrome, ",\"name\":\"process_labels\",\"args\":{\"labels\":",
			     process->session);
	}
	chrome->async = track->async;
	if (!track->async)
		put_metadata(chrome, ",\"name\":\"thread_name\",\"args\":{\"name\":", track->name);
}

/** The format has no place for a source line. Once a site, as metadata, costs no space. */
static void put_source(struct chrome *chrome, uint32_t id)
{
	const struct site *site = catalog_site(chrome->catalog, id);
	if (!site->file || !is_new(chrome, &chrome->sites_seen, id))
		return;
	open_event(chrome, 'M');
	put_string(chrome, ",\"name\":\"lever_source\",\"args\":{\"zone\":", site->name);
	put_string(chrome, ",\"file\":", site->file);
	out_text(chrome->out, ",\"line\":");
	lvr_out_int(chrome->out, site->line);
	out_text(chrome->out, "}}");
}

static void open_timed(const struct chrome *chrome, char phase, const struct event *event)
{
	const struct site *site = catalog_site(chrome->catalog, event->site);
	open_event(chrome, phase);
	put_microseconds(chrome->out, ",\"ts\":", event->time - chrome->origin);
	put_string(chrome, ",\"name\":", site->name);
	if (site->category || chrome->async)
		put_string(chrome, ",\"cat\":", site->category);
	if (chrome->async) {
		out_text(chrome->out, ",\"id\":");
		lvr_out_int(chrome->out, (int64_t)chrome->track + 1);
	}
}

static void put_args(const struct chrome *chrome, const struct event *event)
{
	if (!event->args)
		return;
	struct out *out = chrome->out;
	const struct site *site = catalog_site(chrome->catalog, event->site);
	out_text(out, ",\"args\":");
	if (!event->args_copied || !site->file) {
		out_text(out, event->args);
		return;
	}
	// An agent's zones have one name on many lines, which put_source() cannot tell apart.
	put_string(chrome, "{\"file\":", site->file);
	out_text(out, ",\"line\":");
	lvr_out_int(out, site->line);
	out_text(out, event->args[1] == '}' ? "" : ",");
	out_text(out, event->args + 1);
}

static void put_flow(const struct chrome *chrome, const struct event *event)
{
	struct out *out = chrome->out;
	open_event(chrome, event->kind == EVENT_FLOW_OUT ? 's' : 'f');
	put_microseconds(out, ",\"ts\":", event->time - chrome->origin);
	out_text(out, ",\"name\":\"flow\",\"cat\":\"flow\",\"id\":");
	lvr_out_int(out, (int64_t)event->flow);
	if (event->kind == EVENT_FLOW_IN)
		out_text(out, ",\"bp\":\"e\"");
}

static void put_event(struct chrome *chrome, const struct event *event)
{
	struct out *out = chrome->out;

	switch (event->kind) {
	case EVENT_BEGIN:
		put_source(chrome, event->site);
		open_timed(chrome,
			   (char)(chrome->async	    ? 'b' :
				  event->unfinished ? 'B' :
						      'X'),
			   event);
		if (!chrome->async && !event->unfinished)
			put_microseconds(out, ",\"dur\":", event->end - event->time);
		put_args(chrome, event);
		break;
	case EVENT_END:
		if (!chrome->async && !event->unfinished)
			return;
		// Left open, an unfinished zone would swallow whatever the thread did next.
		open_timed(chrome, chrome->async ? 'e' : 'E', event);
		out_text(out, event->unfinished ? ",\"args\":{\"unfinished\":true}" : "");
		break;
	case EVENT_MARK:
		open_timed(chrome, chrome->async ? 'n' : 'i', event);
		out_text(out, chrome->async ? "" : ",\"s\":\"t\"");
		put_args(chrome, event);
		break;
	case EVENT_COUNTER:
		if (!__builtin_isfinite(event->value)) {
			chrome->losses->count[LOSS_NOT_FINITE]++;
			return;
		}
		open_timed(chrome, 'C', event);
		out_text(out, ",\"args\":{\"value\":");
		lvr_out_double(out, event->value);
		out_char(out, '}');
		break;
	default:
		put_flow(chrome, event);
		break;
	}
	out_char(out, '}');
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct chrome *chrome = CONTAINER_OF(sink, struct chrome, sink);
	if (track != chrome->track)
		begin_track(chrome, track);
	for (size_t i = 0; i < count; i++)
		put_event(chrome, &events[i]);
	sink->stop = chrome->out->error || chrome->exhausted;
}

int lvr_chrome_write(struct out *out, const struct catalog *catalog, struct source *source,
		     struct losses *losses)
{
	struct chrome chrome = {
		.sink.take = take,
		.out = out,
		.catalog = catalog,
		.losses = losses,
		.origin = source->start,
		.track = UINT32_MAX,
	};
	out_text(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
		      "{\"ph\":\"M\",\"name\":\"lever_export\",\"args\":{\"version\":1}}");
	int error = lvr_lookahead_replay(source, &chrome.sink, losses);
	lvr_buffer_deinit(&chrome.processes_seen);
	lvr_buffer_deinit(&chrome.sites_seen);
	return chrome.exhausted ? ENOMEM : error;
}

void lvr_chrome_add_warning(struct out *out, struct str text)
{
	out_text(out, ",\n{\"ph\":\"M\",\"name\":\"lever_warning\",\"args\":{\"text\":");
	lvr_out_json_string(out, text);
	out_text(out, "}}");
}

void lvr_chrome_finish(struct out *out)
{
	out_text(out, "\n]}\n");
}
