#include "runtime/functions.h"

#include "format/pool.h"
#include "runtime/codes.h"
#include "runtime/guard.h"
#include "runtime/modules.h"
#include "runtime/zone.h"

#include <errno.h>

#define FILTERED_OUT 1 // No site has this code.
#define FRAME_SEARCH_WORDS 64
// The recorder may first have to load a large program's symbols.
#define ANSWER_PATIENCE_NS (10 * NS_PER_S)

/** A thread's instrumented calls, recorded or not. */
struct calls {
	uint32_t count;
	uint32_t too_deep; // Calls beyond those that the stack has room for.
	struct call {
		void *function, *caller, *hook;
		uintptr_t frame;
		uint64_t token; // 0 if it is not recorded.
		uint32_t recorded; // Calls that are, up to and including this.
	} stack[];
};

#define CALLS_MAX ((CALLS_BYTES - sizeof(struct calls)) / sizeof(struct call))

static struct codes *table; // By address.
static enum { MODE_UNKNOWN, MODE_OFF, MODE_ON } mode;
static uint32_t max_depth;

/** Only the recorder can read names, so it applies the filters to the definition at `offset`. */
static bool passes_filters(struct live_file *file, uint64_t offset)
{
	struct file_header *header = file->header;
	if (!(header->flags & FILE_FILTERED))
		return true;
	while (offset && LOAD(&header->recorder)) {
		uint32_t seen = LOAD(&header->progress);
		uint64_t answer = LOAD(&header->answer);
		if ((answer & ~1ull) == offset)
			return answer & 1;
		// Another process may have put its own question in the place of ours.
		STORE(&header->question, offset);
		lvr_pool_await_recorder(file, seen, ANSWER_PATIENCE_NS);
	}
	file_tally(file, TALLY_UNFILTERED, 1);
	return true;
}

static uint32_t define(uintptr_t address)
{
	struct recording *recording = lvr_recordings[WAY_RECORDER];
	if (!recording || !lvr_codes_reserve(&table))
		return 0;

	uint32_t code = lvr_sites_add_address(address);
	if (code && !passes_filters(&recording->file, lvr_process_announce()))
		code = FILTERED_OUT;
	lvr_codes_set(table, address, code);
	return code;
}

__attribute__((noinline)) static uint32_t define_slowly(uintptr_t address)
{
	struct guard guard;
	uint32_t code = 0;
	if (lvr_process_enter(&guard)) {
		code = codes_find(&table, address);
		if (!code)
			code = define(address);
		lvr_process_leave(&guard);
	}
	if (!code)
		lvr_process_tally(TALLY_UNTRACKED);
	return code;
}

void lever_private_functions_unloaded(void)
{
	struct guard guard;
	if (!LOAD(&table) || !lvr_process_enter(&guard))
		return;
	for (uintptr_t start, end; lvr_modules_take_unloaded(&start, &end);) {
		for (size_t i = 0; i <= table->mask; i++) {
			if (table->entries[i].key >= start && table->entries[i].key < end)
				STORE(&table->entries[i].code, 0);
		}
	}
	lvr_process_leave(&guard);
}

/** The calling thread's stack of calls, or NULL if functions are not being recorded. */
__attribute__((noinline)) static struct calls *first_call(void)
{
	struct guard guard;
	if (LOAD(&mode) == MODE_OFF || lvr_self.inside)
		return NULL;
	bool recording = lvr_process_is_recording();
	if (!lvr_process_enter(&guard))
		return NULL;

	const struct recording *recorder = recording ? lvr_recordings[WAY_RECORDER] : NULL;
	bool on = recorder && recorder->file.header->flags & FILE_FUNCTIONS;
	if (on && mode == MODE_UNKNOWN)
		max_depth = recorder->file.header->max_depth;
	STORE(&mode, on ? MODE_ON : MODE_OFF);
	if (on && !lvr_self.calls && lvr_thread_adopt())
		lvr_self.calls = lvr_pages(CALLS_BYTES);
	lvr_process_leave(&guard);
	if (on && !lvr_self.calls)
		lvr_process_tally(TALLY_UNTRACKED);
	return lvr_self.calls;
}

