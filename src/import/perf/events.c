#include "import/perf/events.h"

#include "util/number.h"
#include "util/units.h"

#define MODIFIERS "ukhpPGHSDIWebR" // See perf-list(1).
#define EVENTS_NAMED_MAX 3

enum likeness { UNLIKE_CPU_TIME, LIKE_CPU_TIME, IS_CPU_TIME };

uint32_t sampled_events_find(struct sampled_events *events, struct str name)
{
	// A processor with two kinds of core has each event twice.
	if (head_starts_with(name, STR("cpu_core/")) || head_starts_with(name, STR("cpu_atom/")))
		name = (struct str){ name.data + strlen("cpu_core/"),
				     name.size - strlen("cpu_core/") };
	uint32_t number = intern_number(&events->names, name);
	if (number == events->events.count)
		VECTOR_PUSH(&events->events, (struct sampled_event){ .lacks_periods = false });
	return number;
}

void sampled_events_add(struct sampled_events *events, uint32_t event, struct weighed_sample sample)
{
	VECTOR_PUSH(&events->events.items[event].samples, sample);
	events->store->held_bytes += sizeof(sample) + sizeof(struct activity);
}

uint32_t sampled_thread(struct store *store, int64_t pid, int64_t tid, uint32_t comm)
{
	uint32_t id = store_thread(store, pid, tid);
	struct track *track = catalog_track(&store->catalog, id);
	struct process *process = catalog_process(&store->catalog, track->process);
	track->name = comm ? comm : track->name;
	process->name = pid == tid || !process->name ? track->name : process->name;
	return id;
}

/** "cycles" for "cycles:u", "cycles/period=9/" and "cpu/cycles/P". */
static struct str bare_name(struct str name)
{
	if (head_starts_with(name, STR("cpu/")))
		name = (struct str){ name.data + strlen("cpu/"), name.size - strlen("cpu/") };
	name.size = strcspn(name.data, "/");
	const char *colon = memrchr(name.data, ':', name.size);
	if (colon && colon + 1 + strspn(colon + 1, MODIFIERS) == name.data + name.size)
		name.size = (size_t)(colon - name.data);
	return name;
}

static enum likeness likeness_of(const struct sampled_events *events, uint32_t event)
{
	struct str name = bare_name(intern_get(&events->names, event));
	if (str_equal(name, STR("cpu-clock")) || str_equal(name, STR("task-clock")))
		return IS_CPU_TIME;
	return str_ends_with(name, STR("cycles")) ? LIKE_CPU_TIME : UNLIKE_CPU_TIME;
}

static void keep_event(struct sampled_events *events, uint32_t number)
{
	const struct sampled_event *event = &events->events.items[number];
	struct str name = bare_name(intern_get(&events->names, number));
	if (event->lacks_periods)
		name = STR(WEIGHT_SAMPLES);
	else if (likeness_of(events, number) == IS_CPU_TIME)
		name = STR("");
	else if (!name.size)
		name = STR("events");
	samples_weigh_by(events->store, name, WEIGHT_COUNT);
	events->store->activity.source.facts.lacks |= event->lacks_times ? LACKS_TIMES : 0;
	for (size_t i = 0; i < event->samples.count; i++) {
		struct weighed_sample sample = event->samples.items[i];
		sample.weight = event->lacks_periods ? 1 : sample.weight;
		samples_add(events->store, sample);
	}
}

void sampled_events_finish(struct sampled_events *events)
{
	uint32_t chosen = UINT32_MAX, others = 0;
	for (uint32_t i = 0; i < events->events.count; i++) {
		if (events->events.items[i].samples.count &&
		    (chosen == UINT32_MAX || likeness_of(events, i) > likeness_of(events, chosen)))
			chosen = i;
	}
	if (chosen != UINT32_MAX)
		keep_event(events, chosen);
	else
		samples_weigh_by(events->store, STR(""), WEIGHT_COUNT);

	AUTO_FREE char *names = NULL;
	for (uint32_t i = 0; i < events->events.count; i++) {
		if (i != chosen && events->events.items[i].samples.count &&
		    others++ < EVENTS_NAMED_MAX)
			format_append(&names, "%s%s", names ? ", " : "",
				      intern_get(&events->names, i).data);
		free(events->events.items[i].samples.items);
	}
	if (others)
		strings_add(
			&events->store->warnings,
			"shows the event %s, and leaves out %s%s; 'perf script --per-event-dump' writes a file for each",
			intern_get(&events->names, chosen).data, names,
			others > EVENTS_NAMED_MAX ? ", ..." : "");
	lvr_intern_deinit(&events->names);
	free(events->events.items);
}
