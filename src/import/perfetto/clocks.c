/* A snapshot reads several clocks at one moment. A time is converted by the last one before it. */
#include "import/perfetto/state.h"

#include "util/nomalloc/sort.h"
#include "util/number.h"

// These belong to the sequence that defines them.
#define FIRST_OWN_CLOCK 64
#define LAST_OWN_CLOCK 127

struct reading {
	int64_t own_ns, trace_ns;
};

struct clock {
	VECTOR(struct reading) readings; // In order.
	uint64_t unit_ns; // 0 is 1.
	bool is_incremental; // Each timestamp counts from the one before,
	uint64_t last; // which was this.
};

static struct clock *clock_of(struct perfetto *reader, const struct sequence *sequence, uint32_t id)
{
	uint64_t key[] = { id, id >= FIRST_OWN_CLOCK && id <= LAST_OWN_CLOCK ? sequence->id : 0 };
	return KEYED(&reader->clocks, &reader->clock_keys, key);
}

static bool in_ns(const struct clock *clock, uint64_t timestamp, int64_t *ret)
{
	return !__builtin_mul_overflow(timestamp, GREATER(clock->unit_ns, 1), ret) &&
	       *ret <= TIME_MAX;
}

static bool to_trace_clock(const struct perfetto *reader, const struct clock *clock, uint32_t id,
			   uint64_t timestamp, int64_t *ret)
{
	int64_t ns;
	if (!in_ns(clock, timestamp, &ns) || (id != reader->trace_clock && !clock->readings.count))
		return false;
	*ret = ns;
	if (id != reader->trace_clock) {
		size_t before = COUNT_LEADING(i, clock->readings.count,
					      clock->readings.items[i].own_ns <= ns);
		const struct reading *reading = &clock->readings.items[before - (before > 0)];
		*ret = ns - reading->own_ns + reading->trace_ns;
	}
	return *ret >= -TIME_MAX && *ret <= TIME_MAX;
}

bool clocks_convert(struct perfetto *reader, const struct sequence *sequence, uint32_t id,
		    uint64_t timestamp, int64_t *ret)
{
	if (!reader->trace_clock && id < FIRST_OWN_CLOCK)
		reader->trace_clock = id;
	struct clock *clock = clock_of(reader, sequence, id);
	if (clock->is_incremental)
		timestamp = clock->last += timestamp;
	return to_trace_clock(reader, clock, id, timestamp, ret);
}

/** Only differences matter here, so any clock that others can be related to will do. */
static uint32_t choose_trace_clock(const Pf__ClockSnapshot *snapshot)
{
	uint32_t chosen = 0, wanted = snapshot->primary ? snapshot->primary : CLOCK_BOOT;
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		uint32_t id = snapshot->clocks[i]->id;
		if (id == wanted || (!chosen && (id < FIRST_OWN_CLOCK || id > LAST_OWN_CLOCK)))
			chosen = id;
	}
	return chosen;
}

void clocks_take_snapshot(struct perfetto *reader, const struct sequence *sequence,
			  const Pf__ClockSnapshot *snapshot)
{
	if (!reader->trace_clock)
		reader->trace_clock = choose_trace_clock(snapshot);
	// The moment is best told by the trace's clock, and next by one that all sequences share.
	uint32_t told_by = UINT32_MAX;
	int64_t moment = 0, time;
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		const Pf__ClockSnapshot__Clock *given = snapshot->clocks[i];
		struct clock *clock = clock_of(reader, sequence, given->id);
		uint32_t rank = given->id == reader->trace_clock ? 0 : given->id;
		clock->unit_ns = given->unit_ns;
		clock->is_incremental = given->is_incremental;
		clock->last = given->timestamp;
		if (rank < told_by &&
		    to_trace_clock(reader, clock, given->id, given->timestamp, &time)) {
			told_by = rank;
			moment = time;
		}
	}
	for (size_t i = 0; i < snapshot->n_clocks && told_by != UINT32_MAX; i++) {
		struct clock *clock = clock_of(reader, sequence, snapshot->clocks[i]->id);
		// A clock that goes back, as a new writer's may, starts afresh.
		if (!in_ns(clock, clock->last, &time) || snapshot->clocks[i]->id == told_by)
			continue;
		while (clock->readings.count && VECTOR_LAST(&clock->readings).own_ns >= time)
			clock->readings.count--;
		VECTOR_PUSH(&clock->readings, (struct reading){ time, moment });
	}
	reader->store->held_bytes += snapshot->n_clocks * sizeof(struct clock);
}

void clocks_deinit(struct perfetto *reader)
{
	for (size_t i = 0; i < reader->clocks.count; i++)
		free(reader->clocks.items[i].readings.items);
	free(reader->clocks.items);
	lvr_intern_deinit(&reader->clock_keys);
}
