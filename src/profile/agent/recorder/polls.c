/* The recorder's wrappers of poll, select and epoll. */
#include "profile/agent/ready_files.h"
#include "profile/agent/recorder/calls.h"
#include "profile/agent/recorder/descriptors.h"

#define LOOKED_AT_MAX 4

static void end_poll(struct open_call *call, int result, struct ready_files files)
{
	struct log_call *record = &call->record;
	record->amount = result < 0 && errno == EINTR ? -1 : GREATER(result, 0);
	call_fail_if(call, result <= 0);
	if (!result && record->limit != INT64_MAX)
		call_timed_out_after(call, record->limit);
	struct ready_file file;
	for (int i = 0;
	     result > 0 && !record->object && i < LOOKED_AT_MAX && lvr_ready_next(&files, &file);
	     i++) {
		struct descriptor about = lvr_descriptor(file.fd);
		if (about.medium != MEDIUM_FILE)
			record->object = file.is_readable ? about.in : about.out;
		record->other = !file.is_readable;
		record->head.flags |= record->object ? descriptor_flags(&about) : 0;
	}
}

#define POLLS(ready, timeout_ns, call, may_repeat, again) \
	RECORDS(CALL_POLL, call, end_poll(&about, result, ready), .limit = (timeout_ns))

#include "profile/agent/wrappers/polls.h"
