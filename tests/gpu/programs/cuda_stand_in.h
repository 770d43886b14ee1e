/* How test programs make the stand-in for CUDA report work. */
#ifndef CUDA_STAND_IN_H
#define CUDA_STAND_IN_H

#include <cupti.h>
#include <stdbool.h>

// The real CUPTI steps through a buffer by the sizes of its own version's records.
#define KERNEL_RECORD CUpti_ActivityKernel10
#define COPY_RECORD CUpti_ActivityMemcpy6
#define MEMORY_RECORD CUpti_ActivityMemory4
#define WAIT_RECORD CUpti_ActivitySynchronization2
#define EVENT_RECORD CUpti_ActivityCudaEvent2
#define GRAPH_RECORD CUpti_ActivityGraphTrace2
#define CONTEXT_RECORD CUpti_ActivityContext3
#define MIGRATION_RECORD CUpti_ActivityUnifiedMemoryCounter3

#define CONTEXT_ID 1
#define DEFAULT_STREAM 7

/** Load the agent, as the driver does. */
void stand_in_start(void);
uint64_t stand_in_now(void);
void stand_in_fail(void);
void stand_in_drop(size_t count);
void stand_in_put(const void *record, size_t size);
#define PUT(type, ...) stand_in_put(&(type){ __VA_ARGS__ }, sizeof(type))

/** Returns its correlation id. `parameters` may be NULL. */
uint32_t stand_in_call(CUpti_ActivityKind kind, CUpti_CallbackId id, uint64_t start, uint64_t end,
		       const void *parameters);

/** A node's handle is its id. */
void stand_in_graph(CUpti_CallbackId id, CUpti_GraphData data);

/** A call and its work, for the stand-in OpenACC device, whose kinds are alloc, h2d, kernel, d2h
 * and free. */
void stand_in_work(int kind, size_t size);

// As in nccl.h.
enum { NCCL_HALF = 6, NCCL_FLOAT = 7 };
int ncclGroupStart(void);
int ncclGroupEnd(void);
int ncclCommCount(const void *communicator, int *ret);
int ncclAllGather(const void *from, void *to, size_t count, int type, void *communicator,
		  void *stream);
int ncclSend(const void *from, size_t count, int type, int peer, void *communicator, void *stream);
int ncclRecv(void *to, size_t count, int type, int peer, void *communicator, void *stream);

#endif
