/* The recorder's wrappers of files, pipes and sockets. */
#include "profile/agent/recorder/transfers.h"

#include <string.h>

#define WORTH_A_NAME_NS 50000

static void set_kind(struct open_call *call, enum call_kind kind)
{
	call->record.head.type = LOG_CALL + kind;
	call->record.head.flags |= kind == CALL_FILE ? CALL_WAIT_ONLY : 0;
}

void lvr_transfer_begin(struct open_call *call, int fd, struct transfer *transfer)
{
	bool writes = transfer->kind == CALL_WRITE;
	struct descriptor about = transfer->kind == CALL_FILE ? (struct descriptor){ 0 } :
				  writes		      ? lvr_descriptor_for_writing(fd) :
								lvr_descriptor(fd);
	struct log_call *record = &call->record;
	transfer->medium = about.medium;
	set_kind(call, about.medium == MEDIUM_FILE ? CALL_FILE : transfer->kind);
	record->head.flags |= descriptor_flags(&about) | (transfer->is_peek ? CALL_WAIT_ONLY : 0);
	record->object = writes ? about.out : about.in;
	if (about.medium != MEDIUM_COUNTER)
		record->limit =
			writes ? about.capacity : (int64_t)LESSER(transfer->size, INT64_MAX);
	lvr_call_begin(call);
}

static int64_t amount_of(const struct transfer *transfer, ssize_t result)
{
	uint64_t amount = (uint64_t)result;
	if (transfer->medium == MEDIUM_COUNTER && transfer->data &&
	    transfer->size >= sizeof(amount))
		memcpy(&amount, transfer->data, sizeof(amount));
	for (ssize_t i = 0; transfer->messages && i < result; i++)
		amount += transfer->messages[i].msg_len - 1ull;
	return (int64_t)LESSER(amount, INT64_MAX);
}

void lvr_transfer_end(struct open_call *call, int fd, const struct transfer *transfer,
		      ssize_t result)
{
	struct log_call *record = &call->record;
	call_fail_if(call, result < 0);
	if (transfer->medium != MEDIUM_FILE) {
		record->amount = result < 0 ? 0 : amount_of(transfer, result);
		// It did not meet the end of the data; it asked for none.
		if (!result && transfer->data && !transfer->size)
			record->head.flags |= CALL_WAIT_ONLY;
	} else if (call->recorder && recorder_enter(call->recorder)) {
		int64_t ns = recorder_now(call->recorder) - record->head.time;
		recorder_leave(call->recorder);
		if (ns >= WORTH_A_NAME_NS)
			record->object = lvr_descriptor_name(fd);
	}
	lvr_call_end(call);
}

static void begin_ending(struct open_call *call, struct descriptor about)
{
	bool tells_reader =
		about.medium == MEDIUM_SOCKET || (about.medium == MEDIUM_PIPE && about.is_written);
	set_kind(call, tells_reader ? CALL_CLOSE : CALL_FILE);
	call->record.head.flags |= descriptor_flags(&about);
	call->record.object = about.out;
	lvr_call_begin(call);
}

void lvr_close_begin(struct open_call *call, int fd)
{
	begin_ending(call, lvr_descriptor_forget(fd));
}

#define READS_MANY(to) ((struct transfer){ .kind = CALL_READ, .messages = (to) })
#define WRITES_MANY(from) ((struct transfer){ .kind = CALL_WRITE, .messages = (from) })
#define PEEKS_IF(flags, to, bytes) \
	((struct transfer){        \
		.kind = CALL_READ, .data = (to), .size = (bytes), .is_peek = (flags)&MSG_PEEK })
#define USES_FILE ((struct transfer){ .kind = CALL_FILE })

