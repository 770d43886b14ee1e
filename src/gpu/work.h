/* A trace's calls and the device work that they caused, from lever's agents or from PyTorch. */
#ifndef LEVER_GPU_WORK_H
#define LEVER_GPU_WORK_H

#include "format/device_work.h"
#include "trace/trace.h"
#include "util/nomalloc/sort.h"
#include "util/number.h"

#define NONE UINT32_MAX

enum op_kind {
	OP_ALLOC,
	OP_H2D,
	OP_KERNEL,
	OP_D2H,
	OP_D2D,
	OP_MEMSET,
	OP_FREE,
	OP_OTHER,
	OP_KINDS
};
extern const char *const op_kind_names[OP_KINDS];

/** Ids are unique within a scope: a process, or a whole file from PyTorch. */
static inline uint32_t scope_of_process(uint32_t process)
{
	return 2 * process;
}

static inline uint32_t scope_of_file(uint32_t trace)
{
	return 2 * trace + 1;
}

static inline bool scope_is_file(uint32_t scope)
{
	return scope & 1;
}

/** Something that has an id, or refers to one. */
struct work_id {
	uint64_t id;
	uint32_t scope;
	uint32_t index; // Of the call, operation or copy that has it; 0 in a key.
};

/** There may be millions of these and of the next, so each byte counts. */
struct gpu_call {
	int64_t start, end;
	uint64_t id;
	int64_t bytes; // Asked for; -1 if it does not say.
	uint32_t scope;
	uint32_t hashing_ns; // What lever added to it.
	uint32_t site;
	uint32_t place; // The site to blame: its own if that has a line, else its zone's.
	uint32_t region; // The innermost zone around it, or NONE.
	uint32_t thread; // In `threads`.
	uint32_t parent; // The call that it was made within, or NONE.
	uint32_t first_op; // Only a call with no parent has any.
	uint32_t first_wait; // In `waits`, plus 1; only a call with no parent has any.
	uint8_t blocking; // enum blocking, or 0.
	bool is_directive : 1; // Of OpenACC or OpenMP.
	bool is_openmp : 1;
	bool opens_data : 1; // It begins a data region.
	bool polls : 1; // It asks whether work is over.
	bool may_wait : 1; // The driver may have it wait for earlier work.
	bool records_event : 1;
	bool waits_for_event : 1; // It has a stream do so, or if it blocks, the host.
	bool waits_for_all : 1; // As a device's synchronisation does, and not a stream's.
	bool launches_graph : 1;
	bool never_stages : 1; // Its async copies do not hold it up.
	bool names_waits : 1; // Its agent records all that its work waits for.
	bool maps_data : 1; // Its small copies may be the runtime's own, of pointers and
			    // descriptors.
	bool exposes_memory : 1; // Code that the trace does not show may then use the device's
				 // data.
	bool skips_ids : 1; // Many calls that the trace lacks came just before it.
};

struct gpu_op {
	int64_t start, end;
	union {
		uint64_t cause; // Until linking.
		int64_t issued; // When the host asked for it.
	};
	int64_t bytes; // -1 if unknown.
	uint64_t host, address, hash; // 0 if unknown.
	uint32_t scope;
	uint32_t site;
	uint32_t track;
	uint32_t device; // In `devices`; until linking, its number.
	uint32_t call; // The outermost that caused it, or NONE.
	union {
		uint32_t hashing_ns; // Until linking.
		uint32_t next; // Of the same call.
	};
	uint32_t queue; // In `queues`, or NONE.
	uint32_t node; // Of a graph, in `nodes` plus 1; or 0.
	union {
		uint32_t launch; // A kernel's, in `launches` plus 1; or 0.
		uint32_t first_part; // A copy's, in `copies`.
		uint32_t hashed_after_ns; // Of a copy with no parts: lever then held its queue this
					  // long.
	};
	uint16_t parts;
	uint8_t kind;
	bool enqueued : 1; // Its times are only those of asking for it.
	bool on_queue : 1;
	bool has_id : 1; // It is in `op_ids`.
	bool superseded : 1;
	bool is_duplicate : 1; // Another view of one that is counted. Linking drops it.
	bool migrated : 1; // By unified memory.
	bool collective : 1; // A kernel of NCCL or RCCL; `bytes` is its message.
};

/** How a kernel was launched. What is not known is 0, or for the occupancy -1. */
struct gpu_launch {
	int64_t grid[3], block[3];
	int64_t registers, shared_bytes, occupancy_percent;
};

/** What a device's multiprocessors have room for, each. */
struct gpu_limits {
	uint32_t scope;
	int64_t device, units, threads, blocks, registers, shared_bytes;
};

/** See MARK_WAIT; or with no `waiter`, MARK_EVENT. */
struct gpu_wait {
	uint64_t owner; // The id of its call.
	union {
		uint64_t event;
		uint64_t before_call; // Of `awaited_queue`, only the work of calls with lower ids.
	};
	uint32_t scope;
	uint32_t queue, awaited_queue; // Or NONE.
	uint32_t next : 29; // Of the same call, plus 1.
	uint32_t waiter : 2;
	uint32_t by_event : 1;
};

/** Graph nodes, numbered as an operation's are. */
struct gpu_edge {
	uint32_t node, after;
};

/** The program's name for host memory, from some time on. */
struct gpu_array {
	int64_t time, bytes;
	uint64_t host;
	uint32_t name;
};