/** Drop the calls above the first `keep`, which were left by longjmp() or an exception. */
static void drop_calls(struct calls *calls, uint32_t keep)
{
	for (uint32_t i = keep; i < calls->count; i++) {
		if (calls->stack[i].token) {
			lvr_thread_abandon((uint32_t)calls->stack[i].token - 1);
			break;
		}
	}
	if (keep < calls->count)
		calls->too_deep = 0;
	calls->count = keep;
}

/** Near the top of a call's frame: where its return address is, or else the bottom. */
__attribute__((no_sanitize("address"))) static inline uintptr_t frame_top(void *const *frame,
									  const void *caller)
{
#ifdef __x86_64__
	// The address is in the frame, so this never reads past it. A stale copy only stops it
	// early.
	for (size_t i = 0; i < FRAME_SEARCH_WORDS; i++) {
		if (frame[i] == caller)
			return (uintptr_t)&frame[i];
	}
#endif
	(void)caller;
	return (uintptr_t)frame;
}

/** How many of the calls are still running, given where on the stack a new one is. */
static inline uint32_t survivors(const struct calls *calls, const struct call *new, uintptr_t top)
{
	uint32_t keep = calls->count;
	for (uint32_t i = keep; i > 0 && calls->stack[i - 1].frame <= top; i--) {
		// An inlined function has the caller of the one that it is in, and about its frame.
		const struct call *old = &calls->stack[i - 1];
		bool inlined = i > 1 && old[-1].caller == old->caller;
		if ((old->caller != new->caller || old->hook == new->hook) &&
		    (old->frame <= new->frame || !inlined))
			keep = i - 1;
	}
	return keep;
}

/** There, a frame's address says nothing about the calls on the thread's own stack. */
__attribute__((noinline)) static bool on_handler_stack(void)
{
	stack_t stack;
	int saved_errno = errno;
	bool on = sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK;
	errno = saved_errno;
	return on;
}

void lever_private_function_enter(void *function, void *caller, void *hook, void *frame)
{
	struct calls *calls = LIKELY(lvr_self.calls) ? lvr_self.calls : first_call();
	if (!calls)
		return;
	struct call call = { function, caller, hook, (uintptr_t)frame, 0, 0 };
	uint32_t keep = survivors(calls, &call, frame_top(frame, caller));
	if (UNLIKELY(keep < calls->count) && !on_handler_stack())
		drop_calls(calls, keep);

	uint32_t index = calls->count;
	if (UNLIKELY(index >= CALLS_MAX)) {
		lvr_thread_tally(TALLY_UNTRACKED);
		// Its exit must not be taken for that of an earlier call of the same function.
		calls->too_deep++;
		return;
	}
	call.recorded = index ? calls->stack[index - 1].recorded : 0;
	// Twice: a handler that runs before the count rises uses the same place.
	calls->stack[index] = call;
	SIGNAL_FENCE();
	calls->count = index + 1;
	SIGNAL_FENCE();
	calls->stack[index] = call;
	if (max_depth && call.recorded >= max_depth)
		return;

	uint32_t code = codes_find(&table, (uintptr_t)function);
	if (UNLIKELY(!code))
		code = define_slowly((uintptr_t)function);
	if (code > FILTERED_OUT) {
		calls->stack[index].recorded++;
		calls->stack[index].token = zone_begin(code, 0);
	}
}

void lever_private_function_exit(void *function, void *caller)
{
	struct calls *calls = lvr_self.calls;
	if (!calls)
		return;
	if (UNLIKELY(calls->too_deep)) {
		calls->too_deep--;
		return;
	}
	uint32_t count = calls->count;
	while (count && UNLIKELY(calls->stack[count - 1].function != function ||
				 calls->stack[count - 1].caller != caller))
		count--;
	if (!count)
		return;
	if (UNLIKELY(count < calls->count))
		drop_calls(calls, count);

	if (calls->stack[count - 1].token)
		zone_end(calls->stack[count - 1].token);
	calls->count = count - 1;
}
