#include "profile/analysis/totals.h"

#include "trace/activity/stack.h"
#include "trace/nomalloc/event.h"
#include "util/number.h"

// Of the times that a lock's holders were blocked, this many of the latest are remembered.
#define STALLS_KEPT 1024

/** A time for which a lock's holder was blocked. */
struct stall {
	int64_t start, end;
	uint32_t wait; // Its row among the totals' waits.
};

/** A row of a map. */
struct stalled_lock {
	uint64_t object;
	VECTOR(struct stall) stalls;
};

/** The state of profile_totals_add(). */
struct adder {
	struct profile_totals *totals;
	struct map stalled;
	struct heap_run heap;
};

static void add_to(int64_t *sum, int64_t value)
{
	*sum = add_ns(*sum, value);
}

/** The row of a map whose key is two numbers. */
static void *pair_row(struct map *map, size_t row_size, uint32_t first, uint32_t second)
{
	uint64_t key;
	memcpy(&key, (uint32_t[]){ first, second }, sizeof(key));
	void *row = map_add(map, row_size, key);
	must(row);
	return row;
}

static void add_stack(struct profile_totals *totals, enum stack_measure measure,
		      struct stack_sum part)
{
	struct stack_sum *sum = pair_row(&totals->stacks[measure], sizeof(*sum), part.stack,
					 totals->by_thread ? part.track : NO_TRACK);
	add_to(&sum->value, part.value);
	add_to(&sum->count, part.count);
}

static struct thread_sum *thread_of(struct profile_totals *totals, uint32_t track)
{
	struct thread_sum *thread = MAP_ADD(&totals->threads, struct thread_sum, track);
	must(thread);
	return thread;
}

struct lock_key lock_key_of(const struct catalog *catalog, uint32_t name, uint32_t stack)
{
	return (struct lock_key){
		name, name ? 0 : catalog_frame(catalog, stack_own_part(catalog, stack))->function
	};
}

static struct lock_totals *lock_of(struct profile_totals *totals, struct lock_key key)
{
	return pair_row(&totals->locks, sizeof(struct lock_totals), key.name, key.function);
}

static struct wait_sum *add_wait_sum(struct profile_totals *totals, struct wait_sum part)
{
	struct wait_sum *sum = KEYED(&totals->waits, &totals->wait_keys, part.key);
	sum->key = part.key;
	add_to(&sum->count, part.count);
	add_to(&sum->total_ns, part.total_ns);
	add_to(&sum->others_lost_ns, part.others_lost_ns);
	sum->max_ns = GREATER(sum->max_ns, part.max_ns);
	return sum;
}

static void note_stall(struct adder *adder, uint64_t object, struct stall stall)
{
	struct stalled_lock *lock = MAP_ADD(&adder->stalled, struct stalled_lock, object);
	must(lock);
	if (lock->stalls.count == 2 * STALLS_KEPT) {
		memcpy(lock->stalls.items, lock->stalls.items + STALLS_KEPT,
		       STALLS_KEPT * sizeof(stall));
		lock->stalls.count = STALLS_KEPT;
	}
	VECTOR_PUSH(&lock->stalls, stall);
}

/** A holder goes on before its waiters do, so its stalls are known by the time that they end. */
static void blame_stalls(struct adder *adder, uint64_t object, int64_t start, int64_t until)
{
	const struct stalled_lock *lock = MAP_FIND(&adder->stalled, struct stalled_lock, object);
	for (size_t i = lock ? lock->stalls.count : 0;
	     i-- > 0 && lock->stalls.items[i].end > start;) {
		// Readers' stalls may overlap, and a moment is lost only once.
		const struct stall *stall = &lock->stalls.items[i];
		int64_t from = GREATER(stall->start, start), to = LESSER(stall->end, until);
		add_to(&adder->totals->waits.items[stall->wait].others_lost_ns,
		       GREATER(to - from, 0));
		until = LESSER(until, from);
	}
}