/** What comes apart from a copy: a CUDA call's arguments, or one variable of several in it. */
struct gpu_copy {
	struct work_id owner;
	uint64_t host, address, hash;
	int64_t bytes;
	uint32_t hashing_ns; // Unless the call that it was made in has that already.
};

/** One run of a zone in which calls were made. */
struct gpu_region {
	uint32_t site;
	int64_t ns;
};

struct gpu_device {
	uint64_t scope;
	int64_t number;
};

/** What linking found. With these, no pass need look through all the work for what it lacks. */
struct gpu_counts {
	int64_t of_kind[OP_KINDS];
	int64_t collectives, orphans, enqueued, unsized, hashed, unhashed;
	int64_t moved_bytes, migrated_bytes; // Between host and device; the second are a part.
	int64_t directives, unplaced; // Of the calls with no parent; the second lack a line.
};

/** Starts zeroed, but for the first three. */
struct gpu_work {
	struct catalog *catalog;
	bool keep_args;
	bool sole_reader; // Nothing else replays its traces, which may then free memory early.
	VECTOR(struct gpu_call) calls;
	VECTOR(struct gpu_op) ops; // After linking, in the order of issue.
	VECTOR(uint32_t) roots; // The calls with no parent, by start.
	VECTOR(uint32_t) args; // By call, in the catalog's strings, if they are kept.
	VECTOR(struct work_id) op_ids, call_causes; // Until linking.
	VECTOR(struct gpu_copy) copies;
	VECTOR(struct gpu_region) regions;
	VECTOR(struct gpu_wait) waits;
	VECTOR(struct gpu_edge) edges; // After linking, by node.
	VECTOR(struct gpu_array) arrays; // After linking, by time.
	VECTOR(struct gpu_limits) limits;
	VECTOR(uint8_t) queue_flags; // By queue.
	struct intern queues, nodes;
	struct intern launches; // struct gpu_launch
	struct intern threads; // A process in the catalog, and a tid.
	struct intern devices; // struct gpu_device
	struct intern handles; // Of OpenCL's memory objects, which get made-up addresses.
	struct gpu_counts counts;
	uint32_t traces;
	uint32_t scopes; // More than any of their numbers.
	int64_t origin;
	int64_t hashing_ns; // What lever added to the calls.
	bool filtered; // By the options of `lever record`.
	bool thinned; // Someone has taken most of the calls out of PyTorch's trace.
	bool gave_out; // Some device address went to code that is not traced, first at this time:
	int64_t gave_out_at;
	bool uses_mpi; // Which may be given device addresses.
};

static inline bool gpu_work_is_partial(const struct gpu_work *work)
{
	return work->filtered || work->thinned;
}

/** Returns 0 or an errno value. */
int gpu_work_add(struct gpu_work *work, struct source *source);

/** After the last trace: join each operation to its call, by id. */
void gpu_work_link(struct gpu_work *work);

void gpu_work_deinit(struct gpu_work *work);

/** Quick for items that are nearly in order, as a trace's are. */
#define SORT_EVENTS(vector, compare)                                                            \
	do {                                                                                    \
		AUTO_FREE void *spare_ =                                                        \
			allocate((vector)->count / 2 + 1, sizeof(*(vector)->items));            \
		sort_items((vector)->items, (vector)->count, sizeof(*(vector)->items), compare, \
			   spare_);                                                             \
	} while (0)

/** For sorting indexes by a time. */
struct timed {
	int64_t time;
	uint32_t index;
};

static inline int timed_by_time(const void *left, const void *right)
{
	return COMPARE(((const struct timed *)left)->time, ((const struct timed *)right)->time);
}

static inline void add_hashing(uint32_t *sum, uint64_t ns)
{
	*sum += (uint32_t)LESSER(ns, UINT32_MAX - *sum);
}

static inline int64_t op_ns(const struct gpu_op *op)
{
	return op->end - op->start;
}

/** Whether it moves data between the host and the device. */
static inline bool op_crosses(const struct gpu_op *op)
{
	return op->kind == OP_H2D || op->kind == OP_D2H;
}

static inline bool op_is_copy(const struct gpu_op *op)
{
	return op->kind == OP_H2D || op->kind == OP_D2H || op->kind == OP_D2D;
}

/** False for a batch, whose time is that of the work in it. */
static inline bool op_is_own_step(const struct gpu_op *op)
{
	return op->kind != OP_OTHER || op->bytes >= 0;
}

/** NULL if nothing is known of it. */
static inline const struct gpu_launch *launch_of(const struct gpu_work *work, uint32_t launch)
{
	return launch ? (const void *)intern_get(&work->launches, launch - 1).data : NULL;
}

/** Its grid and block in words, to be freed; "" if they are not known. */
char *gpu_show_shape(const struct gpu_launch *launch);

static inline uint32_t op_place(const struct gpu_work *work, const struct gpu_op *op)
{
	return op->call == NONE ? op->site : work->calls.items[op->call].place;
}

/** Sums stop at the limit, which only a damaged trace reaches. */
static inline void add_to(int64_t *sum, int64_t value)
{
	*sum = LESSER(*sum + LESSER(GREATER(value, 0), TIME_MAX), TIME_MAX);
}

/** The columns "file" and "line" for a site, which may have neither. */
void gpu_put_place(struct table *table, const struct catalog *catalog, uint32_t site);

#endif
