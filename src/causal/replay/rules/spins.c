/*
 * A thread that spins is waiting, though only its samples say so. Whoever was at work when it
 * stopped may have let it go, so it waits for that moment of theirs.
 */
#include "causal/replay/libraries.h"
#include "util/nomalloc/sort.h"

#define WAKERS_MAX 8 // With more threads at work, nothing says what a spin was for.

struct sighting {
	int64_t time;
	uint32_t thread;
};

struct spins {
	struct plan *plan;
	VECTOR(struct sighting) work; // The samples of all threads, other than of waiting.
};

static int by_time(const void *left, const void *right)
{
	return COMPARE(((const struct sighting *)left)->time,
		       ((const struct sighting *)right)->time);
}

/** Tell the samples that no other rule has made idle whether they spin. Returns how many do. */
static size_t classify_samples(struct spins *spins, const uint8_t *kinds, uint32_t number)
{
	struct thread *thread = &spins->plan->recording->threads.items[number];
	struct thread_plan *own = &spins->plan->threads[number];
	VECTOR_SORT(&own->idle, span_by_start);
	size_t count = 0;
	for (size_t i = 0, idle = 0; i < thread->samples.count; i++) {
		struct thread_sample *sample = &thread->samples.items[i];
		while (idle < own->idle.count && own->idle.items[idle].end < sample->time)
			idle++;
		if (idle < own->idle.count && own->idle.items[idle].start < sample->time)
			continue;
		sample->spin = kinds[sample->stack];
		count += sample->spin == SPIN_FOR_THREAD;
		if (!sample->spin)
			VECTOR_PUSH(&spins->work, (struct sighting){ sample->time, number });
	}
	return count;
}

/** Those that were seen at work in the span. 0 if there are too many. */
static size_t find_wakers(const struct spins *spins, uint32_t spinner, struct span span,
			  uint32_t ret[WAKERS_MAX])
{
	const struct sighting *work = spins->work.items;
	size_t count = 0;
	for (size_t i = COUNT_LEADING(j, spins->work.count, work[j].time < span.start);
	     i < spins->work.count && work[i].time <= span.end; i++) {
		size_t at = 0;
		while (at < count && ret[at] != work[i].thread)
			at++;
		if (at < count || work[i].thread == spinner)
			continue;
		if (count == WAKERS_MAX)
			return 0;
		ret[count++] = work[i].thread;
	}
	return count;
}

/** False if nobody can have ended it. */
static bool await_wakers(struct spins *spins, uint32_t spinner, struct span spin,
			 const struct thread_sample *last)
{
	uint32_t wakers[WAKERS_MAX];
	struct span ending = { last->time - 3 * last->ns / 2, spin.end + last->ns / 2 };
	size_t count = find_wakers(spins, spinner, ending, wakers);
	for (size_t i = 0; i < count; i++) {
		const struct thread *waker = &spins->plan->recording->threads.items[wakers[i]];
		int64_t time = LESSER(spin.end - 1, waker->end);
		if (time <= spin.start || time <= waker->start)
			continue;
		plan_edge(spins->plan, moment_at(spinner, spin.start),
			  (struct moment){ wakers[i], 0, time }, RULE_RENDEZVOUS);
		plan_edge(spins->plan, moment_at(wakers[i], time),
			  (struct moment){ spinner, 0, spin.end }, RULE_SURE);
	}
	return count;
}

/** The first pause that ends after `time` and in which the thread blocked; or NULL. */
static const struct pause *next_block(const struct thread *thread, int64_t time, int64_t until)
{
	for (size_t i = thread_pause_after(thread, time);
	     i < thread->pauses.count && thread->pauses.items[i].start <= until; i++) {
		if (thread->pauses.items[i].kind != WAIT_CORE)
			return &thread->pauses.items[i];
	}
	return NULL;
}

/** When a thread that does not block has run for `ns` more. It may lose its core meanwhile. */
static int64_t time_after_running(const struct thread *thread, int64_t time, int64_t ns)
{
	const struct pause *pauses = thread->pauses.items;
	int64_t end = time + ns;
	for (size_t i = thread_pause_after(thread, time);
	     i < thread->pauses.count && pauses[i].start < end && pauses[i].kind == WAIT_CORE; i++)
		end += pauses[i].end - pauses[i].start;
	return end;
}

/** Plan the spin that begins at a sample. Returns how many samples it has. */
static size_t plan_spin(struct spins *spins, uint32_t number, size_t first)
{
	struct thread *thread = &spins->plan->recording->threads.items[number];
	struct thread_sample *samples = thread->samples.items;
	size_t last = first;
	while (last + 1 < thread->samples.count && samples[last + 1].spin == SPIN_FOR_THREAD &&
	       !next_block(thread, samples[last].time, samples[last + 1].time))
		last++;

	// It began and ended somewhere between two samples.
	int64_t next = time_after_running(thread, samples[last].time, samples[last].ns);
	const struct pause *block = next_block(thread, samples[last].time, next);
	struct span spin = { GREATER(samples[first].time - samples[first].ns / 2, thread->start),
			     block ? block->start :
				     LESSER(next - samples[last].ns / 2, thread->end) };
	for (const struct pause *before;
	     (before = next_block(thread, spin.start, samples[first].time - 1));)
		spin.start = before->end;

	// One that gives up and blocks has the waker of that wait.
	enum spin kind = block						   ? SPIN_NONE :
			 await_wakers(spins, number, spin, &samples[last]) ? SPIN_FOR_THREAD :
									     SPIN_FOR_UNKNOWN;
	if (kind != SPIN_FOR_UNKNOWN)
		plan_idle(spins->plan, number, spin);
	for (size_t i = first; i <= last; i++)
		samples[i].spin = kind;
	return last + 1 - first;
}

void plan_spins(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	AUTO_FREE uint8_t *kinds = stacks_find_spins(recording->catalog);
	struct spins spins = { .plan = plan };
	size_t count = 0;
	for (uint32_t i = 0; i < recording->threads.count; i++)
		count += classify_samples(&spins, kinds, i);
	if (count)
		VECTOR_SORT(&spins.work, by_time);
	for (uint32_t i = 0; count && i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		for (size_t j = 0; j < thread->samples.count;)
			j += thread->samples.items[j].spin == SPIN_FOR_THREAD ?
				     plan_spin(&spins, i, j) :
				     1;
	}
	free(spins.work.items);
}
