/* What all wrappers share. Their own PMPI calls count as nested, and so go straight through. */
#ifndef LEVER_MPI_AGENT_CALLS_WRAP_H
#define LEVER_MPI_AGENT_CALLS_WRAP_H

#include "format/rank.h"
#include "mpi/agent/calls.h"
#include "runtime/agent.h"
#include "util/nomalloc/identity.h"

#include <mpi.h>
#include <pthread.h>

// clang-format off
#define CALL_ARGUMENTS(name, lower, count) ARGUMENTS_##name = (count), ARGUMENTS_##name##_c = (count),
enum { ARGUMENTS_Init = 2, ARGUMENTS_Init_thread = 4, MPI_CALLS(CALL_ARGUMENTS) };
// clang-format on

#define FOURTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) n
#define COUNT(...) FOURTEENTH(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define UNPACK(...) __VA_ARGS__

/** Begins a wrapper's definition. */
#define WRAP(name, ...)                                                                        \
	_Static_assert(COUNT(__VA_ARGS__) == ARGUMENTS_##name, "MPI_CALLS has another count"); \
	LEVER_API int lever_wrap_##name(const struct call *call, __VA_ARGS__)

/** The same, with macros among the parameters. */
#define WRAP_LIST(...) WRAP(__VA_ARGS__)

#define NEXT(name) ((__typeof__(&PMPI_##name))call->next)

/** A handle is a pointer in some MPIs, and an int in others. */
#define HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

extern struct world {
	bool running; // From MPI_Init to MPI_Finalize.
	bool threaded; // Several threads may be in MPI at once.
	int rank, size;
	MPI_Group group;
	uint64_t run; // Keeps ids apart from another job's.
	pthread_mutex_t lock; // On communicators, channels and requests. Never held while waiting.
} world;

static inline void world_lock(void)
{
	if (world.threaded)
		pthread_mutex_lock(&world.lock);
}

static inline void world_unlock(void)
{
	if (world.threaded)
		pthread_mutex_unlock(&world.lock);
}

/** Never 0. */
static inline uint64_t hash_three(uint64_t a, uint64_t b, uint64_t c)
{
	uint64_t words[] = { a, b, c }, hash = hash_identity(words, sizeof(words), 0);
	return hash ? hash : 1;
}

/** Memory for one call: on the stack, unless it needs much. */
struct scratch {
	struct buffer large;
	_Alignas(16) char small[4096];
};

/** NULL when out of memory. */
static inline void *scratch_init(struct scratch *scratch, size_t size)
{
	scratch->large = (struct buffer){ 0 };
	return size <= sizeof(scratch->small)		 ? scratch->small :
	       lvr_buffer_reserve(&scratch->large, size) ? scratch->large.data :
							   NULL;
}

static inline void scratch_deinit(struct scratch *scratch)
{
	lvr_buffer_deinit(&scratch->large);
}

struct zone {
	uint64_t token;
	struct fields fields;
};

/** The token of the thread's open call. One is still there if an error handler left by a jump. */
extern __thread uint64_t open_call;

/** How long the thread has polled in vain since its last zone. */
extern __thread int64_t polled_ns;

static inline void zone_open(struct zone *zone, const struct call *call)
{
	if (UNLIKELY(open_call))
		lever_private_end(open_call, 0, NULL);
	zone->fields.size = 0;
	open_call = zone->token =
		lever_private_begin(lever_private_label(call->name, MPI_CATEGORY, call->caller));
	if (UNLIKELY(polled_ns))
		fields_put(&zone->fields, FIELD_MPI_POLLED, polled_ns);
	polled_ns = 0;
}

/** Returns `result`, which is the call's. */
static inline int zone_close(struct zone *zone, int result)
{
	if (result != MPI_SUCCESS)
		fields_put(&zone->fields, FIELD_RESULT, result);
	lever_private_end(zone->token, 0, &zone->fields);
	open_call = 0;
	return result;
}

/** A wrapper that only makes a zone. */
#define PLAIN_CALL(name, parameters, arguments)                         \
	WRAP_LIST(name, UNPACK parameters)                              \
	{                                                               \
		struct zone zone;                                       \
		zone_open(&zone, call);                                 \
		return zone_close(&zone, NEXT(name)(UNPACK arguments)); \
	}

/** Numbers in hex, with spaces between. Two of these fit a zone's fields; later ones are left out.
 */
struct id_list {
	size_t size;
	char text[28 * 17];
};

static inline void list_add(struct id_list *list, uint64_t id)
{
	if (!id || list->size + 17 > sizeof(list->text))
		return;
	for (int shift = (63 - __builtin_clzll(id)) & ~3; shift >= 0; shift -= 4)
		list->text[list->size++] = "0123456789abcdef"[id >> shift & 15];
	list->text[list->size++] = ' ';
}

/** A list that does not fit is left out, as part of a number would be another number. */
static inline void put_list(struct fields *fields, enum field_key key, const struct id_list *list)
{
	if (list->size && fields->size + FIELD_ROOM + list->size <= FIELDS_MAX)
		fields_put_text(fields, key, (struct str){ list->text, list->size - 1 });
}

/** A receive into too small a buffer fails, and still takes its message. */
static inline bool took_place(int result)
{
	int kind = MPI_SUCCESS;
	if (result != MPI_SUCCESS)
		PMPI_Error_class(result, &kind);
	return kind == MPI_SUCCESS || kind == MPI_ERR_TRUNCATE;
}

/** Only after the call has succeeded: to ask about a bad type would be an error of our own. */
static inline int64_t bytes_of(int64_t count, MPI_Datatype type)
{
	MPI_Count size = 0;
	if (count > 0 && type != MPI_DATATYPE_NULL)
		PMPI_Type_size_x(type, &size);
	return size > 0 ? count * (int64_t)size : 0;
}

#endif
