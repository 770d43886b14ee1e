#include "export/nomalloc/chrome.h"

#include "trace/nomalloc/lookahead.h"

#include <errno.h>

struct chrome {
	struct sink sink;
	struct json_writer *json;
	const struct catalog *catalog;
	struct losses *losses;
	struct chrome_part before, *after;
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

static ALWAYS_INLINE void put_string(struct chrome *chrome, const char *key, uint32_t string)
{
	json_put_str(chrome->json, key, catalog_string(chrome->catalog, string));
}

static ALWAYS_INLINE void open_line(struct json_writer *json, char phase)
{
	json_break(json, "\n");
	json_open(json, NULL, '{');
	json_put_raw(json, "ph", (struct str){ (char[]){ '"', phase, '"' }, 3 });
}

static void open_event(struct chrome *chrome, char phase)
{
	const struct track *track = catalog_track(chrome->catalog, chrome->track);
	open_line(chrome->json, phase);
	json_put_int(chrome->json, "pid", catalog_process(chrome->catalog, track->process)->pid);
	json_put_int(chrome->json, "tid", track->tid);
}

/** All metadata has a name, and then says the rest in its args. */
static void open_metadata(struct json_writer *json, const char *name)
{
	json_put_str(json, "name", str_from(name));
	json_open(json, "args", '{');
}

static void close_metadata(struct json_writer *json)
{
	json_close(json, '}');
	json_close(json, '}');
}

static void put_label(struct chrome *chrome, const char *name, const char *key, uint32_t string)
{
	if (!string)
		return;
	open_event(chrome, 'M');
	open_metadata(chrome->json, name);
	put_string(chrome, key, string);
	close_metadata(chrome->json);
}

static void begin_track(struct chrome *chrome, uint32_t id)
{
	const struct track *track = catalog_track(chrome->catalog, id);
	const struct process *process = catalog_process(chrome->catalog, track->process);

	chrome->track = id;
	chrome->after->tracks = GREATER(chrome->after->tracks, chrome->before.tracks + id + 1);
	if (is_new(chrome, &chrome->processes_seen, track->process)) {
		put_label(chrome, "process_name", "name", process->name);
		put_label(chrome, "process_labels", "labels", process->session);
	}
	chrome->async = track->async;
	if (!track->async)
		put_label(chrome, "thread_name", "name", track->name);
}

static void put_place(struct chrome *chrome, const struct site *site)
{
	put_string(chrome, "file", site->file);
	json_put_int(chrome->json, "line", site->line);
}

/** The format has no place for a source line. Once a site, as metadata, costs no space. */
static void put_source(struct chrome *chrome, uint32_t id)
{
	const struct site *site = catalog_site(chrome->catalog, id);
	if (!site->file || !is_new(chrome, &chrome->sites_seen, id))
		return;
	open_event(chrome, 'M');
	open_metadata(chrome->json, "lever_source");
	put_string(chrome, "zone", site->name);
	put_place(chrome, site);
	close_metadata(chrome->json);
}

static void open_timed(struct chrome *chrome, char phase, const struct event *event)
{
	const struct site *site = catalog_site(chrome->catalog, event->site);
	open_event(chrome, phase);
	json_put_microseconds(chrome->json, "ts", event->time - chrome->before.origin);
	put_string(chrome, "name", site->name);
	if (site->category || chrome->async)
		put_string(chrome, "cat", site->category);
	if (chrome->async)
		json_put_int(chrome->json, "id",
			     (int64_t)(chrome->before.tracks + chrome->track) + 1);
}

static void put_args(struct chrome *chrome, const struct event *event)
{
	if (!event->args)
		return;
	struct str args = str_from(event->args);
	const struct site *site = catalog_site(chrome->catalog, event->site);
	if (!event->args_copied || !site->file) {
		json_put_raw(chrome->json, "args", args);
		return;
	}
	// An agent's zones have one name on many lines, which put_source() cannot tell apart.
	json_open(chrome->json, "args", '{');
	put_place(chrome, site);
	struct str members = { args.data + 1, args.size - 2 };
	if (members.size)
		json_put_raw(chrome->json, NULL, members);
	json_close(chrome->json, '}');
}

static void put_flow(struct chrome *chrome, const struct event *event)
{
	open_event(chrome, event->kind == EVENT_FLOW_OUT ? 's' : 'f');
	json_put_microseconds(chrome->json, "ts", event->time - chrome->before.origin);
	json_put_raw(chrome->json, "name", STR("\"flow\""));
	json_put_raw(chrome->json, "cat", STR("\"flow\""));
	uint64_t flow = chrome->before.flows + event->flow;
	chrome->after->flows = GREATER(chrome->after->flows, flow);
	json_put_int(chrome->json, "id", (int64_t)flow);
	if (event->kind == EVENT_FLOW_IN)
		json_put_raw(chrome->json, "bp", STR("\"e\""));
}

static void put_event(struct chrome *chrome, const struct event *event)
{
	struct json_writer *json = chrome->json;

	switch (event->kind) {
	case EVENT_BEGIN:
		put_source(chrome, event->site);
		open_timed(chrome,
			   (char)(chrome->async	    ? 'b' :
				  event->unfinished ? 'B' :
						      'X'),
			   event);
		if (!chrome->async && !event->unfinished)
			json_put_microseconds(chrome->json, "dur", event->end - event->time);
		put_args(chrome, event);
		break;
	case EVENT_END:
		if (!chrome->async && !event->unfinished)
			return;
		// Left open, an unfinished zone would swallow whatever the thread did next.
		open_timed(chrome, chrome->async ? 'e' : 'E', event);
		if (event->unfinished)
			json_put_raw(json, "args", STR("{\"unfinished\":true}"));
		break;
	case EVENT_MARK:
		open_timed(chrome, chrome->async ? 'n' : 'i', event);
		if (!chrome->async)
			json_put_raw(json, "s", STR("\"t\""));
		put_args(chrome, event);
		break;
	case EVENT_COUNTER:
		if (!__builtin_isfinite(event->value)) {
			chrome->losses->count[LOSS_NOT_FINITE]++;
			return;
		}
		open_timed(chrome, 'C', event);
		json_open(json, "args", '{');
		json_put_real(json, "value", event->value);
		json_close(json, '}');
		break;
	default:
		put_flow(chrome, event);
		break;
	}
	json_close(json, '}');
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct chrome *chrome = CONTAINER_OF(sink, struct chrome, sink);
	if (track != chrome->track)
		begin_track(chrome, track);
	for (size_t i = 0; i < count; i++)
		put_event(chrome, &events[i]);
	sink->stop = chrome->json->out->error || chrome->exhausted;
}

void lvr_chrome_begin(struct json_writer *json)
{
	json_open(json, NULL, '{');
	json_put_str(json, "displayTimeUnit", STR("ns"));
	json_open(json, "traceEvents", '[');
	open_line(json, 'M');
	open_metadata(json, "lever_export");
	json_put_int(json, "version", 1);
	close_metadata(json);
}

int lvr_chrome_add(struct json_writer *json, const struct catalog *catalog, struct source *source,
		   struct losses *losses, struct chrome_part *part)
{
	struct chrome chrome = {
		.sink.take = take,
		.json = json,
		.catalog = catalog,
		.losses = losses,
		.before = *part,
		.after = part,
		.track = UINT32_MAX,
	};
	int error = lvr_lookahead_replay(source, &chrome.sink, losses);
	lvr_buffer_deinit(&chrome.processes_seen);
	lvr_buffer_deinit(&chrome.sites_seen);
	return chrome.exhausted ? ENOMEM : error;
}

int lvr_chrome_write(struct json_writer *json, const struct catalog *catalog, struct source *source,
		     struct losses *losses)
{
	lvr_chrome_begin(json);
	return lvr_chrome_add(json, catalog, source, losses,
			      &(struct chrome_part){ .origin = source->start });
}

bool lvr_chrome_recognize(struct str head)
{
	size_t at = head_starts_with(head, STR("\xef\xbb\xbf")) ? 3 : 0;
	while (at < head.size && (unsigned char)head.data[at] <= ' ')
		at++;
	return at < head.size &&
	       ((head.data[at] == '{' && head_has(head, STR("\"traceEvents\""))) ||
		(head.data[at] == '[' && head_has(head, STR("\"ph\"")) &&
		 head_has(head, STR("\"pid\""))));
}

void lvr_chrome_add_warning(struct json_writer *json, struct str text)
{
	open_line(json, 'M');
	open_metadata(json, "lever_warning");
	json_put_str(json, "text", text);
	close_metadata(json);
}

void lvr_chrome_finish(struct json_writer *json)
{
	out_char(json->out, '\n');
	json_close(json, ']');
	json_close(json, '}');
	out_char(json->out, '\n');
}
