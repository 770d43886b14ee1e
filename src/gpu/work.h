/* A trace's calls and the device work that they caused, from lever's agents or from PyTorch. */
#ifndef LEVER_GPU_WORK_H
#define LEVER_GPU_WORK_H

#include "format/device_work.h"
#include "trace/trace.h"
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
struct work_id {
	uint64_t scope, id;
};

struct gpu_call {
	int64_t start, end;
	struct work_id id;
	uint64_t cause;
	int64_t bytes; // Asked for; -1 if it does not say.
	uint32_t site;
	uint32_t place; // The site to blame: its own if that has a line, else its zone's.
	uint32_t region; // The innermost zone around it, or NONE.
	uint32_t thread; // In `threads`.
	uint32_t parent; // The call that it was made within, or NONE.
	uint32_t via; // The operation that it was made within, or NONE.
	uint32_t first_op; // Only a call with no parent has any.
	uint32_t args; // In the catalog's strings, if they are kept.
	uint32_t first_wait; // In `waits`; only a call with no parent has any.
	uint8_t blocking; // enum blocking, or 0.
	bool is_directive : 1; // Of OpenACC or OpenMP.
	bool is_openmp : 1;
	bool polls : 1; // It asks whether work is over.
	bool may_wait : 1; // The driver may have it wait for earlier work.
	bool waits_for_event : 1; // It has a stream do so.
	bool never_stages : 1; // Its async copies do not hold it up.
	bool maps_data : 1; // Its small copies may be the runtime's own, of pointers and
			    // descriptors.
	bool exposes_memory : 1; // Code that the trace does not show may then use the device's
				 // data.
};

struct gpu_op {
	int64_t start, end;
	int64_t issued; // When the host asked for it.
	struct work_id id;
	uint64_t cause;
	int64_t bytes; // -1 if unknown.
	int64_t hashing_ns;
	uint64_t host, address, hash; // 0 if unknown.
	uint32_t site;
	uint32_t track;
	uint32_t device; // In `devices`; until linking, its number.
	uint32_t call; // The outermost that caused it, or NONE.
	uint32_t next; // Of the same call.
	uint32_t queue; // In `queues`, or NONE.
	uint32_t node; // Of a graph, in `nodes` plus 1; or 0.
	uint32_t launch; // A kernel's, in `launches` plus 1; or 0.
	uint32_t first_part, parts; // In `copies`.
	uint8_t kind;
	bool enqueued; // Its times are only those of asking for it.
	bool on_queue;
	bool superseded : 1;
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
	uint64_t scope;
	int64_t device, units, threads, blocks, registers, shared_bytes;
};

/** See MARK_WAIT; or with no `waiter`, MARK_EVENT. */
struct gpu_wait {
	struct work_id owner;
	uint64_t event;
	uint64_t before_call; // Of `awaited_queue`, only the work of calls with lower ids; or 0.
	uint32_t queue, awaited_queue; // Or NONE.
	uint32_t next; // Of the same call.
	uint8_t waiter;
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
	int64_t bytes, hashing_ns;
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

/** Starts zeroed, but for the first two. */
struct gpu_work {
	struct catalog *catalog;
	bool keep_args;
	VECTOR(struct gpu_call) calls;
	VECTOR(struct gpu_op) ops; // After linking, in the order of issue.
	VECTOR(uint32_t) roots; // The calls with no parent, by start.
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
	uint64_t traces;
	int64_t origin;
	int64_t hashing_ns; // What lever added to the calls.
	bool filtered;
	bool gave_out; // Some device address went to code that is not traced, first at this time:
	int64_t gave_out_at;
	bool uses_mpi; // Which may be given device addresses.
};

/** Returns 0 or an errno value. */
int gpu_work_add(struct gpu_work *work, struct source *source);

/** After the last trace: join each operation to its call, by id. */
void gpu_work_link(struct gpu_work *work);

void gpu_work_deinit(struct gpu_work *work);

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
