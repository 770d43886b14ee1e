/*
 * Sums of calls: of all that take locks, and of the brief ones from sites too busy to log. They are
 * in the shared memory, so they outlive a process that is killed.
 */
#include "profile/agent/recorder/recorder.h"

#define PERIOD_NS (100 * NS_PER_MS)
// A thread whose calls are closer than this on average has its busiest sites summed,
#define BUSY_SPACING_NS 5000
#define BUSY_QUEUE_SPACING_NS 1500 // or than this, for the sites that a replay needs most.
#define BUSY_CALLS_MIN 16 // In a window.
#define STILL_BUSY_CALLS 100 // In a period.

void lvr_sums_finish(struct recorder *self)
{
	if (self->sums)
		STREAM_ADD(self, (&(struct log_number){ .head.type = LOG_SUMS }));
	self->sums = NULL;
	self->period++;
}

static void end_period(struct recorder *self, int64_t now)
{
	lvr_sums_finish(self);
	self->period_end = now + PERIOD_NS;
	for (struct call_site *site = self->sites; site < self->sites + self->site_count; site++) {
		site->is_busy &= site->summed >= STILL_BUSY_CALLS;
		site->summed = 0;
	}
	lvr_sites_review(self);
}

static struct log_sum *append(struct recorder *self, const struct log_sum *like)
{
	if (!self->sums || self->sums_used + sizeof(*like) > LOG_BLOCK_ROOM) {
		struct log_number news = { .head.type = LOG_SUMS };
		if (!stream_reserve(self, sizeof(news)))
			return NULL;
		struct log_block *block = lvr_log_claim();
		if (!block) {
			FETCH_ADD(&lvr_log->tallies[LOG_LOST_RECORDS], 1);
			return NULL;
		}
		news.value = (uint64_t)(block - lvr_log->blocks);
		STREAM_ADD(self, &news);
		self->sums = block;
		self->sums_used = 0;
	}
	struct log_sum *sum = (struct log_sum *)(void *)(self->sums->data + self->sums_used);
	*sum = *like;
	sum->last = like->first;
	self->sums_used += sizeof(*sum);
	STORE(&self->sums->used, self->sums_used);
	return sum;
}

struct log_sum *lvr_sum_add(struct recorder *self, struct call_site *site, uint32_t stack,
			    const struct log_sum *like)
{
	if (like->first >= self->period_end)
		end_period(self, like->first);
	if (site->id != stack)
		return append(self, like);
	if (site->period != self->period) {
		site->period = self->period;
		site->sum_count = 0;
	}
	for (size_t i = 0; i < site->sum_count; i++) {
		struct log_sum *sum = site->sums[i];
		if ((sum->object == like->object || sum->is_mixed) && sum->kind == like->kind &&
		    sum->limit == like->limit)
			return sum;
	}
	struct log_sum *sum = append(self, like);
	if (!sum)
		return NULL;
	// A busy site's last sum takes all further objects. Any other site starts its list afresh.
	site->sum_count %= SITE_SUMS;
	sum->is_mixed =
		site->is_busy && site->sum_count == SITE_SUMS - 1 && like->kind != CALL_PROGRESS;
	site->sums[site->sum_count++] = sum;
	return sum;
}

void lvr_sums_pick_busy(struct recorder *self, int64_t now)
{
	int64_t spacing_ns = (now - self->window_start) / WINDOW_CALLS;
	struct call_site *end = self->sites + self->site_count;
	uint32_t calls = 0, used = 0;
	for (struct call_site *site = self->sites; site < end; site++) {
		if (spacing_ns >= (site->guards_queue ? BUSY_QUEUE_SPACING_NS : BUSY_SPACING_NS))
			site->logged = 0;
		calls += site->logged;
		used += site->logged != 0;
	}
	uint32_t least = used ? LESSER(calls / used, BUSY_CALLS_MIN * 4) : 0;
	for (struct call_site *site = self->sites; site < end; site++) {
		// Among very many sites, none may have the usual least.
		if (site->logged && site->logged >= least &&
		    (site->logged >= BUSY_CALLS_MIN || calls > WINDOW_CALLS / 2)) {
			site->is_busy = true;
			site->summed += STILL_BUSY_CALLS;
		}
		site->logged = 0;
	}
	self->window_calls = 0;
	self->window_start = now;
}
