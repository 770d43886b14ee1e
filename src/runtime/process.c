#include "runtime/process.h"

#include "format/pool.h"
#include "format/sigbus.h"
#include "runtime/observer.h"
#include "runtime/thread.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define OUTPUT_VARIABLE "LEVER_OUTPUT"
#define KEEP_LAST_VARIABLE "LEVER_KEEP_LAST"

// Armed until the environment has been read, so that a zone in an earlier constructor reads it.
#define ARMED_UNDECIDED 2
uint32_t lever_armed = ARMED_UNDECIDED;
struct recording *lvr_recordings[WAYS];

static struct wiped unused_yet;
struct wiped *lvr_wiped = &unused_yet;
uint32_t lvr_forks;

static uint32_t generations;
static bool started;
static bool prepared;

static void forked(void)
{
	// For systems without MADV_WIPEONFORK.
	*lvr_wiped = (struct wiped){ 0 };
	// A signal handler forked, and will return into an event that is the parent's to finish.
	for (enum way way = 0; way < WAYS && lvr_self.level; way++) {
		if (lvr_recordings[way])
			lvr_pool_detach(&lvr_recordings[way]->file);
	}
}

static void next_generation(void)
{
	generations = generations % (GENERATION_NONE - 1) + 1;
	STORE(&lvr_wiped->generation, generations);
}

bool lvr_process_lock(void)
{
	if (LOAD(&lvr_wiped) == &unused_yet) {
		struct wiped *page = lvr_pages(sizeof(*page));
		if (!page)
			return false;
		madvise(page, sizeof(*page), MADV_WIPEONFORK);
		if (!SWAP_IF(&lvr_wiped, &unused_yet, page))
			munmap(page, sizeof(*page));
	}
	for (int tries = 0; !SWAP_IF(&LOAD(&lvr_wiped)->lock, 0, 1); tries++) {
		if (tries < 10)
			sched_yield();
		else
			lvr_sleep(NS_PER_MS / 20);
	}

	if (!process_generation()) {
		for (enum way way = 0; way < WAYS; way++) {
			if (lvr_recordings[way])
				lvr_recording_forked(lvr_recordings[way]);
		}
		lvr_forks++;
		next_generation();
	}
	return true;
}

void lvr_process_unlock(void)
{
	STORE(&lvr_wiped->lock, 0);
}

bool lvr_process_enter(struct guard *guard)
{
	if (!lvr_guard_enter(guard))
		return false;
	if (lvr_process_lock())
		return true;
	lvr_guard_leave(guard);
	return false;
}

void lvr_process_leave(const struct guard *guard)
{
	lvr_process_unlock();
	lvr_guard_leave(guard);
}

static void publish(enum way way, struct recording *recording)
{
	if (recording && !prepared) {
		prepared = true;
		pthread_atfork(NULL, NULL, forked);
		lvr_thread_prepare();
	}
	STORE(&lvr_recordings[way], recording);
	next_generation();
}

static void rearm(void)
{
	bool any = lvr_observer;
	for (enum way way = 0; way < WAYS; way++)
		any |= lvr_recordings[way] != NULL;
	STORE(&lever_armed, any);
}

static int begin(enum way way, const char *session, const char *path)
{
	for (enum way other = 0; other < WAYS; other++) {
		if (lvr_recordings[other] && lvr_recording_is_at(lvr_recordings[other], path)) {
			lvr_say("lever: this program is already recording to %s", path);
			return EBUSY;
		}
	}

	struct file_options options = {
		.creator =
			way == WAY_VARIABLE ? lvr_proc_command(OUTPUT_VARIABLE) : lvr_proc_self(),
	};
	const char *size = secure_getenv(KEEP_LAST_VARIABLE);
	if (size && *size && !lvr_keep_last_parse(size, &options.keep_last))
		lvr_say("lever: %s=%s is not %s; keeping everything", KEEP_LAST_VARIABLE, size,
			KEEP_LAST_RULE);

	struct recording *recording;
	enum file_mode mode = way == WAY_VARIABLE ? FILE_NEW_OR_RESUME : FILE_NEW_OR_JOIN;
	int error = lvr_recording_create(path, session, mode, &options, &recording);
	if (error)
		lvr_say("lever: cannot record to %s: %s", path, lvr_file_strerror(error));
	else
		publish(way, recording);
	return error;
}

static void join_recorder(const char *value)
{
	char *path;
	uint64_t id = strtoull(value, &path, 16);
	struct recording *recording;
	int error = *path == ':' ? lvr_recording_join(path + 1, id, &recording) : ESTALE;
	if (error)
		lvr_say("lever: %s is not recorded: %s: %s", program_invocation_short_name,
			path + (*path == ':'), lvr_file_strerror(error));
	else
		publish(WAY_RECORDER, recording);
}

static void begin_from_variable(const char *pattern)
{
	static char path[PATH_MAX + HOST_NAME_MAX + 1];
	size_t size = 0;
	for (; *pattern && size < PATH_MAX; pattern++) {
		bool escape = pattern[0] == '%' && (pattern[1] == 'p' || pattern[1] == 'h');
		if (!escape)
			path[size] = *pattern;
		else if (*++pattern == 'p')
			snprintf(path + size, HOST_NAME_MAX, "%d", getpid());
		else
			gethostname(path + size, HOST_NAME_MAX);
		size += strlen(path + size);
	}
	begin(WAY_VARIABLE, NULL, path);
}