/** Time in line for a core is the thread's, but no part of what it waited for. */
static void add_wait(struct adder *adder, const struct activity *event, struct thread_sum *thread)
{
	struct profile_totals *totals = adder->totals;
	const struct wait *wait = &event->wait;
	int64_t in_line_ns = wait->kind == WAIT_CORE ? event->ns : wait->in_line_ns;
	add_to(&thread->in_line_ns, in_line_ns);
	if (wait->kind == WAIT_CORE)
		return;
	int64_t ns = event->ns - in_line_ns, start = activity_start(event);
	add_to(&thread->blocked_ns, ns);
	add_to(&totals->run.blocked_ns[wait->kind], ns);
	add_stack(totals, MEASURE_WAITING, (struct stack_sum){ event->stack, event->track, ns, 1 });

	struct wait_key key = { wait->kind, event->stack,    wait->waker_stack,
				wait->name, wait->held_name, wait->waker != NO_TRACK };
	const struct wait_sum *sum = add_wait_sum(totals, (struct wait_sum){ key, 1, ns, ns, 0 });
	if (wait->kind == WAIT_LOCK) {
		struct lock_totals *lock =
			lock_of(totals, lock_key_of(totals->catalog, wait->name, event->stack));
		lock->waits++;
		add_to(&lock->blocked_ns, ns);
		add_to(&lock->in_line_ns, in_line_ns);
		blame_stalls(adder, wait->object, start, start + ns);
	}
	if (wait->held)
		note_stall(
			adder, wait->held,
			(struct stall){ start, start + ns, (uint32_t)(sum - totals->waits.items) });
}

static void add_lock(struct profile_totals *totals, struct lock_totals part)
{
	struct lock_totals *lock = lock_of(totals, part.key);
	add_to(&lock->count, part.count);
	add_to(&lock->contended, part.contended);
	add_to(&lock->wait_ns, part.wait_ns);
	add_to(&lock->held_ns, part.held_ns);
	add_to(&lock->waits, part.waits);
	add_to(&lock->blocked_ns, part.blocked_ns);
	add_to(&lock->in_line_ns, part.in_line_ns);
}

/** Its time is not the thread's: a block may be freed long after the thread that allocated it
 * ended. */
static void add_allocation(struct adder *adder, const struct activity *event)
{
	const struct allocation *change = &event->allocation;
	heap_run_add(&adder->heap, event);
	if (change->bytes)
		add_stack(adder->totals, MEASURE_ALLOCATED,
			  (struct stack_sum){ event->stack, event->track, change->bytes,
					      change->count });
}

static void add_event(struct adder *adder, const struct activity *event)
{
	struct profile_totals *totals = adder->totals;
	if (event->kind == ACTIVITY_ALLOCATION) {
		add_allocation(adder, event);
		return;
	}
	struct thread_sum *thread = thread_of(totals, event->track);
	bool lasted = event->kind == ACTIVITY_WAIT || event->kind == ACTIVITY_THREAD_START;
	int64_t start = lasted ? activity_start(event) : event->time;
	thread->start = thread->seen ? LESSER(thread->start, start) : start;
	thread->end = event->time;
	thread->seen = true;

	if (event->kind == ACTIVITY_SAMPLE) {
		int64_t weight = activity_weight(event), count = GREATER(event->sample.count, 1);
		add_to(&thread->sampled_ns, weight);
		add_to(&totals->run.sampled_ns, weight);
		add_to(&totals->run.samples, count);
		add_stack(totals, MEASURE_CPU,
			  (struct stack_sum){ event->stack, event->track, weight, count });
	} else if (event->kind == ACTIVITY_WAIT) {
		add_wait(adder, event, thread);
	} else if (event->kind == ACTIVITY_LOCK_SUM) {
		const struct lock_sum *lock = &event->lock;
		add_lock(totals, (struct lock_totals){
					 lock_key_of(totals->catalog, lock->name, event->stack),
					 lock->count, lock->contended, lock->wait_ns, lock->held_ns,
					 0, 0, 0 });
	}
}

void profile_totals_add(struct profile_totals *totals, struct activity_source *activity)
{
	if (!activity)
		return;
	struct run_sum *run = &totals->run;
	int64_t sampled_before = run->sampled_ns;
	struct adder adder = { .totals = totals };
	FOR_EACH_ACTIVITY(event, activity, ACTIVITY_ALL & ~ACTIVITY_BIT(ACTIVITY_SYNC))
	add_event(&adder, event);
	for (uint32_t i = 0; i < adder.stalled.count; i++)
		free(MAP_ROWS(&adder.stalled, struct stalled_lock)[i].stalls.items);
	lvr_map_deinit(&adder.stalled);
	heap_run_finish(&adder.heap, &totals->heap);

	const struct run_facts *facts = &activity->facts;
	run->recorded |= facts->recorded;
	run->lacks |= facts->lacks;
	run->wall_ns = GREATER(run->wall_ns, activity_wall_ns(activity));
	run->cores = GREATER(run->cores, facts->cores);
	int64_t sampled_ns = totals->catalog->weight.name ? 0 : run->sampled_ns - sampled_before;
	add_to(&run->cpu_ns, facts->cpu_ns ? facts->cpu_ns : sampled_ns);
}

