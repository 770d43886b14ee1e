#include "export/drawing.h"

#include "trace/activity/stack.h"
#include "util/memory.h"
#include "util/memory_out.h"
#include "util/nomalloc/json_writer.h"

const char *const drawn_lane_names[DRAWN_LANES] = { "state", "samples" };

struct drawn_thread {
	bool seen, running, ended;
	int64_t end; // Once it has ended. Its last samples and waits may come after that is known.
	int64_t state_time, stack_time; // How far each lane has been drawn.
	int64_t resumed_at; // When its last wait ended.
	int64_t last_gap; // Between its last two samples.
	VECTOR(uint32_t) functions; // That are open, outermost first.
};

struct drawing {
	struct canvas *canvas;
	struct catalog *catalog;
	struct drawn_thread *threads; // By track.
	bool has_states;
	uint32_t running, states[WAIT_KINDS]; // Sites.
	uint64_t flows;
	VECTOR(uint32_t) functions; // Of the sample in hand, innermost first.
	struct memory_out args;
};

static void put(struct drawing *drawing, uint32_t track, enum drawn_lane lane, struct event event)
{
	struct drawn_thread *thread = &drawing->threads[track];
	int64_t *reached = lane == LANE_STATES ? &thread->state_time : &thread->stack_time;
	event.time = *reached = GREATER(*reached, event.time);
	drawing->canvas->draw(drawing->canvas, track, lane, &event);
}

static void close_functions(struct drawing *drawing, uint32_t track, size_t kept)
{
	struct drawn_thread *thread = &drawing->threads[track];
	while (thread->functions.count > kept)
		put(drawing, track, LANE_STACKS,
		    (struct event){ .kind = EVENT_END,
				    .time = thread->resumed_at,
				    .site = thread->functions.items[--thread->functions.count] });
}

/** A sample is drawn over the time before it, as far back as the last sample or wait. */
static void draw_sample(struct drawing *drawing, const struct activity *event)
{
	struct drawn_thread *thread = &drawing->threads[event->track];
	drawing->functions.count = 0;
	FOR_EACH_FRAME(frame, drawing->catalog, event->stack)
	VECTOR_PUSH(&drawing->functions, frame->function);

	// One that stands for no time is drawn as long as the gaps around it suggest.
	int64_t gap = GREATER(event->time - thread->resumed_at, 0);
	int64_t ns = drawing->catalog->weight.name ? LESSER(gap, thread->last_gap) : event->ns;
	thread->last_gap = gap;
	size_t depth = drawing->functions.count, same = 0;
	bool joins = gap - ns <= ns && thread->functions.count;
	while (joins && same < LESSER(depth, thread->functions.count) &&
	       thread->functions.items[same] == drawing->functions.items[depth - 1 - same])
		same++;
	close_functions(drawing, event->track, same);
	int64_t start = joins ? thread->resumed_at : GREATER(event->time - ns, thread->resumed_at);
	for (; same < depth; same++) {
		VECTOR_PUSH(&thread->functions, drawing->functions.items[depth - 1 - same]);
		put(drawing, event->track, LANE_STACKS,
		    (struct event){ .kind = EVENT_BEGIN,
				    .time = start,
				    .site = VECTOR_LAST(&thread->functions) });
	}
	thread->resumed_at = event->time;
}

static void set_running(struct drawing *drawing, uint32_t track, bool running, int64_t time)
{
	struct drawn_thread *thread = &drawing->threads[track];
	if (drawing->has_states && thread->running != running)
		put(drawing, track, LANE_STATES,
		    (struct event){ .kind = running ? EVENT_BEGIN : EVENT_END,
				    .time = time,
				    .site = drawing->running });
	thread->running = running;
}

static void put_arg(struct json_writer *json, const char *key, struct str text)
{
	if (text.size)
		json_put_str(json, key, text);
}

/** It lasts until the next call. */
static const char *describe(struct drawing *drawing, const struct activity *event)
{
	const struct catalog *catalog = drawing->catalog;
	struct json_writer json = { .out = &drawing->args.out };
	drawing->args.bytes.size = 0;
	json_open(&json, NULL, '{');
	put_arg(&json, "in", stack_function_name(catalog, stack_own_part(catalog, event->stack)));
	put_arg(&json, "for", catalog_string(catalog, event->wait.name));
	put_arg(&json, "ended by",
		stack_function_name(catalog, stack_own_part(catalog, event->wait.waker_stack)));
	put_arg(&json, "holding", catalog_string(catalog, event->wait.held_name));
	json_close(&json, '}');
	out_char(json.out, '\0');
	const char *args = memory_out_get(&drawing->args).data;
	return strcmp(args, "{}") == 0 ? NULL : args;
}

