#include "runtime/thread.h"

#include "format/ticks.h"
#include "runtime/guard.h"
#include "runtime/observer.h"
#include "util/nomalloc/out.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

static struct thread blank = { .generation = GENERATION_NONE, .fast_generation = GENERATION_NONE };
__thread struct self lvr_self = { .thread = &blank };

static pthread_key_t exit_key;
static bool has_exit_key;

static void watch_exit(void)
{
	if (LOAD(&has_exit_key))
		pthread_setspecific(exit_key, &lvr_self);
}

bool lvr_thread_adopt(void)
{
	if (lvr_self.thread == &blank) {
		struct thread *thread = lvr_pages(sizeof(*thread));
		if (!thread)
			return false;
		thread->generation = thread->fast_generation = GENERATION_NONE;
		lvr_self.thread = thread;
		// Each thread's tags start somewhere else.
		static uint32_t threads;
		lvr_self.top += FETCH_ADD(&threads, 1) * 0x4f1bbcddull * TAG_STEP;
	}
	watch_exit();
	return true;
}

void lvr_thread_refresh(uint32_t level)
{
	struct thread *thread = lvr_self.thread;
	struct recording *current[WAYS];
	if (thread == &blank || !lvr_process_lock())
		return;
	uint32_t generation = process_generation();
	for (enum way way = 0; way < WAYS && thread->forks != lvr_forks; way++)
		lvr_stream_forget(&thread->streams[way]);
	thread->forks = lvr_forks;
	for (enum way way = 0; way < WAYS; way++) {
		current[way] = lvr_recordings[way];
		if (current[way] && current[way] != thread->streams[way].recording)
			FETCH_ADD(&current[way]->references, 1);
	}
	lvr_process_unlock();

	unsigned count = 0;
	bool counter = false;
	for (enum way way = 0; way < WAYS; way++) {
		struct stream *stream = &thread->streams[way];
		if (stream->recording != current[way]) {
			lvr_stream_close(stream, level);
			stream->recording = current[way];
		}
		if (current[way]) {
			count++;
			counter = current[way]->file.header->clock == CLOCK_KIND_COUNTER;
			thread->fast = &stream->writers[0];
		}
	}
	thread->generation = generation;
	bool is_observed = lvr_observer && !lvr_observer->ignores_zones;
	thread->fast_generation =
		count == 1 && counter && !is_observed ? generation : GENERATION_NONE;
}

static const char *current_name(char storage[16])
{
	if (lvr_self.thread->name[0])
		return lvr_self.thread->name;
	memset(storage, 0, 16);
	prctl(PR_GET_NAME, storage);
	return storage;
}

static void record_in(struct stream *stream, uint32_t level, const struct record *record)
{
	const struct recording *recording = stream->recording;
	if (!recording)
		return;
	uint64_t now = ticks_read(recording->file.header->clock);
	SIGNAL_FENCE();
	if (LIKELY(writer_put(&stream->writers[level % LEVELS], now, record)))
		return;

	struct guard guard;
	char name[16];
	if (now < stream->retry_ticks) {
		stream_count_dropped(recording, record);
	} else if (lvr_guard_enter(&guard)) {
		// A handler may have forked since the caller looked.
		if (stream->recording && lvr_self.thread->forks == lvr_forks &&
		    process_generation())
			lvr_stream_refill(stream, level, now, record, current_name(name));
		lvr_guard_leave(&guard);
	}
}

bool lvr_thread_record(const struct record *record)
{
	if (UNLIKELY(lvr_self.inside)) {
		if (COMMIT_EVENTS(record_counts(record)))
			lvr_thread_tally(TALLY_UNTRACKED);
		return false;
	}
	uint32_t level = lvr_self.level++;
	SIGNAL_FENCE();

	struct guard guard;
	if (UNLIKELY(lvr_self.thread->generation != process_generation()) &&
	    lvr_guard_enter(&guard)) {
		if (lvr_thread_adopt())
			lvr_thread_refresh(level);
		lvr_guard_leave(&guard);
	}
	struct thread *thread = lvr_self.thread;
	bool any = false;
	for (enum way way = 0; way < WAYS; way++) {
		any |= thread->streams[way].recording != NULL;
		record_in(&thread->streams[way], level, record);
	}

	SIGNAL_FENCE();
	lvr_self.level = level;
	if (UNLIKELY(thread == &blank) && COMMIT_EVENTS(record_counts(record)))
		lvr_process_tally(TALLY_DROPPED);
	return any;
}

