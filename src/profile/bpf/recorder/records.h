/*
 * What the recorder in the kernel shares with the tool. It writes records to a perf ring for each
 * core, among the kernel's own records of mappings and names. Pids are as the tool sees them.
 */
#ifndef LEVER_PROFILE_BPF_RECORDER_RECORDS_H
#define LEVER_PROFILE_BPF_RECORDER_RECORDS_H

#include "profile/bpf/unwinding.h"

#define CALL_NUMBERS 512
#define RULE_BYTES (4u << 20)
#define INNER_FRAMES 512 // A stack that is deeper than these two keeps both of its ends.
#define OUTER_FRAMES 128
#define COPY_BYTES (28u << 10)
#define KERNEL_FRAMES 64
#define FILE_NAME_BYTES 64
#define SYMBOL_BYTES 128

/** What the recorder makes of a system call. Unless noted, a descriptor is its first argument. */
enum call_class {
	CLASS_OTHER,
	CLASS_PATH, // It names a file.
	CLASS_SIGNAL_WAIT,
	// From here on, the stack is taken as the call begins.
	CLASS_PLACE, // It may wake a thread, or leave no stack to look at.
	CLASS_FORK,
	CLASS_VFORK,
	CLASS_CLONE,
	CLASS_CLONE3,
	// From here on, the call has a record whether or not it blocks.
	CLASS_FUTEX,
	CLASS_FUTEX_MANY,
	CLASS_SEMAPHORES,
	CLASS_SLEEP,
	CLASS_WAIT4,
	CLASS_WAITID,
	CLASS_POLL,
	CLASS_PPOLL,
	CLASS_SELECT,
	CLASS_PSELECT,
	CLASS_EPOLL,
	CLASS_EPOLL2,
	// From here on, it has an object as it begins.
	CLASS_READ,
	CLASS_READV,
	CLASS_RECVFROM,
	CLASS_RECVMSG,
	CLASS_SPLICE, // It reads, and writes to its third argument.
	CLASS_ACCEPT,
	CLASS_DESCRIPTOR, // Any other use of one.
	// From here on, that is the direction in which the caller writes.
	CLASS_WRITE,
	CLASS_SENDFILE, // It also reads from its second argument.
	CLASS_CONNECT,
	CLASS_CLOSE,
};

enum object_type {
	ON_NOTHING,
	ON_ADDRESS, // `key` is an address in the process.
	ON_SHARED_MEMORY, // Memory that processes share.
	ON_FILE,
	ON_PIPE,
	ON_SOCKET,
	ON_LISTENER,
	ON_EVENTFD,
	ON_TIMERFD,
};

struct kernel_object {
	uint64_t key; // Tells it from others of its type, while it exists.
	uint64_t peer; // The key of a socket's other end, or 0; or the address of shared memory.
	uint32_t inode;
	uint16_t port; // The lower one of an Internet socket's two, or 0.
	uint8_t type; // enum object_type
	bool written; // The direction that leads away from this end of a socket.
};

struct system_call {
	int64_t since;
	struct kernel_object object;
	// As in a struct sync. But `limit` is the third argument of a futex call, and in pages for
	// a pipe.
	int64_t amount, limit;
	int32_t error; // An errno value, or 0.
	uint16_t operation; // A futex call's; or 1 if any child would do, or if a fork is a vfork.
	uint8_t class; // enum call_class
};

/** One stretch off the CPU. */
struct off_cpu {
	int64_t since, woken_at, until;
	uint64_t waker_stack;
	uint32_t waker; // A tid, or 0.
	uint32_t kernel_depth;
};

enum report_type {
	REPORT_STACK,
	REPORT_COPY,
	REPORT_SAMPLE,
	REPORT_CALL,
	REPORT_START,
	REPORT_EXEC,
	REPORT_END,
};

enum report_flag {
	REPORT_RETURNED = 1, // A call_report's `call` is over, and so is an event too.
	REPORT_WAITED = 2, // It has a `wait`.
	REPORT_BLOCKED = 4, // Without this, it was in line for a core all along.
	REPORT_FAULTED = 8, // It blocked outside any system call.
	REPORT_WAKER_ENDED = 16,
	REPORT_UNFINISHED = 32, // The thread was killed, or the recording is over.
	REPORT_UNREAD = 64, // A copy_report has only the registers of a thread that is blocked.
	REPORT_32_BIT = 128,
	REPORT_UNINTERRUPTIBLE = 256,
};

struct report_head {
	uint16_t type; // enum report_type
	uint16_t flags; // enum report_flag
	uint32_t pid, tid;
	uint32_t cpu;
	int64_t time;
	uint64_t stack; // Its id, from an earlier stack_report or copy_report; or 0.
};

/** A stack that was walked in the kernel. Each address lies within its frame's instruction. */
struct stack_report {
	struct report_head head;
	uint32_t depth; // Those beyond INNER_FRAMES are in a ring.
	uint32_t flags; // enum sample_flag
	uint64_t addresses[INNER_FRAMES + OUTER_FRAMES];
};

/** A stack that the tool has to walk, as a table was missing. */
struct copy_report {
	struct report_head head;
	struct space_claim space;
	uint64_t pc, sp, fp, link;
	uint64_t size;
	char bytes[COPY_BYTES];
};

struct sample_report {
	struct report_head head;
	uint64_t kernel_depth;
	uint64_t kernel_frames[KERNEL_FRAMES];
};

/** A system call, a wait, or a call and its last wait. It ends after the last part that it needs.
 */
struct call_report {
	struct report_head head;
	struct system_call call;
	struct off_cpu wait;
	char file_name[FILE_NAME_BYTES];
	uint64_t kernel_frames[KERNEL_FRAMES];
};

/** A thread's start, exec or end. */
struct life_report {
	struct report_head head; // A start's stack is its creator's.
	int64_t cpu_ns; // Since it was first followed, or since its last exec.
	uint32_t creator; // A tid, or 0. For an exec, the thread's own until then.
	char name[16];
};

struct recorder_shm {
	uint8_t call_classes[CALL_NUMBERS];
	uint32_t page_shift;
	uint32_t memo_epoch; // The tool raises it when it may have forgotten a stack's id.
	int64_t ended_at; // 0 until the recording ends.
	uint64_t unfollowed; // Threads for which the kernel had no memory.
	char symbol[SYMBOL_BYTES]; // The answer of the program `name_symbol`.

	// As in sampler_shm, of which the tool copies the rules that are asked for.
	uint32_t request_count;
	uint64_t chunk_keys[CHUNKS_MAX];
	uint32_t requests[CHUNKS_MAX];
	struct chunk chunks[CHUNKS_MAX];
	char tables[RULE_BYTES + sizeof(struct rule)];
};

#endif
