#include "import/perf/sample.h"

// Older headers lack these.
#define FORMAT_LOST (1u << 4)
#define BRANCH_HW_INDEX (1u << 17)
#define BRANCH_COUNTERS (1u << 19)

static uint64_t take_if(struct perf_bytes *body, bool is_there)
{
	return is_there ? PERF_TAKE(body, uint64_t) : 0;
}

static void skip_counts(struct perf_bytes *body, uint64_t format)
{
	uint64_t members = format & PERF_FORMAT_GROUP ? PERF_TAKE(body, uint64_t) : 1;
	size_t words = 1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));
	take_if(body, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	take_if(body, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	perf_take_items(body, members, words * sizeof(uint64_t));
}

static struct str take_branches(struct perf_bytes *body, uint64_t type)
{
	uint64_t count = PERF_TAKE(body, uint64_t);
	take_if(body, type & BRANCH_HW_INDEX);
	struct str branches = perf_take_items(body, count, sizeof(struct perf_branch_entry));
	perf_take_items(body, type & BRANCH_COUNTERS ? count : 0, sizeof(uint64_t));
	return type & PERF_SAMPLE_BRANCH_CALL_STACK ? branches : STR("");
}

bool perf_sample_parse(const struct perf_event_attr *attr, struct perf_bytes body,
		       struct perf_sample_fields *ret)
{
	uint64_t type = attr->sample_type;
	*ret = (struct perf_sample_fields){
		.chain = STR(""), .calls = STR(""), .registers = STR(""), .stack = STR("")
	};
	take_if(&body, type & PERF_SAMPLE_IDENTIFIER);
	ret->ip = take_if(&body, type & PERF_SAMPLE_IP);
	uint64_t ids = take_if(&body, type & PERF_SAMPLE_TID);
	ret->pid = (uint32_t)ids;
	ret->tid = (uint32_t)(ids >> 32);
	ret->time = take_if(&body, type & PERF_SAMPLE_TIME);
	take_if(&body, type & PERF_SAMPLE_ADDR);
	take_if(&body, type & PERF_SAMPLE_ID);
	take_if(&body, type & PERF_SAMPLE_STREAM_ID);
	ret->cpu = (uint32_t)take_if(&body, type & PERF_SAMPLE_CPU);
	ret->period = type & PERF_SAMPLE_PERIOD ? PERF_TAKE(&body, uint64_t) : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		skip_counts(&body, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		ret->chain = perf_take_items(&body, PERF_TAKE(&body, uint64_t), sizeof(uint64_t));
	if (type & PERF_SAMPLE_RAW)
		perf_take(&body, PERF_TAKE(&body, uint32_t));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		ret->calls = take_branches(&body, attr->branch_sample_type);

	uint64_t abi = take_if(&body, type & PERF_SAMPLE_REGS_USER);
	struct str registers = perf_take_items(
		&body, abi ? (uint64_t)__builtin_popcountll(attr->sample_regs_user) : 0,
		sizeof(uint64_t));
	struct str room = perf_take(&body, take_if(&body, type & PERF_SAMPLE_STACK_USER));
	uint64_t filled = take_if(&body, room.size);
	if (abi == PERF_SAMPLE_REGS_ABI_64 && type & PERF_SAMPLE_STACK_USER) {
		ret->registers = registers;
		ret->stack = (struct str){ room.data, LESSER(room.size, filled) };
	}
	return !body.overran;
}
