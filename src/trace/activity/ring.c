#include "trace/activity/ring.h"

#define PLACES_LEAST 8
#define BLOCK_BYTES_MOST (64u << 10)

struct ring_place {
	uint64_t offset, events;
	int64_t end;
};

size_t ring_block_size(const struct live_file *file)
{
	return LESSER(file->header->keep_last / PLACES_LEAST, BLOCK_BYTES_MOST) & ~(size_t)7;
}

bool ring_put(struct activity_ring *ring, struct live_file *file, const struct block *block,
	      uint64_t events, int64_t end)
{
	struct ring_place place = { 0, events, end };
	if (ring->current == ring->places.count) {
		if (lvr_file_append(file, block, block->size, 1, &place.offset) != 0)
			return false;
		VECTOR_PUSH(&ring->places, place);
		return true;
	}
	place.offset = ring->places.items[ring->current].offset;
	ring->places.items[ring->current] = place;
	return lvr_write(lvr_file_fd(file), block, block->size, (int64_t)place.offset) == 0;
}

void ring_advance(struct activity_ring *ring, struct live_file *file)
{
	struct file_header *header = file->header;
	if (ring->current == ring->places.count)
		return;
	if (++ring->current >= header->keep_last / ring_block_size(file))
		ring->current = 0;
	if (ring->current == ring->places.count)
		return;
	struct ring_place *oldest = &ring->places.items[ring->current];
	file_tally(file, TALLY_OVERWRITTEN, oldest->events);
	oldest->events = 0;
	if (oldest->end > LOAD(&header->overwritten_until_ns))
		STORE(&header->overwritten_until_ns, oldest->end);
}