__attribute__((constructor(101))) static void start(void)
{
	if (LOAD(&started))
		return;
	const char *recorder = secure_getenv(RECORDING_VARIABLE);
	const char *output = secure_getenv(OUTPUT_VARIABLE);
	struct guard guard;

	lvr_observer_find();
	if (!recorder && !output && !lvr_observer) {
		// A session may have begun on another thread since `started` was read.
		SWAP_IF(&lever_armed, ARMED_UNDECIDED, 0);
		STORE(&started, true);
		return;
	}
	if (!lvr_process_enter(&guard))
		return;
	if (!started) {
		if (recorder && *recorder)
			join_recorder(recorder);
		if (output && *output)
			begin_from_variable(output);
		rearm();
		STORE(&started, true);
	}
	lvr_process_leave(&guard);
}

bool lvr_process_is_recording(void)
{
	if (UNLIKELY(!LOAD(&started)))
		start();
	return LOAD(&lever_armed) != 0;
}

int lever_is_recording(void)
{
	return lvr_process_is_recording();
}

static int end(enum way way)
{
	struct guard guard;
	if (!LOAD(&lvr_recordings[way]))
		return 0;
	lvr_thread_note_name();
	if (!lvr_process_enter(&guard))
		return EDEADLK;
	struct recording *recording = lvr_recordings[way];
	if (recording) {
		lvr_recording_note_exit(recording);
		publish(way, NULL);
		rearm();
	}
	lvr_process_unlock();

	int error = 0;
	if (recording) {
		// This thread lets go first, so that the file's space is freed when it is removed.
		lvr_thread_refresh(lvr_self.level - 1);
		lvr_guard_relax(&guard);
		error = lvr_recording_close(recording);
	}
	lvr_guard_leave(&guard);
	return error;
}

int lever_session_end(void)
{
	// No handler calls this, so any event that seems to be interrupted was jumped out of.
	if (!lvr_self.inside)
		lvr_self.level = 0;
	return end(WAY_SESSION);
}

int lever_session_begin(const char *name, const char *path)
{
	struct guard guard;
	start();
	for (;;) {
		if (!lvr_process_enter(&guard))
			return EDEADLK;
		if (!lvr_recordings[WAY_SESSION])
			break;
		lvr_process_leave(&guard);
		lever_session_end();
	}
	int error = begin(WAY_SESSION, name, path ? path : "results.json");
	rearm();
	lvr_process_leave(&guard);
	return error;
}

/** Whether this code is in liblever.a in a shared library, which dlclose() may be unloading. */
static bool may_be_unloading(void)
{
#ifdef LEVER_SHARED
	return false;
#else
	// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker defines it.
	extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));
	return (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff != getauxval(AT_PHDR);
#endif
}

static void stop(int status, void *unused)
{
	struct guard guard;
	(void)status;
	(void)unused;
	end(WAY_SESSION);
	end(WAY_VARIABLE);
	if (may_be_unloading()) {
		end(WAY_RECORDER);
		lvr_thread_unprepare();
		lvr_sigbus_uninstall();
	} else if (LOAD(&lvr_recordings[WAY_RECORDER])) {
		// The recorder tidies up, so other threads can record until the very end.
		lvr_thread_note_name();
		if (lvr_process_enter(&guard)) {
			lvr_recording_note_exit(lvr_recordings[WAY_RECORDER]);
			lvr_process_leave(&guard);
		}
	}
}

__attribute__((destructor(101))) static void stop_soon(void)
{
	// A handler that is added now runs after every library's destructors, which may have zones.
	if (may_be_unloading() || !LOAD(&lever_armed) || on_exit(stop, NULL) != 0)
		stop(0, NULL);
}

void lvr_process_tally(enum tally kind)
{
	struct guard guard;
	if (lvr_self.thread->generation == process_generation() || !lvr_process_enter(&guard)) {
		lvr_thread_tally(kind);
		return;
	}
	for (enum way way = 0; way < WAYS; way++) {
		if (lvr_recordings[way])
			file_tally(&lvr_recordings[way]->file, kind, 1);
	}
	lvr_process_leave(&guard);
}

uint64_t lvr_process_announce(void)
{
	uint64_t offset = 0;
	for (enum way way = WAYS; way-- > 0;)
		offset = lvr_recordings[way] ? lvr_recording_announce(lvr_recordings[way]) : 0;
	return offset;
}

uint32_t lvr_process_define(struct lever_site *site)
{
	struct guard guard;
	uint32_t code = LOAD(&site->id);
	if (code || !lvr_process_enter(&guard))
		return code;

	struct str name = str_from(site->name ? site->name : site->function);
	bool fresh = !site->id;
	if (fresh) {
		code = lvr_sites_add(BLOCK_SITE, name, str_from(site->file), site->line);
		lvr_process_announce();
		if (lvr_observer && code)
			lvr_observer_define(code, name.data, name.size);
		STORE(&site->id, code);
	}
	code = site->id;
	lvr_process_leave(&guard);
	if (fresh && name.size > SITE_TEXT_MAX)
		lvr_process_tally(TALLY_SHORTENED_NAME);
	return code;
}
