/*
 * The agent of `lever record --waits`. Each thread logs the calls by which it meets others, and the
 * tool puts those together with its context switches. Once a stack is known, a call costs no system
 * call, no atomic operation and no shared cache line.
 */
#ifndef LEVER_PROFILE_AGENT_RECORDER_RECORDER_H
#define LEVER_PROFILE_AGENT_RECORDER_RECORDER_H

#include "format/ticks.h"
#include "profile/agent/agent.h"
#include "profile/agent/next.h"
#include "runtime/shm/wait_log.h"

#include <errno.h>
#include <pthread.h>

#define SITES_MAX 2048
#define SITE_BUCKETS 512
#define SITE_SUMS 8
#define CHECKS_MAX 32768
#define HELD_MAX 32
#define SHARED_MAPPINGS 8
#define ANCHOR_NS 200000 // For this long, the processor's counter stands in for CLOCK_MONOTONIC.
#define NESTING_BYTES (64u << 10)

/** A stack that the thread has called from, and that the tool knows by `id`. */
struct call_site {
	struct frame caller; // Its `sp` is 0 if the site stands for any stack with this `pc`.
	uint32_t id;
	uint32_t next; // In its bucket: an index plus 1.
	uint32_t first_check, checks; // Words of the stack that are the same while the stack is.
	int64_t expires; // Or 0.
	bool needs_fp;
	bool is_busy; // Its brief calls are summed.
	bool guards_queue; // It signals, or takes a lock under which the thread signals or waits.
	uint8_t sum_count;
	uint32_t period; // That of `sums`.
	uint32_t logged, summed; // Calls, in the present window and in the present period.
	struct log_sum *sums[SITE_SUMS];
};

struct held_lock {
	uint64_t object;
	int64_t since;
	struct call_site *site;
	struct log_sum *sum;
	uint32_t stack, period;
	uint8_t kind; // enum call_kind
	bool is_logged;
};

#define PIECE_WORDS (LOG_PIECE_BYTES / sizeof(uintptr_t))

struct image_piece {
	uintptr_t words[PIECE_WORDS];
	uint32_t code_words; // A bit for each of them that points to code,
	int64_t searched_at; // by the list of code from this time.
};

/** A thread's state. A forked child finds it zeroed. */
struct recorder {
	struct recorder *next; // They are used again, and never unmapped.
	uint32_t taken;

	bool on;
	bool in_runtime; // Of OpenMP, whose own calls to libc are part of the wait that it is in.
	bool reads_clocks;
	uint32_t tid;
	uintptr_t inside; // While the thread is changing this struct, an address on its stack.
	struct log_block *block;
	uint32_t used;

	uint64_t anchor_ticks, anchor_span, ns_per_tick;
	int64_t anchor_ns;

	// Sums are final at the end of a period. Busy sites are picked at the end of a window.
	struct log_block *sums;
	uint32_t sums_used, period;
	int64_t period_end;
	uint32_t window_calls;
	int64_t window_start;
	struct call_site *released; // Where the lock that it last let go of was taken.

	// For clock.c.
	int64_t clock_at, cpu_ns, sleeps, sleeps_in_calls;
	int64_t unsampled_ns[2];

	uint32_t last_stack, site_count, check_count, unloads, mappings_logged;
	int64_t walks_paid_until;
	bool pieces_logged[LOG_IMAGE_PIECES]; // Those of `image` that the tool has too.
	uint32_t held_count;
	struct held_lock held[HELD_MAX];
	struct shared_mapping {
		uintptr_t start, end;
		uint64_t origin; // Of the identities within it; 0 if it is private.
		int64_t expires;
	} shared[SHARED_MAPPINGS];
	uint32_t next_shared;
	uint16_t buckets[SITE_BUCKETS];

	struct {
	} unset; // What follows needs no clearing.
	struct call_site sites[SITES_MAX];
	struct stack walked;
	struct image_piece image[LOG_IMAGE_PIECES]; // See struct log_copy.
	char text[2 * PATH_MAX];
	struct stack_check checks[CHECKS_MAX];
};