void profile_totals_deinit(struct profile_totals *totals)
{
	for (enum stack_measure measure = 0; measure < MEASURES; measure++)
		lvr_map_deinit(&totals->stacks[measure]);
	lvr_map_deinit(&totals->threads);
	lvr_map_deinit(&totals->locks);
	lvr_map_deinit(&totals->heap);
	lvr_intern_deinit(&totals->wait_keys);
	free(totals->waits.items);
}

static void pack_rows(struct parcel *parcel, const void *rows, size_t count, size_t size)
{
	parcel_put_number(parcel, count);
	parcel_put(parcel, rows, count * size);
}

void profile_totals_pack(const struct profile_totals *totals, struct parcel *parcel)
{
	PARCEL_PUT(parcel, totals->run);
	pack_rows(parcel, totals->heap.rows.data, totals->heap.count, sizeof(struct heap_sum));
	for (enum stack_measure measure = 0; measure < MEASURES; measure++)
		pack_rows(parcel, totals->stacks[measure].rows.data, totals->stacks[measure].count,
			  sizeof(struct stack_sum));
	pack_rows(parcel, totals->threads.rows.data, totals->threads.count,
		  sizeof(struct thread_sum));
	pack_rows(parcel, totals->locks.rows.data, totals->locks.count, sizeof(struct lock_totals));
	pack_rows(parcel, totals->waits.items, totals->waits.count, sizeof(struct wait_sum));
}

static void merge_run(struct run_sum *run, struct parcel *parcel)
{
	struct run_sum other;
	PARCEL_GET(parcel, other);
	run->recorded |= other.recorded;
	run->lacks |= other.lacks;
	run->wall_ns = GREATER(run->wall_ns, other.wall_ns);
	run->cores = GREATER(run->cores, other.cores);
	add_to(&run->cpu_ns, other.cpu_ns);
	add_to(&run->sampled_ns, other.sampled_ns);
	add_to(&run->samples, other.samples);
	for (size_t kind = 0; kind < WAIT_KINDS; kind++)
		add_to(&run->blocked_ns[kind], other.blocked_ns[kind]);
}

void profile_totals_merge(struct profile_totals *totals, const struct catalog_map *map,
			  struct parcel *parcel)
{
	merge_run(&totals->run, parcel);
	for (uint64_t left = parcel_get_number(parcel); left; left--) {
		struct heap_sum sum;
		PARCEL_GET(parcel, sum);
		sum.stack = map->stacks[sum.stack];
		heap_sum_add(&totals->heap, sum);
	}
	for (enum stack_measure measure = 0; measure < MEASURES; measure++) {
		for (uint64_t left = parcel_get_number(parcel); left; left--) {
			struct stack_sum sum;
			PARCEL_GET(parcel, sum);
			add_stack(totals, measure,
				  (struct stack_sum){ map->stacks[sum.stack],
						      sum.track + map->first_track, sum.value,
						      sum.count });
		}
	}
	for (uint64_t left = parcel_get_number(parcel); left; left--) {
		struct thread_sum thread;
		PARCEL_GET(parcel, thread);
		thread.track += map->first_track;
		*thread_of(totals, (uint32_t)thread.track) = thread;
	}
	for (uint64_t left = parcel_get_number(parcel); left; left--) {
		struct lock_totals lock;
		PARCEL_GET(parcel, lock);
		lock.key = (struct lock_key){ map->strings[lock.key.name],
					      map->sites[lock.key.function] };
		add_lock(totals, lock);
	}
	for (uint64_t left = parcel_get_number(parcel); left; left--) {
		struct wait_sum sum;
		PARCEL_GET(parcel, sum);
		struct wait_key key = sum.key;
		sum.key = (struct wait_key){ key.kind,
					     map->stacks[key.stack],
					     map->stacks[key.waker_stack],
					     map->strings[key.name],
					     map->strings[key.held_name],
					     key.has_waker };
		add_wait_sum(totals, sum);
	}
}
