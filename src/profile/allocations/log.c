#include "profile/allocations/log.h"

#include "util/number.h"

#include <math.h>
#include <search.h>
#include <unistd.h>

#define SLICE_NS (100 * NS_PER_MS)
#define BYTES_MAX (1ll << 47) // The program can scribble on its notes.
// Two threads' clocks differ a little, so a free can seem to come this much before its allocation.
#define CLOCK_DOUBT_NS 50000

struct owner {
	uint32_t track, stack;
};

/** A row of a map. With no `bytes`, it is a free that came first, from `owner.track`. */
struct heap_block {
	uint64_t address;
	struct owner owner;
	int64_t bytes, freed_at;
};

struct heap_mapping {
	uint64_t start, end;
	struct owner owner;
};

/** A row of a map. */
struct heap {
	uint64_t process;
	struct map blocks;
	void *mappings; // A tree of tsearch()'s. None overlaps another.
};

/** A row of a map. */
struct owner_sum {
	struct owner owner;
	struct allocation all, to_peak;
	uint64_t peaks; // If the log has had more since, `all` is also the sum up to the last.
};

static void emit(struct allocation_log *log, struct owner owner, int64_t time,
		 struct allocation sum)
{
	sum.estimated = sum.samples != sum.count;
	if (sum.count || sum.freed_bytes)
		activity_writer_add(log->writer, &(struct activity){ .kind = ACTIVITY_ALLOCATION,
								     .time = time,
								     .track = owner.track,
								     .stack = owner.stack,
								     .allocation = sum });
}

void allocation_log_flush(struct allocation_log *log)
{
	bool has_peak = log->peaks != log->flushed_peaks;
	for (uint32_t i = 0; i < log->sums.count; i++) {
		const struct owner_sum *sum = &MAP_ROWS(&log->sums, struct owner_sum)[i];
		struct allocation rest = sum->all, first = { 0 };
		if (has_peak)
			first = sum->peaks == log->peaks ? sum->to_peak : sum->all;
		rest.count -= first.count;
		rest.samples -= first.samples;
		rest.bytes -= first.bytes;
		rest.freed_bytes -= first.freed_bytes;
		rest.leaked_bytes -= first.leaked_bytes;
		// Readers take the events of one moment together, so the two must differ.
		emit(log, sum->owner, log->peak_time, first);
		emit(log, sum->owner, log->latest + 1, rest);
	}
	lvr_map_clear(&log->sums);
	log->flushed_peaks = log->peaks;
	log->flushed_at = log->latest;
	log->latest += 2;
}

static void add(struct allocation_log *log, struct owner owner, struct allocation change)
{
	uint64_t key;
	memcpy(&key, &owner, sizeof(key));
	struct owner_sum *sum = MAP_ADD(&log->sums, struct owner_sum, key);
	must(sum);
	if (sum->peaks != log->peaks)
		sum->to_peak = sum->all;
	sum->peaks = log->peaks;
	sum->all.count = add_ns(sum->all.count, change.count);
	log->count = add_ns(log->count, change.count);
	sum->all.samples += change.samples;
	sum->all.mapped |= change.mapped;
	sum->all.bytes = add_ns(sum->all.bytes, change.bytes);
	sum->all.freed_bytes = add_ns(sum->all.freed_bytes, change.freed_bytes);
	sum->all.leaked_bytes = add_ns(sum->all.leaked_bytes, change.leaked_bytes);
	log->live_bytes = add_ns(log->live_bytes, change.bytes) - change.freed_bytes;
	if (log->live_bytes > log->peak_bytes) {
		log->peak_bytes = log->live_bytes;
		log->peak_time = log->latest;
		log->peaks++;
	}
}

enum release_flag { RELEASE_LEAKED = 1, RELEASE_MAPPED = 2 };

static void release(struct allocation_log *log, struct owner owner, int64_t bytes, unsigned flags)
{
	if (bytes)
		add(log, owner,
		    (struct allocation){ .freed_bytes = bytes,
					 .mapped = !!(flags & RELEASE_MAPPED),
					 .leaked_bytes = flags & RELEASE_LEAKED ? bytes : 0 });
}

static void take_block(struct allocation_log *log, struct heap *heap,
		       struct allocation_source source, struct allocation_note note)
{
	double copies = note.other ? (double)note.other / (double)allocation_weight(note.size) : 1;
	int64_t count = llround(copies + log->spare_count),
		bytes = llround(copies * (double)note.size);
	log->spare_count += copies - (double)count;
	struct owner owner = { source.track, source.stack };
	struct heap_block *block = MAP_ADD(&heap->blocks, struct heap_block, note.address);
	must(block);
	bool is_freed = block->freed_at && block->owner.track != source.track &&
			source.time - block->freed_at < CLOCK_DOUBT_NS;
	// If one is still there, it was freed in some way that the agent does not see.
	release(log, block->owner, block->bytes, 0);
	add(log, owner, (struct allocation){ .count = count, .bytes = bytes, .samples = 1 });
	*block = (struct heap_block){ note.address, owner, bytes, 0 };
	if (is_freed) {
		release(log, owner, bytes, 0);
		MAP_REMOVE(&heap->blocks, struct heap_block, note.address);
	}
}

