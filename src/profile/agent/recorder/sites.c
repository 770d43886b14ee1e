/* Finds the stacks that calls come from, and tells the tool of each one once. */
#include "profile/agent/mapped.h"
#include "profile/agent/recorder/recorder.h"
#include "runtime/shm/stack_fold.h"
#include "util/nomalloc/proc.h"
#include "util/nomalloc/sort.h"

#define SITE_CHECKS_MAX 4096
#define WALK_SHARE 20 // Walks may take one part in this many of a thread's time,
#define WALK_BURST_NS (20 * NS_PER_MS) // and this much at once.
#define WALK_MAX_NS (2 * NS_PER_MS) // In a longer one, another task had the core.
#define COPY_HOLDS_NS (50 * NS_PER_MS) // By then the tool will have made the tables.
#define CODE_RANGES_MAX 4096
#define CODE_HOLDS_NS (10 * NS_PER_MS)
#define COPY_PIECE_BYTES 1024
#define PAGE_BYTES 4096

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses come from registers.

/** The process's executable mappings, in order. One list is read while the other is written. */
static struct code_list {
	int64_t listed_at;
	uint32_t count;
	struct code_range {
		uintptr_t start, end;
	} ranges[CODE_RANGES_MAX];
} code_lists[2];
static uint32_t current_list, listing;

static bool add_code(void *context, const struct mapping *mapping)
{
	struct code_list *list = context;
	if (mapping->executable)
		list->ranges[list->count++] = (struct code_range){ mapping->start, mapping->end };
	return list->count < CODE_RANGES_MAX;
}

static const struct code_list *list_code(struct recorder *self)
{
	int64_t now = recorder_now(self);
	if (now - code_lists[LOAD(&current_list)].listed_at >= CODE_HOLDS_NS &&
	    SWAP_IF(&listing, 0, 1)) {
		uint32_t spare = !current_list;
		code_lists[spare].count = 0;
		code_lists[spare].listed_at = now;
		if (lvr_proc_each_mapping(self->text, sizeof(self->text), add_code,
					  &code_lists[spare]))
			STORE(&current_list, spare);
		STORE(&listing, 0);
	}
	return &code_lists[LOAD(&current_list)];
}

void lvr_sites_start(struct recorder *self)
{
	listing = 0;
	// A thread that finds another one listing uses the list before, so there has to be one.
	if (!code_lists[current_list].count)
		list_code(self);
}

static bool is_code(const struct code_list *list, uintptr_t address)
{
	size_t before = COUNT_LEADING(i, list->count, list->ranges[i].start <= address);
	return before && address < list->ranges[before - 1].end;
}

static void log_mappings(struct recorder *self)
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
	log_mappings(self);
	return lvr_stream_add(self, &record.head, offsetof(struct log_stack, places), stack->places,
			      fold.depth * sizeof(uint32_t));
}

/**
 * Log `size` bytes of the stack for the tool to unwind. Every word of them that points to code goes
 * into the proof: the return addresses are among those.
 */
static bool log_copy(struct recorder *self, struct log_registers registers,
		     struct stack_proof *proof)
{
	const struct code_list *code = list_code(self);
	const uintptr_t *words = (const uintptr_t *)registers.frame.sp;
	lvr_range_discover(registers.frame.pc);
	for (size_t i = 0; i < registers.size / sizeof(*words); i++) {
		if (is_code(code, words[i])) {
			lvr_range_discover(words[i]);
			stack_proof_add(proof, &words[i], words[i]);
		}
	}
	log_mappings(self);
	for (uint32_t at = 0; at < registers.size; at += COPY_PIECE_BYTES) {
		struct log_copy piece = { { .type = LOG_COPY }, at };
		if (!lvr_stream_add(self, &piece.head, sizeof(piece), (const char *)words + at,
				    LESSER(COPY_PIECE_BYTES, registers.size - at)))
			return false;
	}
	registers.head.type = LOG_REGISTERS;
	return STREAM_ADD(self, &registers);
}

/** How much of the stack is sure to be there. */
static uint32_t copy_size(uintptr_t sp)
{
	uintptr_t size = stack_is_own(sp) ? lvr_stack_top - sp : PAGE_BYTES - sp % PAGE_BYTES;
	return sp % sizeof(sp) ? 0 : (uint32_t)LESSER(size, LOG_COPY_BYTES_MAX) & ~7u;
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
		is_logged =
			log_copy(self,
				 (struct log_registers){
					 .head.stack = site->id,
					 .frame = site->caller,
					 .size = site->caller.sp ? copy_size(site->caller.sp) : 0 },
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

bool lvr_site_log_interrupted(struct recorder *self, const ucontext_t *context)
{
	if (lvr_stack_walk(context, &self->walked))
		return log_places(self, 0, &self->walked);
	SLOW_WORK;
	struct log_registers registers = { .frame = lvr_frame_of(context), .exact = true };
	registers.size = copy_size(registers.frame.sp);
#ifdef __aarch64__
	registers.link = context->uc_mcontext.regs[30];
	lvr_range_discover(registers.link);
#endif
	return log_copy(self, registers, &(struct stack_proof){ 0 });
}

// NOLINTEND(performance-no-int-to-ptr)
