/* Recording a read or a write, on whatever its descriptor leads to. */
#ifndef LEVER_PROFILE_AGENT_RECORDER_TRANSFERS_H
#define LEVER_PROFILE_AGENT_RECORDER_TRANSFERS_H

#include "profile/agent/recorder/calls.h"
#include "profile/agent/recorder/descriptors.h"

struct transfer {
	enum call_kind kind; // CALL_READ, CALL_WRITE, or CALL_FILE if it is only made on files.
	const void *data; // Or NULL.
	size_t size; // 0 if it is unknown.
	const struct mmsghdr *messages; // The result is then a number of these.
	bool is_peek;
	uint8_t medium; // Filled in.
};

void lvr_transfer_begin(struct open_call *call, int fd, struct transfer *transfer);
void lvr_transfer_end(struct open_call *call, int fd, const struct transfer *transfer,
		      ssize_t result);

/** Before `fd` is closed; lvr_call_end() follows. */
void lvr_close_begin(struct open_call *call, int fd);

#define READS(to, bytes) ((struct transfer){ .kind = CALL_READ, .data = (to), .size = (bytes) })
#define WRITES(from, bytes) \
	((struct transfer){ .kind = CALL_WRITE, .data = (from), .size = (bytes) })

#define TRANSFERS(fd, transfer_, call)                           \
	do {                                                     \
		if (!calls_are_recorded())                       \
			return (call);                           \
		struct open_call about = CALL_OF(CALL_FILE, 0);  \
		struct transfer transfer = (transfer_);          \
		lvr_transfer_begin(&about, fd, &transfer);       \
		__auto_type result = (call);                     \
		lvr_transfer_end(&about, fd, &transfer, result); \
		return result;                                   \
	} while (0)

#define CLOSES(fd, call)                                        \
	do {                                                    \
		if (!calls_are_recorded()) {                    \
			lvr_descriptor_forget(fd);              \
			return (call);                          \
		}                                               \
		struct open_call about = CALL_OF(CALL_FILE, 0); \
		lvr_close_begin(&about, fd);                    \
		int result = (call);                            \
		lvr_call_end(&about);                           \
		return result;                                  \
	} while (0)

#endif