extern struct wait_log *lvr_log __attribute__((visibility("hidden")));
/** NULL on a thread that does not record. */
extern __thread struct recorder *lvr_recorder
	__attribute__((tls_model("initial-exec"), visibility("hidden")));
/** The same, if the thread records its calls. */
extern __thread struct recorder *lvr_call_recorder
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/** False if `self` is NULL or off, or a signal handler has interrupted the agent. */
static ALWAYS_INLINE bool recorder_enter_at(struct recorder *self, uintptr_t sp)
{
	// A handler that has jumped out of the agent leaves the stack pointer above `inside`.
	if (!self || !self->on || UNLIKELY(lvr_halted) ||
	    (UNLIKELY(self->inside) && (self->inside - sp < NESTING_BYTES || !stack_is_own(sp))))
		return false;
	self->inside = (uintptr_t)__builtin_frame_address(0);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return true;
}

static ALWAYS_INLINE bool recorder_enter(struct recorder *self)
{
	return recorder_enter_at(self, (uintptr_t)__builtin_frame_address(0) - 1);
}

static ALWAYS_INLINE void recorder_leave(struct recorder *self)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self->inside = 0;
}

/** Work that makes system calls must leave no trace, and must not be cancelled halfway. */
struct slow_work {
	int saved_errno, cancel_state;
};

static inline struct slow_work slow_work_begin(void)
{
	struct slow_work work = { errno, 0 };
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &work.cancel_state);
	return work;
}

static inline void slow_work_end(const struct slow_work *work)
{
	pthread_setcancelstate(work->cancel_state, NULL);
	errno = work->saved_errno;
}

#define SLOW_WORK \
	struct slow_work work_ __attribute__((cleanup(slow_work_end), unused)) = slow_work_begin()

// The rest of this file is for a thread that has entered.

int64_t lvr_recorder_anchor(struct recorder *self);

static ALWAYS_INLINE int64_t recorder_now(struct recorder *self)
{
	uint64_t ticks = self->ns_per_tick ? counter_read() - self->anchor_ticks : UINT64_MAX;
	if (UNLIKELY(ticks >= self->anchor_span))
		return lvr_recorder_anchor(self);
	return self->anchor_ns + (int64_t)(ticks * self->ns_per_tick >> 32);
}

// stream.c

/** Join the tool's log. False if there is none. */
bool lvr_log_join(void);

bool lvr_stream_open(struct recorder *self, uint32_t pid);
void lvr_stream_close(struct recorder *self);

/** An empty block, or NULL if there is none free. */
struct log_block *lvr_log_claim(void);

/** Move on to a new block. False if there is none, and then a record counts as lost. */
bool lvr_stream_extend(struct recorder *self);

/** Room for a record, which stream_commit() then adds; or NULL. */
static ALWAYS_INLINE void *stream_reserve(struct recorder *self, size_t size)
{
	if (UNLIKELY(self->used + size > LOG_BLOCK_ROOM) && !lvr_stream_extend(self))
		return NULL;
	return self->block->data + self->used;
}

static ALWAYS_INLINE void stream_commit(struct recorder *self, size_t size)
{
	self->used += (uint32_t)size;
	STORE(&self->block->used, self->used);
}

/** Add a record of `size` bytes that begins with `head`, and then `more`. False if it was lost. */
bool lvr_stream_add(struct recorder *self, const struct log_head *head, size_t size,
		    const void *more, size_t more_size);

#define STREAM_ADD(self, record) lvr_stream_add(self, &(record)->head, sizeof(*(record)), NULL, 0)

// copies.c

void lvr_copies_start(struct recorder *self);
/** How much of the stack is sure to be there. */
uint32_t lvr_copy_size(uintptr_t sp);
/**
 * Log the registers, and as much of the stack as they say. Every word of that which points to code
 * goes into the proof: the return addresses are among those. False if the log is full.
 */
