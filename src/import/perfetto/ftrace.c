#include "import/perfetto/ftrace.h"

#include "util/nomalloc/sort.h"
#include "util/number.h"
#include "util/renumber.h"

#define IN_INTERRUPT 0x18 // Among an event's flags: a hard one, or a soft one.

static void add(struct perfetto *reader, struct kernel_event event, uint64_t timestamp)
{
	if (!clocks_convert(reader, &(struct sequence){ .id = 0 }, CLOCK_BOOT, timestamp,
			    &event.time)) {
		reader->unplaced++;
		return;
	}
	VECTOR_PUSH(&reader->ftrace->events, event);
	reader->ftrace->has_switches |= event.kind == KERNEL_SWITCH;
	reader->store->held_bytes += sizeof(event) + sizeof(struct activity);
}

static void name(struct perfetto *reader, int32_t tid, ProtobufCBinaryData text)
{
	if (text.len)
		renumber(&reader->ftrace->names, (uint32_t)tid,
			 store_string(reader->store, str_of_bytes(text)));
}

static void take_event(struct perfetto *reader, const Pf__FtraceEvent *given, uint32_t cpu,
		       uint64_t shift)
{
	const Pf__FtraceEvent__Switch *turn = given->sched_switch;
	const Pf__FtraceEvent__Wake *wake = given->sched_waking ? given->sched_waking :
					    given->sched_wakeup ? given->sched_wakeup :
								  given->sched_wakeup_new;
	struct kernel_event event = { .cpu = cpu, .tid = given->tid };
	if (turn) {
		event = (struct kernel_event){ 0,
					       KERNEL_SWITCH,
					       cpu,
					       (uint32_t)turn->previous_tid,
					       (uint32_t)turn->next_tid,
					       (uint32_t)turn->previous_state };
		name(reader, turn->previous_tid, turn->previous_name);
		name(reader, turn->next_tid, turn->next_name);
	} else if (wake) {
		// An interrupt runs on the time of a thread that has nothing to do with it.
		event = (struct kernel_event){ 0,
					       KERNEL_WAKE,
					       cpu,
					       given->flags & IN_INTERRUPT ? 0 : given->tid,
					       (uint32_t)wake->tid,
					       0 };
		name(reader, wake->tid, wake->name);
	} else if (given->print) {
		event.kind = KERNEL_PRINT;
		event.other = store_string(reader->store, str_of_bytes(given->print->text));
	} else {
		reader->store->losses.count[LOSS_UNSUPPORTED]++;
		return;
	}
	add(reader, event, given->timestamp + shift);
}

static void take_compact(struct perfetto *reader, const Pf__FtraceBundle__Compact *compact,
			 uint32_t cpu, uint64_t shift)
{
	uint64_t time = shift;
	for (size_t i = 0; i < LESSER(compact->n_switch_times,
				      LESSER(compact->n_switch_tids, compact->n_switch_states));
	     i++) {
		add(reader,
		    (struct kernel_event){ 0, KERNEL_SWITCH, cpu, TID_ON_CORE,
					   (uint32_t)compact->switch_tids[i],
					   (uint32_t)compact->switch_states[i] },
		    time += compact->switch_times[i]);
		if (i < compact->n_switch_names && compact->switch_names[i] < compact->n_names)
			name(reader, compact->switch_tids[i],
			     compact->names[compact->switch_names[i]]);
	}
	time = shift;
	for (size_t i = 0; i < LESSER(compact->n_wake_times, compact->n_wake_tids); i++) {
		bool in_interrupt =
			i < compact->n_wake_flags && compact->wake_flags[i] & IN_INTERRUPT;
		add(reader,
		    (struct kernel_event){ 0, KERNEL_WAKE, cpu, in_interrupt ? 0 : TID_ON_CORE,
					   (uint32_t)compact->wake_tids[i], 0 },
		    time += compact->wake_times[i]);
		if (i < compact->n_wake_names && compact->wake_names[i] < compact->n_names)
			name(reader, compact->wake_tids[i], compact->names[compact->wake_names[i]]);
	}
}

void ftrace_take(struct perfetto *reader, const Pf__FtraceBundle *bundle)
{
	if (!reader->ftrace)
		reader->ftrace = allocate(1, sizeof(*reader->ftrace));
	reader->ftrace->has_losses |= bundle->lost_events;
	// On another clock than the usual one, it says how the two stood.
	uint64_t shift = bundle->clock ? (uint64_t)bundle->boot_timestamp -
						 (uint64_t)bundle->ftrace_timestamp :
					 0;
	for (size_t i = 0; i < bundle->n_events; i++)
		take_event(reader, bundle->events[i], bundle->cpu, shift);
	if (bundle->compact)
		take_compact(reader, bundle->compact, bundle->cpu, shift);
}

