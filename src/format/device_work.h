/*
 * How agents describe device work, so that one analysis reads it from any of them.
 *
 * A call that the program makes is a zone with one of the CALL_ categories, an id, and
 * FIELD_BLOCKING if it waits for the device. What the device does for it is a span with one of the
 * WORK_ categories and that id as its cause. A kernel's span has the kernel's name.
 *
 * A queue is a FIELD_QUEUE of a FIELD_DEVICE in one process. Work with FIELD_QUEUE runs in the
 * order of its calls; work without is over when its call returns.
 *
 * | On work          | Means                                                                     |
 * |------------------|---------------------------------------------------------------------------|
 * | FIELD_ENQUEUED   | Its times are only those of asking for it                                 |
 * | FIELD_HASH       | Of the bytes as they were copied. Left out if they may yet have changed   |
 * | FIELD_ARRAY      | The program's name for the data; see also MARK_ARRAY                      |
 * | FIELD_MIGRATED   | A WORK_H2D, _D2H or _D2D that unified memory made. It needs no cause      |
 * | FIELD_GRAPH      | It is of that graph's launch, as FIELD_NODE; see MARK_GRAPH_EDGE          |
 * | FIELD_REGISTERS  | A kernel's, for each thread                                               |
 * | FIELD_SHARED     | A kernel's bytes of shared memory for each block, static and dynamic      |
 */
#ifndef LEVER_FORMAT_DEVICE_WORK_H
#define LEVER_FORMAT_DEVICE_WORK_H

#define CALL_OPENACC "openacc"
#define CALL_OPENMP "openmp" // "omp target", then nothing, "enter data", "exit data" or "update".
#define CALL_CUDA_RUNTIME "cuda_runtime"
#define CALL_CUDA_DRIVER "cuda_driver"
#define CALL_OPENCL "opencl"
#define CALL_VULKAN "vulkan"

#define WORK_ALLOC "device_alloc"
#define WORK_H2D "device_h2d"
#define WORK_KERNEL "device_kernel"
#define WORK_D2H "device_d2h"
#define WORK_D2D "device_d2d"
#define WORK_MEMSET "device_memset"
#define WORK_FREE "device_free"
#define WORK_OTHER "device_other" // Such as a mapping, or a batch that holds kernels.
#define WORK_WAIT "device_wait" // Its cause waited for the device. With FIELD_WAITER, a MARK_WAIT.

// Marks.
#define MARK_COPY "device_copy_arguments" // Addresses for the copy of the call in FIELD_CALL.
#define MARK_PART "device_copy_part" // Data of the copy with the id in FIELD_CALL.
#define MARK_FILTERED "device_filtered"

/**
 * The call in FIELD_CALL made or recorded FIELD_EVENT, on FIELD_QUEUE of FIELD_DEVICE. The event
 * stands for that call's own work or, if it has none, for all that came before on the queue. A call
 * may have these three fields itself, in the place of a mark. Events may be used again: a wait is
 * for the latest call that gave the event before the wait's own call began.
 */
#define MARK_EVENT "device_event"

/**
 * One thing that the call in FIELD_CALL makes FIELD_WAITER wait for; a call may have many. That is
 * FIELD_EVENT; or else all that is so far on FIELD_AWAITED_QUEUE of FIELD_DEVICE; or else on all of
 * FIELD_DEVICE; or else on every device. An event that no call gave, such as a user's, is a wait of
 * unknown cause. A call may have the fields of one wait itself, in the place of a mark. What a call
 * with BLOCKS_FOR_EARLIER_WORK and no such wait was waiting for is worked out from the times.
 */
#define MARK_WAIT "device_wait_for"

enum waiter {
	WAITER_HOST = 1, // The call does not go on until then.
	WAITER_WORK, // Its own work, or its event, as with OpenCL's wait lists.
	WAITER_QUEUE, // All later work on FIELD_QUEUE of FIELD_DEVICE, its own included.
};

/** FIELD_QUEUE of FIELD_DEVICE has FIELD_QUEUE_FLAGS. */
#define MARK_QUEUE "device_queue"

enum queue_flag {
	QUEUE_LEGACY_DEFAULT = 1, // CUDA's: it and the device's QUEUE_BLOCKING ones take turns.
	QUEUE_BLOCKING = 2, // A CUDA stream made without cudaStreamNonBlocking.
	QUEUE_OUT_OF_ORDER = 4, // Its work waits only for what MARK_WAIT says.
};

/** FIELD_NODE of a graph runs after FIELD_AFTER_NODE. With no such marks, the times must tell. */
#define MARK_GRAPH_EDGE "device_graph_edge"

/**
 * From now on, FIELD_BYTES at FIELD_HOST are the array that has this mark's name. A mark whose name
 * is empty says nothing, and ARRAY_UNNAMED takes the earlier name away.
 */
#define MARK_ARRAY "device_array"
#define ARRAY_UNNAMED "(array)"

/**
 * Code that is not traced may from now on use the allocation that FIELD_ADDRESS (and FIELD_OFFSET)
 * is in, as after cudaIpcGetMemHandle() or a CUDA-aware MPI call. With no address, any allocation.
 */
#define MARK_GIVEN_OUT "device_address_given_out"

/**
 * What FIELD_DEVICE has room for, from which occupancy follows: FIELD_UNITS multiprocessors, each
 * with FIELD_UNIT_THREADS, FIELD_UNIT_BLOCKS, FIELD_REGISTERS and FIELD_SHARED bytes.
 */
#define MARK_DEVICE "device_limits"

enum blocking { BLOCKS_FOR_OWN_WORK = 1, BLOCKS_FOR_EARLIER_WORK };

/** Smaller copies are neither hashed nor called wasted: runtimes make them for their own ends. */
#define HASHED_MIN 1024

/** How `lever record` tells agents what to do: enum work_option, a colon, the least copy to keep.
 */
#define WORK_VARIABLE "LEVER_GPU"

enum work_option {
	KEEP_ALLOC = 1,
	KEEP_COPY = 2,
	KEEP_LAUNCH = 4,
	KEEP_WAIT = 8,
	KEEP_OTHER = 16,
	KEEP_ALL = 31,
	OPTION_HASH = 32,
	OPTION_WHOLE_GRAPHS = 64,
};

#endif