bool lvr_copy_log(struct recorder *self, struct log_registers registers, struct stack_proof *proof);

// sites.c

/** Tell the tool of any files that have been mapped since the thread last did. */
void lvr_sites_log_mappings(struct recorder *self);
/** Forget every site, if code has been unloaded since they were found. */
void lvr_sites_review(struct recorder *self);

/** Walk the stack and tell the tool of it. Unless `in_full`, it may settle for the call site. */
struct call_site *lvr_site_add(struct recorder *self, const struct frame *caller, bool in_full);

/**
 * Copies are slow to unwind, and a thread can log them until the log is full. If the tool is far
 * behind, wait a while for the tables that a walk of this stack needs.
 */
void lvr_site_await_tables(struct recorder *self, const struct frame *caller);

/** Log the stack that a tick interrupted, as number 0. False if it was lost. */
bool lvr_site_log_interrupted(struct recorder *self, const ucontext_t *context);

static ALWAYS_INLINE uint16_t *site_bucket(struct recorder *self, uintptr_t pc, uintptr_t sp)
{
	return &self->buckets[(pc + (sp << 20)) * 0x9e3779b97f4a7c15ull >> 40 & (SITE_BUCKETS - 1)];
}

static ALWAYS_INLINE bool site_matches(const struct recorder *self, const struct call_site *site,
				       const struct frame *caller)
{
	if (site->caller.pc != caller->pc || site->caller.sp != caller->sp ||
	    (site->needs_fp && site->caller.fp != caller->fp) ||
	    (UNLIKELY(site->expires) && site->expires < self->anchor_ns))
		return false;
	// Each check vouches that the next one's address is still part of the stack.
	const struct stack_check *check = &self->checks[site->first_check];
	for (const struct stack_check *end = check + site->checks; check < end; check++) {
		if (*check->address != check->value)
			return false;
	}
	return true;
}

static ALWAYS_INLINE struct call_site *site_find(struct recorder *self, const struct frame *caller)
{
	for (uint32_t at = *site_bucket(self, caller->pc, caller->sp); at;
	     at = self->sites[at - 1].next) {
		if (site_matches(self, &self->sites[at - 1], caller))
			return &self->sites[at - 1];
	}
	return NULL;
}

/** NULL if the log is full. */
static ALWAYS_INLINE struct call_site *site_of(struct recorder *self, const struct frame *caller)
{
	struct call_site *site = site_find(self, caller);
	return LIKELY(site) ? site : lvr_site_add(self, caller, false);
}

// sums.c

/** The sum that a call belongs in, or NULL. `site` may have been reused since it was `stack`. */
struct log_sum *lvr_sum_add(struct recorder *self, struct call_site *site, uint32_t stack,
			    const struct log_sum *like);
void lvr_sums_finish(struct recorder *self);
/** Decide which sites are busy, at the end of a window. */
void lvr_sums_pick_busy(struct recorder *self, int64_t now);

#define WINDOW_CALLS 2048

/** Count a call that was logged. */
static ALWAYS_INLINE void sums_count_logged(struct recorder *self, struct call_site *site,
					    int64_t now)
{
	site->logged++;
	if (UNLIKELY(++self->window_calls == WINDOW_CALLS))
		lvr_sums_pick_busy(self, now);
}

// clock.c

#define CLOCK_SPACING_NS 100000 // A reading is a system call, so there is at most one in this time.

/** Log the thread's CPU time. With `ends_call`, it belongs to the record that follows. */
void lvr_clock_log(struct recorder *self, bool ends_call);

static ALWAYS_INLINE bool clock_is_due(const struct recorder *self, int64_t now)
{
	return UNLIKELY(self->reads_clocks) && now - self->clock_at >= CLOCK_SPACING_NS;
}

// shared_objects.c; this one enters by itself.

/** The identity of an object that may be in memory that processes share. */
uint64_t lvr_shared_object(const void *address);

#endif
