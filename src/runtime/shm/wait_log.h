/*
 * The log in which the agent of `lever record --waits` tells the tool what each thread calls.
 *
 * It is a pool of blocks in shared memory. Each thread writes a *stream*: a chain of blocks, which
 * the tool reads in place and gives back. No thread waits for another or for the tool, and what a
 * thread has written outlives it. The program can scribble on it, so the tool checks what it reads.
 */
#ifndef LEVER_RUNTIME_SHM_WAIT_LOG_H
#define LEVER_RUNTIME_SHM_WAIT_LOG_H

#include "runtime/shm/frame_step.h"

#define LOG_BLOCK_BYTES 4096
#define LOG_BLOCKS_MAX (1u << 18)
#define LOG_STREAM_END UINT32_MAX // As a block's `next`: its thread will write no more.
#define LOG_STACKS 4096 // A stream's stacks are numbered from 1, and the latest this many hold.
#define LOG_FRAMES_MAX 512
#define LOG_PIECE_BYTES 256u
#define LOG_IMAGE_PIECES 256
#define LOG_IMAGE_BYTES (LOG_IMAGE_PIECES * LOG_PIECE_BYTES)
#define LOG_COPY_BYTES_MAX (LOG_IMAGE_BYTES - LOG_PIECE_BYTES)

/** A call that took less than this did not enter the kernel, so it woke nobody and did not block.
 */
#define BRIEF_NS 700

/** An object is an address in the caller's process; with this bit, it is the same in all. */
#define OBJECT_SHARED (1ull << 63)

enum log_type {
	LOG_START, // struct log_start
	LOG_END, // struct log_number: the thread's pthread_t.
	LOG_EXIT, // It ends its process.
	LOG_CREATE, // It is about to make a thread or a process, from `stack`.
	LOG_CLOCK, // struct log_clock
	LOG_SAMPLE, // struct log_sample
	LOG_NOTE, // struct log_note
	LOG_COUNTER, // struct log_number: a progress point whose counter the program adds to
		     // itself.
	// These only define what later records refer to, and their `time` is 0.
	LOG_MAPPING, // struct log_mapping
	LOG_STACK, // struct log_stack
	LOG_COPY, // struct log_copy
	LOG_REGISTERS, // struct log_registers
	LOG_SUMS, // struct log_number: a new block of sums. With 0, those so far are final.
	LOG_NAME, // struct log_name
	LOG_CALL, // struct log_call. An enum call_kind is added to this.
};

/** What a call's `object`, `other`, `amount` and `limit` are is as for the trace's enum sync_op. */
enum call_kind {
	CALL_LOCK,
	CALL_READ_LOCK,
	CALL_UNLOCK, // `other` is when the lock was taken, and `stack` is where.
	CALL_CONDITION, // `amount` is when the lock was taken.
	CALL_SIGNAL,
	CALL_BROADCAST,
	CALL_POST,
	CALL_TAKE,
	CALL_BARRIER,
	CALL_JOIN, // `object` is a pthread_t.
	CALL_REAP, // `other` is the pid, or 0 if that is unknown.
	CALL_FUTEX_WAIT,
	CALL_FUTEX_WAKE,
	CALL_WRITE,
	CALL_READ,
	CALL_CLOSE,
	CALL_POLL,
	CALL_SLEEP,
	// For these of OpenMP, `other` is the team, and `object` only tells who waits for whom.
	CALL_TEAM_START,
	CALL_TEAM_ENTER,
	CALL_TEAM_LEAVE,
	CALL_TEAM_END,
	CALL_TEAM_BARRIER,
	CALL_TEAM_IDLE, // Any other wait within an OpenMP runtime.
	CALL_CHUNK,
	CALL_PROGRESS, // `object` is the point's number plus 1, and `limit` an enum visit.
	CALL_FILE,
	CALL_AWAIT_SIGNAL, // Or a message of System V or POSIX.
	CALL_SEND_SIGNAL,
	CALL_KINDS,
};

enum call_flag {
	CALL_FAILED = 1,
	CALL_WAIT_ONLY = 2, // It is no meeting, or is in a sum. It is here as it may have blocked.
	CALL_ON_SOCKET = 4,
	CALL_ON_TIMER = 8,
};

struct log_head {
	uint16_t size; // Of the whole record: a multiple of 8.
	uint8_t type; // enum log_type
	uint8_t flags; // enum call_flag, enum sample_flag or enum clock_flag
	uint32_t stack;
	int64_t time; // By CLOCK_MONOTONIC. For a call, its start.
};

