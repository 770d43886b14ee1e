/*
 * A thread's track is that thread's. Any other with a name is a lane of its process. One without,
 * or under a thread, is an async operation.
 */
#include "import/perfetto/state.h"

#include "trace/activity/fields.h"
#include "util/renumber.h"

#define ANCESTORS_MAX 64
#define FIRST_LANE_TID (1 << 29) // Above any real tid.

struct described_track *tracks_find(struct perfetto *reader, uint64_t uuid)
{
	uint32_t known = reader->tracks.count;
	struct described_track *track = MAP_ADD(&reader->tracks, struct described_track, uuid);
	must(track);
	reader->store->held_bytes += (reader->tracks.count - known) * sizeof(*track);
	return track;
}

static void name_process(struct store *store, int64_t pid, struct str name)
{
	uint32_t process = store_process(store, pid, false), string = store_string(store, name);
	if (string)
		catalog_process(&store->catalog, process)->name = string;
}

static void name_thread(struct perfetto *reader, int64_t pid, int64_t tid, struct str name)
{
	uint32_t track = store_thread(reader->store, pid, tid),
		 string = store_string(reader->store, name);
	if (string)
		catalog_track(&reader->store->catalog, track)->name = string;
	renumber(&reader->pids, (uint64_t)tid, (uint32_t)pid);
}

void tracks_take_process(struct perfetto *reader, const Pf__Process *process)
{
	struct store *store = reader->store;
	name_process(store, process->pid,
		     str_of_bytes(!process->has_name && process->n_command ? process->command[0] :
									     process->name));
	uint32_t number = store_process(store, process->pid, false);
	if (process->n_labels)
		catalog_process(&store->catalog, number)->session =
			store_string(store, str_of_bytes(process->labels[0]));
}

void tracks_take_thread(struct perfetto *reader, const Pf__Thread *thread)
{
	name_thread(reader, thread->pid, thread->tid, str_of_bytes(thread->name));
}

void tracks_take_tree(struct perfetto *reader, const Pf__ProcessTree *tree)
{
	for (size_t i = 0; i < tree->n_processes; i++) {
		const Pf__ProcessTree__Process *process = tree->processes[i];
		name_process(reader->store, process->pid,
			     process->n_command ? str_of_bytes(process->command[0]) : STR(""));
	}
	for (size_t i = 0; i < tree->n_threads; i++)
		name_thread(reader, tree->threads[i]->pid, tree->threads[i]->tid,
			    str_of_bytes(tree->threads[i]->name));
}

void tracks_take_descriptor(struct perfetto *reader, const Pf__TrackDescriptor *descriptor)
{
	struct described_track *track = tracks_find(reader, descriptor->uuid);
	uint32_t name = store_string(
		reader->store, str_of_bytes(descriptor->has_name	? descriptor->name :
					    descriptor->has_static_name ? descriptor->static_name :
									  descriptor->atrace_name));
	track->name = name ? name : track->name;
	track->parent = descriptor->parent;
	track->kind = str_equal(str_of_bytes(descriptor->description), STR(DRAWING_CATEGORY)) ?
			      TRACK_DRAWN :
			      TRACK_OTHER;
	if (descriptor->thread) {
		track->kind = TRACK_THREAD;
		track->pid = descriptor->thread->pid;
		track->tid = descriptor->thread->tid;
		tracks_take_thread(reader, descriptor->thread);
	} else if (descriptor->process) {
		track->kind = TRACK_PROCESS;
		track->pid = track->tid = descriptor->process->pid;
		tracks_take_process(reader, descriptor->process);
	} else if (descriptor->counter) {
		track->kind = TRACK_COUNTER;
		track->is_incremental = descriptor->counter->is_incremental;
		track->is_builtin = descriptor->counter->builtin;
		track->multiplier = descriptor->counter->multiplier ?
					    (double)descriptor->counter->multiplier :
					    1;
	}
}

/** The thread or process that it is, or is under; or NULL. */
static const struct described_track *owner_of(const struct perfetto *reader,
					      const struct described_track *track)
{
	for (int depth = 0; track && depth < ANCESTORS_MAX; depth++) {
		if (track->kind == TRACK_THREAD || track->kind == TRACK_PROCESS)
			return track;
		track = track->parent ?
				MAP_FIND(&reader->tracks, struct described_track, track->parent) :
				NULL;
	}
	return NULL;
}

uint32_t tracks_place(struct perfetto *reader, struct described_track *track)
{
	// lever has a counter's values on some thread of its process.
	const struct described_track *owner = owner_of(reader, track);
	if (!track->own && (track->kind == TRACK_THREAD || track->kind == TRACK_COUNTER))
		return store_thread(reader->store, owner ? owner->pid : 0, owner ? owner->tid : 0);
	if (!track->own)
		track->own = 1 + store_add_unkeyed_track(
					 reader->store,
					 (struct track){ .process = store_process(
								 reader->store,
								 owner ? owner->pid : 0, false) });
	return track->own - 1;
}

void tracks_finish(struct perfetto *reader)
{
	struct store *store = reader->store;
	for (uint32_t i = 0; i < reader->tracks.count; i++) {
		const struct described_track *track =
			&MAP_ROWS(&reader->tracks, struct described_track)[i];
		if (!track->own)
			continue;
		const struct described_track *owner = owner_of(reader, track);
		struct track placed = { .process =
						store_process(store, owner ? owner->pid : 0, false),
					.tid = owner ? owner->tid : 0,
					.name = track->name };
		if (track->kind == TRACK_THREAD)
			placed = *catalog_track(&store->catalog,
						store_thread(store, track->pid, track->tid));
		else if (track->name && !(owner && owner->kind == TRACK_THREAD))
			placed = (struct track){ .process = placed.process,
						 .tid = FIRST_LANE_TID + (int64_t)i,
						 .name = track->name,
						 .lane = true };
		else
			placed.async = true;
		*catalog_track(&store->catalog, track->own - 1) = placed;
	}
}
