/* Fills in a task's struct system_call, as a system call begins and as it returns. */
#ifndef LEVER_PROFILE_BPF_RECORDER_CALLS_H
#define LEVER_PROFILE_BPF_RECORDER_CALLS_H

#include "profile/bpf/recorder/objects.h"
#include "profile/bpf/scope.h"

#define SEARCHED_MAX 1024 // Descriptors, for the first that is ready.
#define ERRNO_MAX 4095
#define INFO_PID_OFFSET 16 // Of si_pid, in a siginfo_t.

INLINE uint64_t user_word(uint64_t address)
{
	uint64_t word = 0;
	bpf_probe_read_user(&word, sizeof(word), (const void *)address);
	return word;
}

/** From a struct timespec or timeval, whose second member is in `unit_ns`. */
INLINE int64_t timeout_at(uint64_t address, int64_t unit_ns)
{
	uint64_t seconds = user_word(address);
	return !address || seconds >> 32 ? INT64_MAX :
					   (int64_t)seconds * 1000 * NS_PER_MS +
						   (int64_t)user_word(address + 8) * unit_ns;
}

INLINE int64_t timeout_of(enum call_class class, const uint64_t *arguments)
{
	int32_t ms = (int32_t)(class == CLASS_POLL ? arguments[2] : arguments[3]);
	if (class == CLASS_POLL || class == CLASS_EPOLL)
		return ms < 0 ? INT64_MAX : ms * NS_PER_MS;
	if (class == CLASS_SELECT || class == CLASS_PSELECT)
		return timeout_at(arguments[4], class == CLASS_SELECT ? 1000 : 1);
	return timeout_at(class == CLASS_PPOLL ? arguments[2] : arguments[3], 1);
}

INLINE enum call_class class_of(struct pt_regs *registers, long number)
{
	struct recorder_shm *shm = get_shm();
	return shm && (unsigned long)number < CALL_NUMBERS && !IS_32_BIT(registers) ?
		       shm->call_classes[WITHIN(number, CALL_NUMBERS)] :
		       CLASS_OTHER;
}

/** It may have been in the call for a while, if it is not the current task. */
INLINE void begin_call(struct task_state *me, struct task_struct *task, enum call_class class,
		       const uint64_t *arguments)
{
	struct system_call *call = &me->record.call;
	me->file = 0;
	for (int i = 0; i < 3; i++)
		me->arguments[i] = arguments[i];
	// A look at a socket takes nothing from it.
	if ((class == CLASS_RECVFROM && arguments[3] & MSG_PEEK) ||
	    (class == CLASS_RECVMSG && arguments[2] & MSG_PEEK))
		class = CLASS_DESCRIPTOR;
	*call = (struct system_call){ .class = class };
	STORE(&me->call_stack, 0);
	STORE(&me->in_call, true);
	if (class >= CLASS_READ) {
		call->object.written = class >= CLASS_WRITE;
		call->limit =
			class == CLASS_READ || class == CLASS_RECVFROM ? (int64_t)arguments[2] : 0;
		me->file = find_file(address_of(task), (uint32_t)arguments[0]);
		describe_file(call, me->file);
	} else if (class >= CLASS_POLL) {
		call->limit = timeout_of(class, arguments);
	} else if (class == CLASS_FUTEX) {
		call->operation = (uint16_t)arguments[1];
		call->limit = (int32_t)arguments[2];
		describe_futex(call, task, arguments[0]);
	} else if (class == CLASS_WAIT4 || class == CLASS_WAITID) {
		call->operation = class == CLASS_WAIT4 ?
					  (int32_t)arguments[0] <= 0 :
					  arguments[0] == P_ALL || arguments[0] == P_PGID;
	} else if (class >= CLASS_VFORK && class <= CLASS_CLONE3) {
		call->operation = class == CLASS_VFORK ||
				  (class == CLASS_CLONE ? arguments[0] : user_word(arguments[0])) &
					  CLONE_VFORK;
	}

	// Only the close of a way to write tells anything to another thread.
	uint8_t type = call->object.type;
	struct file *file = (struct file *)me->file;
	if (class == CLASS_CLOSE && type != ON_SOCKET &&
	    !(type == ON_PIPE && BPF_CORE_READ(file, f_mode) & FMODE_WRITE))
		call->class = CLASS_OTHER;
}

