/*
 * The names of arrays, which GCC does not pass to libgomp. So this looks for what holds an array's
 * address: a static variable, or a register or stack slot of the program's innermost functions.
 * Each is marked, and the debug information later says which of them are variables.
 */
#include "format/holder.h"
#include "gpu/agents/openacc/openacc.h"
#include "util/nomalloc/map.h"

#include <link.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

#define HOLDERS_MAX 12
#define FRAMES_MAX 3
#define FRAME_SEARCHED (32u << 10) // Bytes at each end of a frame.
#define SEGMENT_SEARCHED (1u << 20) // Bytes at each end of a program's static data.
#define SEARCHED_MAX (256u << 20) // Of static data, in a whole run.
#define READ_BYTES 4096
#define WORDS_READ (READ_BYTES / sizeof(uintptr_t))
#define CACHED 1024

// Those that a call preserves, by their numbers in DWARF.
#ifdef __x86_64__
static const uint8_t kept_registers[] = { 3, 6, 12, 13, 14, 15 };
#else
static const uint8_t kept_registers[] = { 19, 20, 21, 22, 23, 24, 25, 26, 27, 28 };
#endif

/** What was found for one array at one place in the program. */
struct names {
	uintptr_t caller, array;
	uintptr_t pointer; // The static variable that holds its address, or 0.
	uint32_t count, labels[HOLDERS_MAX]; // The best first.
};

struct search {
	struct names names;
	unsigned frames;
	uintptr_t code, stack; // Of the frame whose end the next one gives; or 0.
};

static void add_holder(struct names *names, uintptr_t address, uint64_t holder)
{
	// A label's caller is one past the address that it stands for.
	if (names->count < HOLDERS_MAX && holder <= HOLDER_LIMIT)
		names->labels[names->count++] = lever_private_label(
			"", MARK_ARRAY, POINTER((address + 1) | holder << HOLDER_SHIFT));
}

/** The kernel does the reading, since a program may have protected any of its pages. */
static size_t read_words(uintptr_t at, uintptr_t end, uintptr_t ret[WORDS_READ])
{
	struct iovec local = { ret, LESSER(end - at, READ_BYTES - at % READ_BYTES) };
	struct iovec remote = { POINTER(at), local.iov_len };
	return (size_t)GREATER(process_vm_readv(getpid(), &local, 1, &remote, 1, 0), 0) /
	       sizeof(*ret);
}

/**
 * The next word from `at` on that holds `value`, or 0. Large arrays lie in the middle of a frame or
 * a segment, so only `margin` bytes at each end are searched.
 */
static uintptr_t find_word(uintptr_t start, uintptr_t end, size_t margin, uintptr_t at,
			   uintptr_t value)
{
	uintptr_t words[WORDS_READ];
	for (at = ALIGN8(at); at < end; at += READ_BYTES - at % READ_BYTES) {
		if (at - start > margin && end - at > margin)
			at = ALIGN8(end - margin);
		for (size_t i = 0, count = read_words(at, end, words); i < count; i++) {
			if (words[i] == value)
				return at + i * sizeof(*words);
		}
	}
	return 0;
}

/** Returns 1 once the caller's library has been searched. */
static int search_library(struct dl_phdr_info *library, size_t size, void *context)
{
	static uint64_t searched;
	struct names *names = context;
	bool has_caller = false;
	(void)size;
	const Elf64_Phdr *first = library->dlpi_phdr, *end = first + library->dlpi_phnum;
	for (const Elf64_Phdr *segment = first; segment < end; segment++) {
		uintptr_t start = library->dlpi_addr + segment->p_vaddr;
		has_caller |=
			segment->p_type == PT_LOAD && names->caller - start < segment->p_memsz;
	}
	for (const Elf64_Phdr *segment = first; has_caller && segment < end && !names->count;
	     segment++) {
		uintptr_t start = library->dlpi_addr + segment->p_vaddr;
		if (segment->p_type != PT_LOAD)
			continue;
		if (names->array - start < segment->p_memsz) {
			add_holder(names, names->array, HOLDER_STATIC);
		} else if (segment->p_flags & PF_W &&
			   FETCH_ADD(&searched, LESSER(segment->p_memsz, 2 * SEGMENT_SEARCHED)) <
				   SEARCHED_MAX) {
			names->pointer = find_word(start, start + segment->p_memsz,
						   SEGMENT_SEARCHED, start, names->array);
			if (names->pointer)
				add_holder(names, names->pointer, HOLDER_STATIC);
		}
	}
	return has_caller;
}