uint32_t ftrace_thread(struct perfetto *reader, uint32_t tid)
{
	uint32_t pid = renumbered(&reader->pids, tid),
		 id = store_thread(reader->store, pid ? pid : tid, tid);
	struct track *track = catalog_track(&reader->store->catalog, id);
	track->name = track->name ? track->name : renumbered(&reader->ftrace->names, tid);
	return id;
}

/** What Android's atrace prints: "B|pid|name", "E", "I|pid|name", and "C", "S" or
 * "F|pid|name|number". */
struct atrace {
	char phase;
	uint32_t pid;
	struct str name;
	double number;
};

/** Its name points into `text`. */
static struct atrace parse_atrace(char *text)
{
	struct atrace print = { .name = STR("") };
	text[strcspn(text, "\n")] = '\0';
	if (!*text || (text[1] && text[1] != '|'))
		return print;
	print.phase = *text;
	print.pid = text[1] ? (uint32_t)strtoul(text + 2, &text, 10) : 0;
	if (*text != '|')
		return print;
	char *last = strchr("CSF", print.phase) ? strchr(text + 1, '|') : NULL;
	print.name = (struct str){ text + 1, last ? (size_t)(last - text - 1) : strlen(text + 1) };
	print.number = last ? strtod(last + 1, NULL) : 0;
	return print;
}

static uint32_t async_track(struct store *store, const struct atrace *print, uint32_t name,
			    uint32_t tid)
{
	double key[] = { print->pid, name, print->number };
	uint32_t id = intern_number(&store->track_keys, STR_OF(key));
	if (id == store->tracks.count)
		store_add_track(store,
				(struct track){ .tid = tid,
						.process = store_process(store, print->pid, false),
						.name = name,
						.async = true });
	return id;
}

static void add_print(struct perfetto *reader, const struct kernel_event *event)
{
	struct store *store = reader->store;
	AUTO_FREE char *text = format("%s", catalog_string(&store->catalog, event->other).data);
	struct atrace print = parse_atrace(text);
	if (!print.phase || !strchr("BEICSF", print.phase)) {
		store->losses.count[LOSS_UNSUPPORTED]++;
		return;
	}
	if (print.phase == 'B' && !renumbered(&reader->pids, event->tid))
		renumber(&reader->pids, event->tid, print.pid);
	uint32_t name = print.phase == 'E' ? 0 : store_string(store, print.name);
	uint32_t site = lvr_catalog_add_site(&store->catalog, (struct site){ .name = name });
	uint32_t track = strchr("SF", print.phase) ? async_track(store, &print, name, event->tid) :
						     ftrace_thread(reader, event->tid);
	if (print.phase == 'C')
		store_add_entry(store, track, ENTRY_COUNTER, event->time, 0, site, 0)->value =
			print.number;
	else if (print.phase == 'I')
		store_add_entry(store, track, ENTRY_MARK, event->time, SPAN_POINT, site, 0);
	else
		store_add_entry(store, track, strchr("BS", print.phase) ? ENTRY_BEGIN : ENTRY_END,
				event->time, 0, site, 0);
}

static int by_time(const void *left, const void *right)
{
	return COMPARE(((const struct kernel_event *)left)->time,
		       ((const struct kernel_event *)right)->time);
}

void ftrace_finish(struct perfetto *reader)
{
	struct ftrace *ftrace = reader->ftrace;
	if (!ftrace)
		return;
	AUTO_FREE struct kernel_event *spare = allocate(ftrace->events.count / 2, sizeof(*spare));
	sort_items(ftrace->events.items, ftrace->events.count, sizeof(*spare), by_time, spare);
	for (size_t i = 0; i < ftrace->events.count; i++) {
		if (ftrace->events.items[i].kind == KERNEL_PRINT)
			add_print(reader, &ftrace->events.items[i]);
	}
	if (ftrace->has_switches)
		sched_add_states(reader);
	if (ftrace->has_losses)
		strings_add(
			&reader->store->warnings,
			"the kernel lost some of its events, so threads' states may be wrong; record with larger buffers");
	reader->store->incomplete |= ftrace->has_losses;
	lvr_map_deinit(&ftrace->names);
	free(ftrace->events.items);
	free(ftrace);
}