static void take_free(struct allocation_log *log, struct heap *heap,
		      struct allocation_source source, uint64_t address)
{
	struct heap_block *block = MAP_FIND(&heap->blocks, struct heap_block, address);
	if (block && !block->freed_at) {
		release(log, block->owner, block->bytes, 0);
		MAP_REMOVE(&heap->blocks, struct heap_block, address);
		return;
	}
	block = MAP_ADD(&heap->blocks, struct heap_block, address);
	must(block);
	*block = (struct heap_block){ address, { source.track, 0 }, 0, source.time };
}

/** Ranges that overlap are equal. */
static int by_address(const void *left, const void *right)
{
	const struct heap_mapping *a = left, *b = right;
	return a->end <= b->start ? -1 : b->end <= a->start;
}

static void keep_mapping(struct heap *heap, struct heap_mapping mapping)
{
	if (mapping.start < mapping.end)
		must(tsearch(memcpy(allocate(1, sizeof(mapping)), &mapping, sizeof(mapping)),
			     &heap->mappings, by_address));
}

static struct heap_mapping *find_mapping(const struct heap *heap, uint64_t start, uint64_t end)
{
	struct heap_mapping range = { start, end, { 0 } };
	struct heap_mapping **found =
		start < end ? tfind(&range, &heap->mappings, by_address) : NULL;
	return found ? *found : NULL;
}

static void unmap(struct allocation_log *log, struct heap *heap, uint64_t start, uint64_t end,
		  bool is_leak)
{
	for (struct heap_mapping *found; (found = find_mapping(heap, start, end)); free(found)) {
		tdelete(found, &heap->mappings, by_address);
		release(log, found->owner,
			(int64_t)(LESSER(end, found->end) - GREATER(start, found->start)),
			RELEASE_MAPPED | (is_leak ? RELEASE_LEAKED : 0));
		keep_mapping(heap, (struct heap_mapping){ found->start, start, found->owner });
		keep_mapping(heap, (struct heap_mapping){ end, found->end, found->owner });
	}
}

static void take_mapping(struct allocation_log *log, struct heap *heap,
			 struct allocation_source source, struct allocation_note note)
{
	uint64_t page = (uint64_t)getpagesize(), size = (note.size + page - 1) / page * page;
	struct heap_mapping mapping = { note.address,
					note.address + size,
					{ source.track, source.stack } };
	if (note.op == NOTE_REMAPPED) {
		const struct heap_mapping *old = find_mapping(heap, note.other, note.other + 1);
		if (!old)
			return;
		unmap(log, heap, note.other, old->end, false);
	}
	unmap(log, heap, mapping.start, mapping.end, false);
	if (note.op == NOTE_UNMAPPED)
		return;
	keep_mapping(heap, mapping);
	add(log, mapping.owner,
	    (struct allocation){
		    .count = 1, .bytes = (int64_t)size, .mapped = true, .samples = 1 });
}

static void reach(struct allocation_log *log, int64_t time)
{
	if (time - log->flushed_at >= SLICE_NS && log->sums.count)
		allocation_log_flush(log);
	log->latest = GREATER(log->latest, time);
	log->flushed_at = log->sums.count ? log->flushed_at : time;
}

void allocation_log_take(struct allocation_log *log, struct allocation_source source,
			 struct allocation_note note)
{
	log->has_own_malloc |= note.op == NOTE_OWN_MALLOC;
	if (note.op >= NOTE_OWN_MALLOC || note.size > BYTES_MAX ||
	    note.address + note.size < note.address ||
	    (note.op == NOTE_ALLOCATED && note.other > BYTES_MAX))
		return;
	reach(log, source.time);
	struct heap *heap = MAP_ADD(&log->heaps, struct heap, source.process);
	must(heap);
	if (note.op == NOTE_ALLOCATED)
		take_block(log, heap, source, note);
	else if (note.op == NOTE_FREED)
		take_free(log, heap, source, note.address);
	else
		take_mapping(log, heap, source, note);
}

void allocation_log_end_process(struct allocation_log *log, uint64_t process, int64_t time,
				bool is_exec)
{
	struct heap *heap = MAP_FIND(&log->heaps, struct heap, process);
	if (!heap)
		return;
	reach(log, time);
	for (uint32_t i = 0; i < heap->blocks.count; i++) {
		const struct heap_block *block = &MAP_ROWS(&heap->blocks, struct heap_block)[i];
		release(log, block->owner, block->bytes, is_exec ? 0 : RELEASE_LEAKED);
	}
	unmap(log, heap, 0, UINT64_MAX, !is_exec);
	lvr_map_deinit(&heap->blocks);
	MAP_REMOVE(&log->heaps, struct heap, process);
}

void allocation_log_deinit(struct allocation_log *log)
{
	for (uint32_t i = 0; i < log->heaps.count; i++) {
		struct heap *heap = &MAP_ROWS(&log->heaps, struct heap)[i];
		lvr_map_deinit(&heap->blocks);
		tdestroy(heap->mappings, free);
	}
	lvr_map_deinit(&log->heaps);
	lvr_map_deinit(&log->sums);
}

void allocation_log_report(const struct allocation_log *log, struct result *result)
{
	if (log->has_own_malloc)
		result_warn(result,
			    "a program has a malloc of its own linked in, so only the mappings "
			    "that it makes are seen; link its allocator as a shared library");
	else if (!log->count)
		result_warn(result,
			    "no allocations were seen; the program must be linked dynamically, "
			    "and keep the LD_PRELOAD that lever gives it");
}