static void search_frame(struct search *search, uintptr_t cfa)
{
	struct names *names = &search->names;
	uintptr_t start = search->stack, array = names->array;
	if (array >= start && array < cfa && (cfa - array) % HOLDER_SLOT_BYTES == 0)
		add_holder(names, search->code, HOLDER_SLOT + (cfa - array) / HOLDER_SLOT_BYTES);
	for (uintptr_t at = start; (at = find_word(start, cfa, FRAME_SEARCHED, at, array));
	     at += sizeof(at))
		add_holder(names, search->code, HOLDER_SLOT + (cfa - at) / HOLDER_SLOT_BYTES);
}

/** What the unwinder calls a frame's CFA is that of the frame before: this one's stack pointer. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
	struct search *search = context;
	int is_interrupted = 0;
	uintptr_t next = _Unwind_GetIPInfo(frame, &is_interrupted), stack = _Unwind_GetCFA(frame);
	if (!search->code && next != search->names.caller)
		return _URC_NO_REASON;
	if (!next || is_interrupted)
		return _URC_END_OF_STACK;
	if (search->code && stack > search->stack)
		search_frame(search, stack);
	if (search->frames++ == FRAMES_MAX)
		return _URC_END_OF_STACK;
	search->code = next - 1;
	search->stack = stack;
	for (size_t i = 0; i < ARRAY_SIZE(kept_registers); i++) {
		if (_Unwind_GetGR(frame, kept_registers[i]) == search->names.array)
			add_holder(&search->names, search->code,
				   HOLDER_REGISTER + kept_registers[i]);
	}
	return _URC_NO_REASON;
}

static struct names find_names(uintptr_t caller, uintptr_t array)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct names cache[CACHED];
	struct names *cached = &cache[map_hash(array + (caller << 20)) % CACHED];
	pthread_mutex_lock(&lock);
	struct search search = { .names = *cached };
	pthread_mutex_unlock(&lock);
	if (search.names.caller == caller && search.names.array == array &&
	    (!search.names.pointer ||
	     LOAD((const uintptr_t *)POINTER(search.names.pointer)) == array))
		return search.names;

	search.names = (struct names){ .caller = caller, .array = array };
	dl_iterate_phdr(search_library, &search.names);
	if (!search.names.count)
		_Unwind_Backtrace(visit_frame, &search);
	pthread_mutex_lock(&lock);
	*cached = search.names;
	pthread_mutex_unlock(&lock);
	return search.names;
}

void names_mark(const void *array, size_t size)
{
	const struct acc_call *call = acc_thread.call;
	if (!call || !call->caller || !call->work.id || size < HASHED_MIN)
		return;
	KEEP_ERRNO();
	struct names names = find_names((uintptr_t)call->caller, (uintptr_t)array);
	struct fields fields;
	fields.size = 0;
	fields_put_hex(&fields, FIELD_HOST, (uintptr_t)array);
	fields_put(&fields, FIELD_BYTES, (int64_t)size);
	// Memory that is mapped anew may since have become another array's.
	if (call->allocated)
		lever_private_mark(lever_private_label(ARRAY_UNNAMED, MARK_ARRAY, NULL), &fields);
	while (names.count)
		lever_private_mark(names.labels[--names.count], &fields);
}
