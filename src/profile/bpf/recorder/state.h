/* The recorder's maps, and what it keeps for each task that it follows. */
#ifndef LEVER_PROFILE_BPF_RECORDER_STATE_H
#define LEVER_PROFILE_BPF_RECORDER_STATE_H

#include "profile/bpf/maps.h"
#include "profile/bpf/recorder/records.h"

#define MEMO_FRAMES 40
#define MEMO_SETS 8
#define MEMO_WAYS 4
#define WINDOW_WORDS 256

/** A stack's id holds while the same return addresses lie in the same slots, under one pc and sp.
 */
struct stack_memo {
	uint64_t stack;
	uint64_t returns; // A hash of those addresses.
	uint16_t count, near_count; // Of the slots, and of those within the window.
	uint16_t slots[MEMO_FRAMES]; // In words above the stack pointer.
};

struct wake {
	int64_t time;
	uint64_t stack;
	uint32_t tid;
	bool has_ended;
};

struct task_state {
	bool on; // It has begun, and not ended.
	bool in_call;
	bool maps_code; // In that call.
	bool in_hook; // Of a system call.
	int64_t preempted_at; // Within that; or 0.
	bool busy; // A system call's hook is taking its stack, so one that interrupts that does
		   // not.
	struct space_claim space; // Kept by a process's first thread.
	int64_t earlier_cpu_ns;
	int64_t seen_cpu_ns, seen_at; // The kernel's count lags, so it is carried on from here.
	int64_t in_line_ns; // Of its whole life, by the kernel's count, as its wait began.
	uint64_t arguments[3], file; // Of the call that it is in.
	uint64_t call_stack; // Or 0, until that is needed.
	struct call_report record; // Of that call, and of the wait that has not been written yet.
	struct wake wake; // The latest, since it last got a core.

	uint32_t next_way;
	uint64_t memo_keys[MEMO_SETS * MEMO_WAYS];
	struct stack_memo memos[MEMO_SETS * MEMO_WAYS];
};

/** Too large for a BPF stack. */
struct scratch {
	struct unwinding first, at;
	uint64_t top; // Of the stack, if that is known.
	struct stack_memo memo;
	bool needs_copy;
	uint64_t window[WINDOW_WORDS]; // The stack's innermost words.
	union {
		struct report_head head;
		struct stack_report stack;
		struct copy_report copy;
		struct sample_report sample;
		struct call_report call;
	};
};

/** A hook may interrupt only those of another level, so each core has scratch for each level. */
enum level { LEVEL_ENTER, LEVEL_RETURN, LEVEL_INTERRUPTS_OFF, LEVELS };

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, LEVELS);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(struct scratch));
} scratch_map SEC(".maps");

SINGLE(BPF_MAP_TYPE_ARRAY, struct recorder_shm, BPF_F_MMAPABLE) recorder_map SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} task_states SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(uint32_t));
} rings SEC(".maps");

#define get_shm() ((struct recorder_shm *)bpf_map_lookup_elem(&recorder_map, &(uint32_t){ 0 }))
#define get_scratch(level) \
	((struct scratch *)bpf_map_lookup_elem(&scratch_map, &(uint32_t){ level }))
#define get_time() ((int64_t)bpf_ktime_get_ns())

/** NULL unless it is being followed, or was. */
INLINE struct task_state *any_state_of(struct task_struct *task)
{
	return bpf_task_storage_get(&task_states, task, 0, 0);
}

/** NULL unless it is being followed. All hooks stop at one moment, though they go one by one. */
INLINE struct task_state *state_of(struct task_struct *task)
{
	struct task_state *state = any_state_of(task);
	struct recorder_shm *shm = state && state->on ? get_shm() : 0;
	return shm && !shm->ended_at ? state : 0;
}

INLINE struct report_head head_of(const struct task_state *me, enum report_type type, int64_t time)
{
	return (struct report_head){
		.type = type, .pid = me->record.head.pid, .tid = me->record.head.tid, .time = time
	};
}

/** Write the first `size` bytes of `*record`. The ring counts what it has no room for. */
#define OUTPUT(context, record, size)                                                             \
	({                                                                                        \
		uint64_t size_ = (size);                                                          \
		__asm__ volatile("" : "+r"(size_)); /* Or the compiler may drop the test. */      \
		if (size_ <= sizeof(*(record)))                                                   \
			bpf_perf_event_output(context, &rings, BPF_F_CURRENT_CPU, record, size_); \
	})

#endif
