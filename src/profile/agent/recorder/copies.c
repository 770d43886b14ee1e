/* Logs a copy of the stack, for the tool to unwind, while a table that a walk needs is missing. */
#include "profile/agent/mapped.h"
#include "profile/agent/recorder/recorder.h"
#include "util/nomalloc/proc.h"
#include "util/nomalloc/sort.h"

#define CODE_RANGES_MAX 4096
#define CODE_HOLDS_NS (10 * NS_PER_MS)
#define HINT_BITS 20 // Of an address, within one hint.
#define HINTS 8192
#define PAGE_BYTES 4096

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses come from registers.

/** The process's executable mappings, in order. One list is read while the other is written. */
static struct code_list {
	int64_t listed_at;
	uint32_t count;
	bool hints[HINTS]; // By hint_for(): whether there may be code at an address.
	struct code_range {
		uintptr_t start, end;
	} ranges[CODE_RANGES_MAX];
} code_lists[2];
static uint32_t current_list, listing;

static size_t hint_for(uintptr_t address)
{
	return (address >> HINT_BITS) % HINTS;
}

static bool add_code(void *context, const struct mapping *mapping)
{
	struct code_list *list = context;
	if (!mapping->executable)
		return true;
	list->ranges[list->count++] = (struct code_range){ mapping->start, mapping->end };
	uintptr_t last = ((mapping->end - 1) >> HINT_BITS) - (mapping->start >> HINT_BITS);
	for (uintptr_t i = 0; i <= last && i < HINTS; i++)
		list->hints[hint_for(mapping->start + (i << HINT_BITS))] = true;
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

void lvr_copies_start(struct recorder *self)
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

/** Bring the tool's image of one piece of the stack up to date. False if the log is full. */
static bool log_piece(struct recorder *self, struct image_piece *piece, const uintptr_t *words)
{
	// Not by memcmp() and memcpy(), which a sanitizer would check against its own idea of the
	// stack.
	uintptr_t changes = 0;
	for (size_t i = 0; i < PIECE_WORDS; i++)
		changes |= words[i] ^ piece->words[i];
	bool *is_logged = &self->pieces_logged[piece - self->image];
	if (*is_logged && !changes)
		return true;
	for (size_t i = 0; i < PIECE_WORDS; i++)
		piece->words[i] = __atomic_load_n(&words[i], __ATOMIC_RELAXED);
	piece->searched_at = 0;
	struct log_copy record = { { .type = LOG_COPY }, (uintptr_t)words % LOG_IMAGE_BYTES };
	*is_logged =
		lvr_stream_add(self, &record.head, sizeof(record), piece->words, LOG_PIECE_BYTES);
	return *is_logged;
}

static void find_code_in(struct image_piece *piece, const struct code_list *code)
{
	piece->searched_at = code->listed_at;
	piece->code_words = 0;
	for (size_t i = 0; i < PIECE_WORDS; i++) {
		if (code->hints[hint_for(piece->words[i])] && is_code(code, piece->words[i])) {
			lvr_range_discover(piece->words[i]);
			piece->code_words |= 1u << i;
		}
	}
}

bool lvr_copy_log(struct recorder *self, struct log_registers registers, struct stack_proof *proof)
{
	const struct code_list *code = list_code(self);
	uintptr_t sp = registers.frame.sp;
	lvr_range_discover(registers.frame.pc);
	for (uintptr_t at = sp - sp % LOG_PIECE_BYTES; registers.size && at < sp + registers.size;
	     at += LOG_PIECE_BYTES) {
		struct image_piece *piece = &self->image[at % LOG_IMAGE_BYTES / LOG_PIECE_BYTES];
		const uintptr_t *words = (const uintptr_t *)at;
		if (!log_piece(self, piece, words))
			return false;
		if (piece->searched_at != code->listed_at)
			find_code_in(piece, code);
		for (uint32_t left = piece->code_words; left; left &= left - 1) {
			int i = __builtin_ctz(left);
			if ((uintptr_t)&words[i] - sp < registers.size)
				stack_proof_add(proof, &words[i], piece->words[i]);
		}
	}
	lvr_sites_log_mappings(self);
	registers.head.type = LOG_REGISTERS;
	return STREAM_ADD(self, &registers);
}

uint32_t lvr_copy_size(uintptr_t sp)
{
	uintptr_t size = stack_is_own(sp) ? lvr_stack_top - sp : PAGE_BYTES - sp % PAGE_BYTES;
	return sp % sizeof(sp) ? 0 : (uint32_t)LESSER(size, LOG_COPY_BYTES_MAX) & ~7u;
}

// NOLINTEND(performance-no-int-to-ptr)