static void draw_state(struct drawing *drawing, uint32_t track, enum wait_kind kind, int64_t start,
		       int64_t end, const char *args)
{
	put(drawing, track, LANE_STATES,
	    (struct event){ .kind = EVENT_BEGIN,
			    .time = start,
			    .site = drawing->states[kind],
			    .args = args });
	put(drawing, track, LANE_STATES,
	    (struct event){ .kind = EVENT_END, .time = end, .site = drawing->states[kind] });
}

static void draw_wake(struct drawing *drawing, const struct activity *event, int64_t time)
{
	const struct drawn_thread *waker = &drawing->threads[event->wait.waker];
	if (!waker->seen || event->wait.waker == event->track)
		return;
	// The arrow has to leave from a slice, and a thread that is joined has ended by then.
	struct event flow = { .kind = EVENT_FLOW_OUT,
			      .flow = ++drawing->flows,
			      .time = waker->ended ? LESSER(time, waker->end - 1) : time };
	drawing->canvas->draw(drawing->canvas, event->wait.waker, LANE_STATES, &flow);
	flow.kind = EVENT_FLOW_IN;
	flow.time = event->time;
	put(drawing, event->track, LANE_STATES, flow);
}

static void draw_wait(struct drawing *drawing, const struct activity *event)
{
	int64_t start = activity_start(event);
	int64_t woken =
		event->wait.kind == WAIT_CORE ? start : event->time - event->wait.in_line_ns;
	close_functions(drawing, event->track, 0);
	drawing->threads[event->track].resumed_at = event->time;
	set_running(drawing, event->track, false, start);
	if (woken > start)
		draw_state(drawing, event->track, event->wait.kind, start, woken,
			   describe(drawing, event));
	if (event->time > woken)
		draw_state(drawing, event->track, WAIT_CORE, woken, event->time, NULL);
	set_running(drawing, event->track, !event->wait.unfinished, event->time);
	if (event->wait.waker != NO_TRACK && !event->wait.unfinished)
		draw_wake(drawing, event, woken);
}

static void draw_event(struct drawing *drawing, const struct activity *event, int64_t earliest)
{
	struct drawn_thread *thread = &drawing->threads[event->track];
	if (!thread->seen) {
		thread->seen = true;
		thread->state_time = thread->stack_time = thread->resumed_at =
			GREATER(activity_start(event), earliest);
		set_running(drawing, event->track, event->kind != ACTIVITY_WAIT,
			    thread->state_time);
	}
	if (event->kind == ACTIVITY_SAMPLE) {
		draw_sample(drawing, event);
	} else if (event->kind == ACTIVITY_WAIT) {
		draw_wait(drawing, event);
	} else if (event->kind == ACTIVITY_THREAD_END) {
		thread->ended = true;
		thread->end = event->time;
	}
}

static uint32_t add_state(struct catalog *catalog, const char *name)
{
	return lvr_catalog_add_site(
		catalog,
		(struct site){ .name = lvr_catalog_add_string(catalog, str_from(name)),
			       .category = lvr_catalog_add_string(catalog, STR("state")) });
}

void draw_activity(struct canvas *canvas, struct catalog *catalog, struct activity_source *activity)
{
	if (!activity || activity->facts.lacks & LACKS_TIMES)
		return;
	uint32_t tracks = catalog_track_count(catalog);
	struct drawing drawing = { .canvas = canvas,
				   .catalog = catalog,
				   .threads = allocate(tracks, sizeof(*drawing.threads)),
				   .has_states =
					   activity->facts.recorded & ACTIVITY_BIT(ACTIVITY_WAIT) ||
					   activity->counts[ACTIVITY_WAIT],
				   .running = add_state(catalog, "running") };
	for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
		AUTO_FREE char *name = format("blocked: %s", wait_kind_names[kind]);
		drawing.states[kind] =
			add_state(catalog, kind == WAIT_CORE ? "in line for a core" : name);
	}
	must(!catalog->exhausted);
	memory_out_init(&drawing.args);

	unsigned kinds = ACTIVITY_BIT(ACTIVITY_THREAD_START) | ACTIVITY_BIT(ACTIVITY_THREAD_END) |
			 ACTIVITY_BIT(ACTIVITY_SAMPLE) | ACTIVITY_BIT(ACTIVITY_WAIT);
	FOR_EACH_ACTIVITY(event, activity, kinds)
	draw_event(&drawing, event, activity->start);
	for (uint32_t track = 0; track < tracks; track++) {
		struct drawn_thread *thread = &drawing.threads[track];
		close_functions(&drawing, track, 0);
		set_running(&drawing, track, false,
			    thread->ended ? thread->end : thread->resumed_at);
		free(thread->functions.items);
	}
	memory_out_deinit(&drawing.args);
	free(drawing.functions.items);
	free(drawing.threads);
}