struct search {
	uint64_t address;
	int32_t descriptor;
	bool written;
};

static long search_pollfds(uint64_t index, void *context)
{
	struct search *search = context;
	uint64_t entry = user_word(search->address + index * 8), ready = entry >> 48;
	search->descriptor = ready ? (int32_t)entry : -1;
	search->written = ready == POLLOUT;
	return ready != 0;
}

static long search_set(uint64_t index, void *context)
{
	struct search *search = context;
	uint64_t word = user_word(search->address + index * 8), bit = 0;
	if (!word)
		return 0;
	for (uint64_t width = 32; width; width /= 2)
		bit += word >> bit << (64 - width) ? 0 : width;
	search->descriptor = (int32_t)(index * 64 + bit);
	return 1;
}

/** What is still ready stays on the list of an epoll, unless it is edge-triggered. */
INLINE uint64_t first_ready_file(uint64_t epoll)
{
	struct eventpoll *set = BPF_CORE_READ((struct file *)epoll, private_data);
	char *link = (char *)BPF_CORE_READ(set, rdllist.next);
	uint64_t file = 0;
	if (link != (char *)set + bpf_core_field_offset(set->rdllist))
		bpf_probe_read_kernel(&file, sizeof(file),
				      link - bpf_core_field_offset(struct epitem, rdllink) +
					      bpf_core_field_offset(struct epitem, ffd));
	return file;
}

/** Make the call's object the first that its poll found ready. */
__attribute__((noinline)) int describe_ready(struct task_state *me)
{
	if (!me)
		return 0;
	struct system_call *call = &me->record.call;
	struct search search = { me->arguments[0], -1, false };
	uint64_t task = bpf_get_current_task();
	int64_t timeout = call->limit;
	if (call->class >= CLASS_EPOLL)
		return describe_file(call,
				     first_ready_file(find_file(task, (uint32_t)me->arguments[0])));
	if (call->class >= CLASS_SELECT) {
		search.address = me->arguments[1];
		bpf_loop(LESSER((uint32_t)me->arguments[0] + 63, SEARCHED_MAX) / 64, search_set,
			 &search, 0);
	} else {
		bpf_loop(LESSER((uint32_t)me->arguments[1], SEARCHED_MAX), search_pollfds, &search,
			 0);
	}
	call->object.written = search.written;
	describe_file(call, find_file(task, (uint32_t)search.descriptor));
	call->limit = timeout;
	return 0;
}

__attribute__((noinline)) int end_call(struct task_state *me, int64_t result)
{
	if (!me)
		return 0;
	struct system_call *call = &me->record.call;
	uint8_t class = call->class;
	call->error = result < 0 && result >= -ERRNO_MAX ? (int32_t)-result : 0;
	call->amount = call->error ? 0 : result;
	if (class == CLASS_CONNECT) // Only now has it a peer.
		describe_file(call, me->file);
	else if (call->error)
		return 0;
	else if (class >= CLASS_POLL && class < CLASS_READ && result)
		describe_ready(me);
	else if (class == CLASS_WAITID)
		call->amount = (int32_t)user_word(me->arguments[2] + INFO_PID_OFFSET);
	else if (call->object.type == ON_EVENTFD && (class == CLASS_READ || class == CLASS_WRITE))
		call->amount = (int64_t)user_word(me->arguments[1]);
	return 0;
}

/** A call that moves bytes between two descriptors is a read and a write. Turn it into the other.
 */
__attribute__((noinline)) int turn_to_other_end(struct task_state *me)
{
	if (!me)
		return 0;
	struct system_call *call = &me->record.call;
	bool writes = call->class == CLASS_SPLICE;
	call->class = writes ? CLASS_WRITE : CLASS_READV;
	call->object = (struct kernel_object){ .written = writes };
	call->limit = 0;
	return describe_file(call,
			     find_file(bpf_get_current_task(),
				       (uint32_t)(writes ? me->arguments[2] : me->arguments[1])));
}

#endif
