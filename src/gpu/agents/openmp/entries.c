/* The entry points that clang turns target constructs into, as LLVM's omptarget.h declares them. */
#include "gpu/agents/next.h"
#include "gpu/agents/openmp/openmp.h"

#define MAP_RETURNS_ADDRESS 0x40 // use_device_ptr and use_device_addr.

/** ident_t. */
struct location {
	int32_t reserved[4];
	const char *text;
};

/** The start of KernelArgsTy, which all its versions share. */
struct kernel_arguments {
	uint32_t version, count;
	struct clauses clauses;
};

__thread struct entry_call *current_entry;

struct str text_field(const char *text, unsigned index)
{
	for (unsigned i = 0; text && i <= index; i++) {
		text = strchr(text, ';');
		text = text ? text + 1 : NULL;
	}
	struct str field = { text, text ? strcspn(text, ";") : 0 };
	return !text || str_equal(field, STR("unknown")) ? STR("") : field;
}

struct str array_name(const void *host)
{
	const struct entry_call *entry = current_entry;
	for (size_t i = 0; entry && entry->clauses.names && i < entry->count; i++) {
		struct str name = text_field(entry->clauses.names[i], 0);
		if (entry->clauses.addresses[i] != host || !name.size)
			continue;
		// "a[0:n]" is a part of "a".
		const char *section =
			name.data[name.size - 1] == ']' ? memrchr(name.data, '[', name.size) : NULL;
		return (struct str){ name.data,
				     section ? (size_t)(section - name.data) : name.size };
	}
	return STR("");
}

/** No entry point has more than 13 arguments. */
typedef word entry_point(word, word, word, word, word, word, word, word, word, word, word, word,
			 word);

static word enter(entry_point *next, const word *a, bool is_kernel, const void *caller)
{
	const struct location *location = POINTER(a[0]);
	struct entry_call entry = { .caller = caller, .place = location ? location->text : NULL },
			  *outer = current_entry;
	if (is_kernel) {
		const struct kernel_arguments *arguments = POINTER(a[5]);
		entry.count = arguments->count;
		entry.clauses = arguments->clauses;
	} else {
		entry.count = (uint32_t)a[2];
		entry.clauses = (struct clauses){ POINTER(a[3]), POINTER(a[4]), POINTER(a[5]),
						  POINTER(a[6]), POINTER(a[7]) };
	}
	for (size_t i = 0; i < entry.count; i++) {
		if (entry.clauses.types[i] & MAP_RETURNS_ADDRESS)
			work_mark_given_out(0);
	}
	current_entry = &entry;
	word result = next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11],
			   a[12]);
	current_entry = outer;
	if (is_kernel && (int)result)
		lever_private_note(
			"an OpenMP target region ran on the host and moved nothing: there is no device, or no code for it",
			0);
	else if (is_kernel && !entry.reported)
		lever_private_note(
			"OpenMP used a device whose work is not in the trace, as OMPT is off: it needs LLVM 17 or later, libomp.so in LD_LIBRARY_PATH, and no OMP_TOOL=disabled",
			0);
	return result;
}

#define ENTRY(function, is_kernel)                                                                 \
	EXPORTED word function(word a, word b, word c, word d, word e, word f, word g, word h,     \
			       word i, word j, word k, word l, word m)                             \
	{                                                                                          \
		static entry_point *next;                                                          \
		if (!LOAD(&next))                                                                  \
			STORE(&next, next_function(#function, CALLER(), NULL));                    \
		return enter(LOAD(&next), (const word[]){ a, b, c, d, e, f, g, h, i, j, k, l, m }, \
			     is_kernel, CALLER());                                                 \
	}

// NOLINTBEGIN(bugprone-reserved-identifier)
ENTRY(__tgt_target_kernel, true)
ENTRY(__tgt_target_data_begin_mapper, false)
ENTRY(__tgt_target_data_begin_nowait_mapper, false)
ENTRY(__tgt_target_data_end_mapper, false)
ENTRY(__tgt_target_data_end_nowait_mapper, false)
ENTRY(__tgt_target_data_update_mapper, false)
ENTRY(__tgt_target_data_update_nowait_mapper, false)
// NOLINTEND(bugprone-reserved-identifier)