/** How many depths a segment of deep tags holds. Each is as large as all before it. */
static size_t segment_size(unsigned segment)
{
	return (size_t)4096 << (segment ? segment - 1 : 0);
}

uint32_t *lvr_thread_deep_tag(uint32_t depth, bool make)
{
	struct thread *thread = lvr_self.thread;
	unsigned segment = depth < 4096 ? 0 : 32 - (unsigned)__builtin_clz(depth / 4096);
	uint32_t **tags = &thread->deep_tags[segment];
	struct guard guard;
	if (!LOAD(tags) && make && thread != &blank && lvr_guard_enter(&guard)) {
		if (!*tags)
			*tags = lvr_pages(segment_size(segment) * sizeof(**tags));
		lvr_guard_leave(&guard);
	}
	return *tags ? *tags + (depth & (segment_size(segment) - 1)) : NULL;
}

void lvr_thread_abandon(uint32_t depth)
{
	uint32_t open = (uint32_t)lvr_self.top;
	if (depth >= open)
		return;
	lvr_thread_record(&(struct record){ .type = RECORD_ABANDON, .value = depth, .open = open });
	lvr_self.top -= open - depth;
}

void lvr_thread_tally(enum tally kind)
{
	for (enum way way = 0; way < WAYS; way++) {
		const struct recording *recording = lvr_self.thread->streams[way].recording;
		if (recording)
			file_tally(&recording->file, kind, 1);
	}
}

void lvr_thread_note_name(void)
{
	struct guard guard;
	char storage[16];
	if (lvr_self.thread == &blank || !lvr_guard_enter(&guard))
		return;

	lvr_thread_refresh(lvr_self.level - 1);

	// Each chunk carries the name. A record that abandons nothing is enough to open one.
	const char *name = current_name(storage);
	const struct record nothing = { .type = RECORD_ABANDON,
					.value = UINT32_MAX,
					.open = (uint32_t)lvr_self.top };
	for (enum way way = 0; way < WAYS; way++) {
		struct stream *stream = &lvr_self.thread->streams[way];
		if (stream->chunk && strcmp(stream->name, name) != 0)
			lvr_stream_refill(stream, lvr_self.level - 1,
					  ticks_read(stream->recording->file.header->clock),
					  &nothing, name);
	}
	lvr_guard_leave(&guard);
}

static void thread_exit(void *unused)
{
	struct thread *thread = lvr_self.thread;
	struct guard guard;
	(void)unused;

	// Let other destructors, which may have zones, run first. The last round is for sanitizers.
	if (++lvr_self.exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
		watch_exit();
		return;
	}
	if (thread->generation != GENERATION_NONE)
		lvr_thread_abandon(0);
	lvr_thread_note_name();
	if (thread == &blank || !lvr_guard_enter(&guard))
		return;
	lvr_self.thread = &blank;
	for (enum way way = 0; way < WAYS; way++)
		lvr_stream_close(&thread->streams[way], 0);
	for (unsigned i = 0; i < DEEP_SEGMENTS; i++) {
		if (thread->deep_tags[i])
			munmap(thread->deep_tags[i], segment_size(i) * sizeof(uint32_t));
	}
	munmap(thread, sizeof(*thread));
	if (lvr_self.calls)
		munmap(lvr_self.calls, CALLS_BYTES);
	lvr_self.calls = NULL;
	lvr_guard_leave(&guard);
}

void lvr_thread_prepare(void)
{
	if (!has_exit_key && pthread_key_create(&exit_key, thread_exit) == 0)
		STORE(&has_exit_key, true);
}

void lvr_thread_unprepare(void)
{
	if (SWAP_IF(&has_exit_key, true, false))
		pthread_key_delete(exit_key);
}

void lever_thread_name(const char *name)
{
	struct guard guard;
	if (!lvr_guard_enter(&guard))
		return;
	// Kept even when nothing is recording, for a session that begins later.
	if (lvr_process_lock()) {
		lvr_thread_prepare();
		lvr_process_unlock();
	}
	struct str text = str_from(name);
	size_t size = lvr_utf8_shorten(text, THREAD_NAME_MAX);
	if (lvr_thread_adopt())
		*(char *)mempcpy(lvr_self.thread->name, text.data, size) = '\0';
	lvr_guard_leave(&guard);

	lvr_thread_note_name();
	if (size < text.size)
		lvr_process_tally(TALLY_SHORTENED_NAME);
}
