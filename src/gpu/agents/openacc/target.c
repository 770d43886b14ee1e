/* The entry points that GCC turns OpenMP's target constructs into. They share OpenACC's plugin. */
#include "gpu/agents/openacc/openacc.h"

// From GCC's gomp-constants.h.
#define FLAG_EXIT_DATA 2u
#define KIND_USE_DEVICE_ADDRESS 0x0e

#define REGIONS_MAX 64

/** Where this thread's open data regions began: the call that ends one is on no useful line. */
static __thread struct {
	size_t depth;
	const void *open[REGIONS_MAX];
} regions;

struct construct {
	const char *name;
	unsigned kinds;
	const void *caller, *kernel;
	const word *clauses; // Their count, addresses, sizes and kinds; or NULL.
};

static void list_clauses(const word *clauses, struct gathered *ret)
{
	void *const *addresses = POINTER(clauses[1]);
	const size_t *sizes = POINTER(clauses[2]);
	const unsigned short *kinds = POINTER(clauses[3]);
	*ret = (struct gathered){ .addresses = addresses, .clause_count = clauses[0] };
	for (size_t i = 0; i < clauses[0]; i++) {
		if ((kinds[i] & 0xff) == KIND_USE_DEVICE_ADDRESS)
			work_mark_given_out(0);
		// `to` or `tofrom`, which may be `always` or implicit.
		bool uploads = (kinds[i] & 0x0d) == 1;
		if (uploads && addresses[i] && work_hashes(sizes[i]) &&
		    sizes[i] <= GATHERED_BYTES_MAX && ret->count < GATHERED_MAX &&
		    work_is_readable(addresses[i], sizes[i]))
			ret->variables[ret->count++] = (struct str){ addresses[i], sizes[i] };
	}
}

/** No call has more than nine arguments. */
typedef word entry_point(word, word, word, word, word, word, word, word, word);

static word trace(entry_point *next, const word *a, struct construct construct)
{
	// A region that runs on the host may hold further constructs.
	struct acc_call call = { .caller = construct.caller,
				 .async = ASYNC_NONE,
				 .kernel = construct.kernel },
			*outer = acc_thread.call;
	struct gathered gathered;
	if (construct.clauses) {
		list_clauses(construct.clauses, &gathered);
		call.gathered = &gathered;
	}
	if (work_keeps(construct.kinds))
		call.work = work_begin(
			lever_private_label(construct.name, CALL_OPENMP, construct.caller));
	acc_thread.call = &call;
	word result = next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
	acc_thread.call = outer;

	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_BLOCKING, BLOCKS_FOR_OWN_WORK);
	work_end(&call.work, &fields);
	if (construct.kernel && !call.launched && work_options() & KEEP_LAUNCH)
		lever_private_note(
			"an OpenMP target region ran on the host and moved nothing: libgomp has no device or no code for it, or its if clause was false",
			0);
	return result;
}

static const void *open_region(const void *caller)
{
	if (regions.depth++ < REGIONS_MAX)
		regions.open[regions.depth - 1] = caller;
	return caller;
}

static const void *close_region(const void *caller)
{
	return regions.depth && --regions.depth < REGIONS_MAX ? regions.open[regions.depth] :
								caller;
}

#define ENTRY(function, ...)                                                                   \
	EXPORTED word function(word a, word b, word c, word d, word e, word f, word g, word h, \
			       word i)                                                         \
	{                                                                                      \
		static void *next;                                                             \
		const word args[] = { a, b, c, d, e, f, g, h, i };                             \
		return trace(acc_next(&next, #function, CALLER()), args,                       \
			     (struct construct){ __VA_ARGS__ });                               \
	}

// Each starts with the device. The first then has its kernel, and the last has flags after its
// clauses.
ENTRY(GOMP_target_ext, "omp target", KEEP_LAUNCH | KEEP_DATA, CALLER(), POINTER(b), args + 2)
ENTRY(GOMP_target_data_ext, "omp target data", KEEP_DATA, open_region(CALLER()), NULL, args + 1)
ENTRY(GOMP_target_end_data, "omp end target data", KEEP_DATA, close_region(CALLER()), NULL, NULL)
ENTRY(GOMP_target_update_ext, "omp target update", KEEP_COPY, CALLER(), NULL, NULL)
ENTRY(GOMP_target_enter_exit_data,
      f &FLAG_EXIT_DATA ? "omp target exit data" : "omp target enter data", KEEP_DATA, CALLER(),
      NULL, args + 1)