/** What a splice writes is logged after what it reads, as a call that took no time. */
static void end_splice(struct open_call *call, int from, int to, const struct transfer *transfer,
		       ssize_t result)
{
	struct open_call write = { .caller = call->caller };
	struct transfer written = WRITES(NULL, 0);
	lvr_transfer_end(call, transfer->kind == CALL_READ ? from : to, transfer, result);
	if (result <= 0 || transfer->kind == CALL_WRITE)
		return;
	lvr_transfer_begin(&write, to, &written);
	lvr_transfer_end(&write, to, &written, result);
}

#define SPLICES(from, to, size, call)                                                      \
	do {                                                                               \
		if (!calls_are_recorded())                                                 \
			return (call);                                                     \
		struct open_call about = CALL_OF(CALL_FILE, 0);                            \
		bool reads = lvr_descriptor(from).medium != MEDIUM_FILE;                   \
		struct transfer transfer = reads ? READS(NULL, size) : WRITES(NULL, size); \
		lvr_transfer_begin(&about, reads ? (from) : (to), &transfer);              \
		ssize_t result = (call);                                                   \
		end_splice(&about, from, to, &transfer, result);                           \
		return result;                                                             \
	} while (0)

static void end_accept(struct open_call *call, int fd)
{
	call_fail_if(call, fd < 0);
	call->record.amount = fd >= 0;
	if (fd >= 0) {
		lvr_descriptor_forget(fd);
		lvr_socket_accepted(fd);
	}
}

#define ACCEPTS(fd, call)                                                             \
	RECORDS(CALL_READ, call, end_accept(&about, result), .flags = CALL_ON_SOCKET, \
		.object = lvr_descriptor(fd).in, .limit = 1)

static void end_connect(struct open_call *call, int fd, bool failed, struct log_connect *offer)
{
	call_fail_if(call, failed);
	call->record.amount = !failed;
	lvr_descriptor_forget(fd);
	if (failed)
		lvr_socket_withdraw(offer);
}

#define CONNECTS(fd, peer, size, call)                                                           \
	struct log_connect *offer =                                                              \
		calls_are_recorded() ? lvr_socket_offer(fd, peer, size) : NULL;                  \
	RECORDS(CALL_WRITE, call, end_connect(&about, fd, result &&errno != EINPROGRESS, offer), \
		.flags = CALL_ON_SOCKET, .object = lvr_socket_listener(peer, size))

#define BINDS(fd, call)            \
	lvr_descriptor_forget(fd); \
	return (call)

#define SHUTS_DOWN(fd, how, call)                               \
	do {                                                    \
		if (!calls_are_recorded() || (how) == SHUT_RD)  \
			return (call);                          \
		struct open_call about = CALL_OF(CALL_FILE, 0); \
		begin_ending(&about, lvr_descriptor(fd));       \
		int result = (call);                            \
		lvr_call_end(&about);                           \
		return result;                                  \
	} while (0)

#define SYNCS(call) RECORDS(CALL_FILE, call, (void)0, .flags = CALL_WAIT_ONLY)
#define LOCKS_FILE(fd, call) TRANSFERS(fd, USES_FILE, call)

#include "profile/agent/wrappers/files.h"

// These never wait, so the causal agent has no need of them. But they change what a descriptor is.

WRAPPER int socketpair(int domain, int type, int protocol, int ends[2])
{
	int result = NEXT(socketpair)(domain, type, protocol, ends);
	if (result == 0 && lvr_call_recorder)
		lvr_socket_pair(ends[0], ends[1]);
	return result;
}

WRAPPER int dup2(int fd, int to)
{
	lvr_descriptor_forget(to);
	return NEXT(dup2)(fd, to);
}

WRAPPER int dup3(int fd, int to, int flags)
{
	lvr_descriptor_forget(to);
	return NEXT(dup3)(fd, to, flags);
}

WRAPPER int close_range(unsigned first, unsigned last, int flags);

int close_range(unsigned first, unsigned last, int flags)
{
	lvr_descriptors_forget_all();
	return NEXT(close_range)(first, last, flags);
}
