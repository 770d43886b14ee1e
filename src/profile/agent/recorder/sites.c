/* Finds the stacks that calls come from, and tells the tool of each one once. */
#include "profile/agent/mapped.h"
#include "profile/agent/recorder/recorder.h"
#include "runtime/shm/stack_fold.h"

#include <string.h>

#define SITE_CHECKS_MAX 4096
#define WALK_SHARE 20 // Walks may take one part in this many of a thread's time,
#define WALK_BURST_NS (20 * NS_PER_MS) // and this much at once.
#define WALK_MAX_NS (2 * NS_PER_MS) // In a longer one, another task had the core.
#define BEHIND_BLOCKS \
	1024 // The tool is behind if it has this many of the log's blocks yet to read.
#define PATIENCE_NS (500 * NS_PER_MS)
#define RETRY_NS (10 * NS_PER_MS)
#define COPY_HOLDS_NS (50 * NS_PER_MS) // By then the tool will have made the tables.

void lvr_sites_log_mappings(struct recorder *self)
{
	uint32_t version = lvr_ranges_version();
	struct module_range range;
	for (uint32_t i = 0; self->mappings_logged != version && lvr_range_at(i, &range); i++) {
		struct log_mapping mapping = {
			{ .type = LOG_MAPPING }, range.start, range.size, range.bias, range.module
		};
		if (range.size && !STREAM_ADD(self, &mapping))
			return;
	}
	self->mappings_logged = version;
}

static bool log_places(struct recorder *self, uint32_t id, struct stack *stack)
{
	// Folding in place is safe, as no place moves outwards.
	struct stack_fold fold = { .places = stack->places, .capacity = LOG_FRAMES_MAX };
	for (uint32_t i = 0; i < stack->depth; i++)
		stack_fold_add(&fold, stack->places[i]);
	struct log_stack record = { { 0, LOG_STACK, (uint8_t)(stack->flags | fold.flags), id, 0 },
				    fold.depth };
	lvr_sites_log_mappings(self);
	return lvr_stream_add(self, &record.head, offsetof(struct log_stack, places), stack->places,
			      fold.depth * sizeof(uint32_t));
}

static void forget_sites(struct recorder *self)
{
	lvr_sums_finish(self);
	memset(self->buckets, 0, sizeof(self->buckets));
	self->site_count = self->check_count = 0;
}

void lvr_sites_review(struct recorder *self)
{
	if (self->unloads != lvr_unloads())
		forget_sites(self);
	self->unloads = lvr_unloads();
}

/** Log the stack of a new site, and give the site its checks. False if the log is full. */
static bool describe(struct recorder *self, struct call_site *site, int64_t now)
{
	struct stack_proof proof = { .checks = &self->checks[site->first_check],
				     .capacity = SITE_CHECKS_MAX };
	bool is_logged;
	if (site->caller.sp ? lvr_stack_prove(site->caller, &self->walked, &proof) :
			      lvr_stack_of_call(site->caller.pc, &self->walked)) {
		is_logged = log_places(self, site->id, &self->walked);
	} else {
		proof.count = 0;
		proof.needs_fp = false;
		site->expires = now + COPY_HOLDS_NS;
		is_logged = lvr_copy_log(
			self,
			(struct log_registers){
				.head.stack = site->id,
				.frame = site->caller,
				.size = site->caller.sp ? lvr_copy_size(site->caller.sp) : 0 },
			&proof);
	}
	site->needs_fp = proof.needs_fp;
	site->checks = proof.count <= proof.capacity ? proof.count : 0;
	// One that is too deep to check serves this call only.
	site->expires = proof.count <= proof.capacity ? site->expires : 1;
	return is_logged;
}

struct call_site *lvr_site_add(struct recorder *self, const struct frame *caller, bool in_full)
{
	int64_t now = recorder_now(self);
	struct frame key = *caller;
	if (!in_full && self->walks_paid_until > now) {
		key = (struct frame){ .pc = caller->pc };
		struct call_site *known = site_find(self, &key);
		if (known)
			return known;
		FETCH_ADD(&lvr_log->tallies[LOG_SHORTENED_STACKS], 1);
	}

	SLOW_WORK;
	lvr_sites_review(self);
	if (self->site_count == SITES_MAX || self->check_count + SITE_CHECKS_MAX > CHECKS_MAX)
		forget_sites(self);
	uint16_t *bucket = site_bucket(self, key.pc, key.sp);
	struct call_site *site = &self->sites[self->site_count];
	*site = (struct call_site){ .caller = key,
				    .id = self->last_stack + 1,
				    .next = *bucket,
				    .first_check = self->check_count };
	if (!lvr_calls_begin())
		return NULL;
	bool is_logged = describe(self, site, now);
	lvr_calls_end();
	int64_t cost_ns = recorder_now(self) - now;
	self->walks_paid_until = GREATER(self->walks_paid_until, now - WALK_BURST_NS * WALK_SHARE) +
				 LESSER(cost_ns, WALK_MAX_NS) * WALK_SHARE;
	if (!is_logged)
		return NULL;
	self->last_stack++;
	self->check_count += site->checks;
	self->site_count++;
	if (site->expires != 1)
		*bucket = (uint16_t)self->site_count;
	return site;
}

void lvr_site_await_tables(struct recorder *self, const struct frame *caller)
{
	static uint32_t given_up_at; // The tool's count of answers by then, plus 1.
	if (self->block - lvr_log->blocks < BEHIND_BLOCKS || !lvr_calls_begin())
		return;
	SLOW_WORK;
	int64_t deadline = lvr_monotonic_ns() + PATIENCE_NS;
	for (uint32_t seen = LOAD(&lvr_shm->answers);
	     seen + 1 != LOAD(&given_up_at) && !shm_is_closed(lvr_shm) &&
	     !lvr_stack_walk_from(*caller, &self->walked);
	     seen = LOAD(&lvr_shm->answers)) {
		int64_t left = deadline - lvr_monotonic_ns();
		if (left <= 0) {
			STORE(&given_up_at, seen + 1);
			break;
		}
		lvr_futex_wait(&lvr_shm->answers, seen, LESSER(left, RETRY_NS));
	}
	lvr_calls_end();
}

bool lvr_site_log_interrupted(struct recorder *self, const ucontext_t *context)
{
	if (lvr_stack_walk(context, &self->walked))
		return log_places(self, 0, &self->walked);
	SLOW_WORK;
	struct log_registers registers = { .frame = lvr_frame_of(context), .exact = true };
	registers.size = lvr_copy_size(registers.frame.sp);
#ifdef __aarch64__
	registers.link = context->uc_mcontext.regs[30];
	lvr_range_discover(registers.link);
#endif
	return lvr_copy_log(self, registers, &(struct stack_proof){ 0 });
}
