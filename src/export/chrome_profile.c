#include "export/chrome_profile.h"

#include "export/drawing.h"
#include "export/nomalloc/chrome.h"
#include "trace/activity/fields.h"
#include "trace/trace.h"

#define FIRST_LANE_TID (1 << 30) // Above any real tid, and any that a merge gives.

struct writer {
	struct canvas canvas;
	struct json_writer *json;
	const struct catalog *catalog;
	int64_t origin;
	bool *tracks_named, (*lanes_named)[DRAWN_LANES];
};

static void open_event(struct writer *writer, const char *phase, struct str name)
{
	json_break(writer->json, "\n");
	json_open(writer->json, NULL, '{');
	json_put_str(writer->json, "ph", str_from(phase));
	json_put_str(writer->json, "name", name);
}

static void put_ids(struct writer *writer, uint32_t track, int64_t tid)
{
	json_put_int(
		writer->json, "pid",
		catalog_process(writer->catalog, catalog_track(writer->catalog, track)->process)
			->pid);
	json_put_int(writer->json, "tid", tid);
}

static void put_string(struct writer *writer, const char *key, uint32_t string)
{
	if (string)
		json_put_str(writer->json, key, catalog_string(writer->catalog, string));
}

static void put_number(struct writer *writer, const char *key, int64_t number)
{
	if (number)
		json_put_int(writer->json, key, number);
}

static void close_with_args(struct writer *writer)
{
	json_close(writer->json, '}');
	json_close(writer->json, '}');
}

static void put_run(struct writer *writer, const struct run_facts *facts)
{
	open_event(writer, "M", STR("lever_run"));
	json_open(writer->json, "args", '{');
	put_number(writer, "recorded", facts->recorded);
	put_number(writer, "start_ns", facts->start - writer->origin);
	put_number(writer, "wall_ns", facts->end - facts->start);
	put_number(writer, "cpu_ns", facts->cpu_ns);
	put_number(writer, "cores", facts->cores);
	put_number(writer, "lacks", facts->lacks);
	put_number(writer, "tool_ns", facts->tool_ns);
	put_number(writer, "unevenness", facts->unevenness);
	put_string(writer, "weight", writer->catalog->weight.name);
	put_number(writer, "weight_unit", writer->catalog->weight.unit);
	close_with_args(writer);
}

static void put_stack(struct writer *writer, uint32_t stack)
{
	const struct stack_frame *frame = catalog_frame(writer->catalog, stack);
	const struct site *function = catalog_site(writer->catalog, frame->function);
	open_event(writer, "M", STR("lever_stack"));
	json_open(writer->json, "args", '{');
	put_number(writer, "id", stack);
	put_number(writer, "caller", frame->caller);
	put_string(writer, "function", function->name);
	put_string(writer, "module", function->category);
	put_string(writer, "function_file", function->file);
	put_number(writer, "function_line", function->line);
	put_string(writer, "file", frame->file);
	put_number(writer, "line", frame->line);
	put_number(writer, "flags", frame->flags);
	close_with_args(writer);
}

static void name_track(struct writer *writer, uint32_t id)
{
	const struct track *track = catalog_track(writer->catalog, id);
	if (writer->tracks_named[id])
		return;
	writer->tracks_named[id] = true;
	open_event(writer, "M", STR("lever_track"));
	put_ids(writer, id, track->tid);
	json_open(writer->json, "args", '{');
	put_number(writer, "id", (int64_t)id + 1);
	put_string(writer, "name", track->name);
	close_with_args(writer);

	open_event(writer, "M", STR("process_name"));
	put_ids(writer, id, track->tid);
	json_open(writer->json, "args", '{');
	put_string(writer, "name", catalog_process(writer->catalog, track->process)->name);
	close_with_args(writer);
}

static void put_activity(struct writer *writer, const struct activity *event)
{
	const struct activity_layout *layout = &activity_layouts[event->kind];
	for (const struct activity_field *field = layout->fields;
	     field < layout->fields + layout->count; field++) {
		if (field->type == TYPE_TRACK && activity_get(event, field))
			name_track(writer, (uint32_t)activity_get(event, field) - 1);
	}
	open_event(writer, "P", str_from(layout->name));
	put_ids(writer, event->track, catalog_track(writer->catalog, event->track)->tid);
	json_put_microseconds(writer->json, "ts", event->time - writer->origin);
	json_open(writer->json, "args", '{');
	for (const struct activity_field *field = layout->fields;
	     field < layout->fields + layout->count; field++) {
		uint64_t value = activity_get(event, field);
		if (field->type == TYPE_STRING)
			put_string(writer, field->name, (uint32_t)value);
		else if (field->type == TYPE_CHOICE)
			json_put_str(writer->json, field->name, str_from(field->choices[value]));
		else if (value)
			json_put_int(writer->json, field->name,
				     (int64_t)value - (field->type == TYPE_CPU));
	}
	close_with_args(writer);
}

static void open_drawn(struct writer *writer, const char *phase, struct str name, uint32_t track,
		       enum drawn_lane lane)
{
	open_event(writer, phase, name);
	json_put_str(writer->json, "cat", STR(DRAWING_CATEGORY));
	put_ids(writer, track, FIRST_LANE_TID + (int64_t)track * DRAWN_LANES + lane);
}

static void draw(struct canvas *canvas, uint32_t track, enum drawn_lane lane,
		 const struct event *event)
{
	static const char *const phases[] = { [EVENT_BEGIN] = "B",
					      [EVENT_END] = "E",
					      [EVENT_FLOW_OUT] = "s",
					      [EVENT_FLOW_IN] = "f" };
	struct writer *writer = CONTAINER_OF(canvas, struct writer, canvas);
	if (!writer->lanes_named[track][lane]) {
		writer->lanes_named[track][lane] = true;
		AUTO_FREE char *name = track_label(writer->catalog, track);
		format_append(&name, ": %s", drawn_lane_names[lane]);
		open_drawn(writer, "M", STR("thread_name"), track, lane);
		json_open(writer->json, "args", '{');
		json_put_str(writer->json, "name", str_from(name));
		close_with_args(writer);
	}
	bool is_flow = event->kind > EVENT_END;
	open_drawn(writer, phases[event->kind],
		   is_flow ? STR("wake") : catalog_site_name(writer->catalog, event->site), track,
		   lane);
	json_put_microseconds(writer->json, "ts", GREATER(event->time - writer->origin, 0));
	if (is_flow)
		json_put_int(writer->json, "id", (int64_t)event->flow);
	if (event->kind == EVENT_FLOW_IN)
		json_put_str(writer->json, "bp", STR("e"));
	if (event->args)
		json_put_raw(writer->json, "args", str_from(event->args));
	json_close(writer->json, '}');
}

void chrome_write_profile(struct json_writer *json, struct catalog *catalog,
			  struct activity_source *activity, int64_t origin)
{
	if (!activity)
		return;
	struct writer writer = { .canvas.draw = draw,
				 .json = json,
				 .catalog = catalog,
				 .origin = origin,
				 .tracks_named = allocate(catalog_track_count(catalog),
							  sizeof(*writer.tracks_named)),
				 .lanes_named = allocate(catalog_track_count(catalog),
							 sizeof(*writer.lanes_named)) };
	put_run(&writer, &activity->facts);
	for (uint32_t stack = 1; stack < catalog_stack_count(catalog); stack++)
		put_stack(&writer, stack);
	FOR_EACH_ACTIVITY(event, activity, ACTIVITY_ALL)
	put_activity(&writer, event);
	draw_activity(&writer.canvas, catalog, activity);
	free(writer.tracks_named);
	free(writer.lanes_named);
}