struct log_call {
	struct log_head head;
	int64_t end; // 0 if it has only begun. It is then logged again when it ends.
	uint64_t object, other;
	uint64_t held; // The innermost lock that the thread held, or 0.
	int64_t amount, limit;
	int64_t due; // When its time ran out, if it did; or 0.
};

struct log_number {
	struct log_head head;
	uint64_t value;
};

/** `stack` is the creator's, in the creator's stream. */
struct log_start {
	struct log_head head;
	int64_t created_at; // 0 if the process has just been exec'd.
	uint32_t creator; // A thread's id; after an exec, the parent process's.
	uint32_t program; // A module.
};

enum clock_flag {
	CLOCK_AFTER_CALL = 1, // It was read at the end of the call, or the start, that follows.
	CLOCK_SLEPT = 2, // Since the last reading the thread has blocked, besides in earlier calls.
	CLOCK_RAN_ON = 4, // It has not. With neither flag, that is unknown.
};

/** A reading of the thread's CPU time. */
struct log_clock {
	struct log_head head;
	int64_t at, cpu_ns;
};

/** Its stack is the latest with the number 0. With no weight, it only names the thread. */
struct log_sample {
	struct log_head head;
	int64_t weight_ns;
	char thread[16];
};

#define NOTE_VALUES 4

struct log_note {
	struct log_head head;
	uint64_t values[NOTE_VALUES];
};

struct log_mapping {
	struct log_head head;
	uint64_t start, size, bias;
	uint32_t module;
};

struct log_stack {
	struct log_head head;
	uint32_t depth;
	uint32_t places[];
};

/**
 * Where the tool has not made the tables for a stack yet, the thread does not wait for them. It
 * logs a copy of its stack in pieces, and then its registers, and the tool unwinds that. Both keep
 * an *image*, which has each byte at its address modulo LOG_IMAGE_BYTES, and only the pieces that
 * have changed are logged.
 */
struct log_copy {
	struct log_head head;
	uint64_t offset; // In the image.
	char bytes[];
};

struct log_registers {
	struct log_head head;
	struct frame frame;
	uint64_t link;
	uint32_t size; // Of the copy.
	uint32_t exact; // As in struct unwind.
};

struct log_name {
	struct log_head head;
	uint64_t object;
	char text[];
};

/** The calls of one kind from one stack to one object. The thread adds to it in place. */
struct log_sum {
	uint32_t stack;
	uint8_t kind; // enum call_kind
	uint8_t is_mixed; // The calls were to many objects, of which `object` is one.
	uint8_t limit;
	uint64_t object;
	int64_t first, last; // Times.
	int64_t count;
	int64_t amount; // For a lock, how many of the calls found it taken.
	int64_t wait_ns, held_ns;
};

#define LOG_BLOCK_HEAD_BYTES 128
#define LOG_BLOCK_ROOM (LOG_BLOCK_BYTES - LOG_BLOCK_HEAD_BYTES)

struct log_block {
	uint32_t used; // Bytes of whole records, or of sums.
	uint32_t next; // Set once `used` is final.
	// In a stream's first block:
	uint32_t earlier; // That of the stream that began before it, or 0.
	uint32_t pid, tid;
	/** The call that the thread is in, unless `head.time` is 0. That is stored last. */
	struct log_call open;
	char data[LOG_BLOCK_ROOM] __attribute__((aligned(LOG_BLOCK_HEAD_BYTES)));
};

enum log_tally {
	LOG_LOST_RECORDS, // There was no free block.
	LOG_UNRECORDED_THREADS,
	LOG_SHORTENED_STACKS, // Only the call site was logged, as walks were costing too much.
	LOG_TALLIES,
};

struct wait_log {
	uint64_t id; // That of the struct sampler_shm.
	uint32_t block_count;
	uint32_t records_calls, records_samples;
	uint32_t reads_clocks; // The tool sees no context switches, so threads log their CPU time.
	uint64_t ns_per_tick; // Of the processor's counter, times 2^32; or 0 if that is not steady.
	uint64_t tallies[LOG_TALLIES];
	uint32_t newest
		OWN_LINE; // The first block of the latest stream that the tool has not seen.

	// The two ends of a Unix socket find each other here. Only agents use these.
	uint32_t connects_made OWN_LINE;
	struct log_connect {
		uint64_t key, inode;
	} connects[1024];
	struct log_peer {
		uint64_t inode, first_end;
	} peers[1u << 16];

	uint64_t taken[LOG_BLOCKS_MAX / 64]; // A bit for each block. Block 0 is never free.
	struct log_block blocks[] __attribute__((aligned(LOG_BLOCK_BYTES)));
};

#endif
