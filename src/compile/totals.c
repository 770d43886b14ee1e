#include "compile/totals.h"

#include <math.h>

#define PACKED_ROWS 1024
#define READ_AHEAD (64u << 10)

void totals_deinit(struct totals *totals)
{
	lvr_map_deinit(&totals->map);
}

static uint64_t hash_at(const struct totals *totals, uint32_t row)
{
	return ((const struct totals_head *)totals_row(totals, row))->hash;
}

uint32_t totals_add(struct totals *totals, struct totals_key key)
{
	uint32_t row = map_find_number(&totals->map, totals->row_size, key.hash);
	if (row != MAP_NO_ROW)
		return row;

	struct totals_head *head = map_add_new(&totals->map, totals->row_size, key.hash);
	must(head);
	uint32_t sizes[2] = { (uint32_t)key.name.size, (uint32_t)key.key.size };
	head->text = spill_append(totals->spill, sizes, sizeof(sizes));
	spill_append(totals->spill, key.name.data, key.name.size);
	spill_append(totals->spill, key.key.data, key.key.size);
	return totals->map.count - 1;
}

struct totals_entry totals_entry(const struct totals *totals, uint32_t row)
{
	uint64_t at = ((const struct totals_head *)totals_row(totals, row))->text;
	uint32_t sizes[2];
	spill_read(totals->spill, at, sizes, sizeof(sizes));
	char *name = allocate((size_t)sizes[0] + sizes[1] + 2, 1), *key = name + sizes[0] + 1;
	spill_read(totals->spill, at + sizeof(sizes), name, sizes[0]);
	spill_read(totals->spill, at + sizeof(sizes) + sizes[0], key, sizes[1]);
	return (struct totals_entry){ 0, row, { name, sizes[0] }, { key, sizes[1] } };
}

/** The rows' texts lie in the spill in order, so one read serves many. */
struct text_window {
	VECTOR(char) bytes;
	uint64_t from;
};

static const char *peek(const struct spill *spill, struct text_window *window, uint64_t at,
			size_t size)
{
	if (at >= spill->written)
		return spill->held.items + (at - spill->written);
	if (at < window->from || at + size > window->from + window->bytes.count) {
		window->from = at;
		window->bytes.count = LESSER(GREATER(size, READ_AHEAD), spill->written - at);
		VECTOR_RESERVE(&window->bytes, window->bytes.count);
		spill_read(spill, at, window->bytes.items, window->bytes.count);
	}
	return window->bytes.items + (at - window->from);
}

void totals_pack(const struct totals *totals, struct parcel *parcel)
{
	struct text_window window = { 0 };
	parcel_put_number(parcel, totals->map.count);
	for (uint32_t row = 0; row < totals->map.count; row++) {
		if (row % PACKED_ROWS == 0)
			parcel_put(parcel, totals_row(totals, row),
				   LESSER(PACKED_ROWS, totals->map.count - row) * totals->row_size);
		uint64_t at = ((const struct totals_head *)totals_row(totals, row))->text;
		uint32_t sizes[2];
		memcpy(sizes, peek(totals->spill, &window, at, sizeof(sizes)), sizeof(sizes));
		PARCEL_PUT(parcel, sizes);
		at += sizeof(sizes);
		for (int part = 0; part < 2; at += sizes[part++])
			parcel_put(parcel, peek(totals->spill, &window, at, sizes[part]),
				   sizes[part]);
	}
	free(window.bytes.items);
}

uint32_t *totals_merge(struct totals *totals, struct parcel *parcel,
		       void (*add)(void *row, const void *other))
{
	size_t count = parcel_get_number(parcel);
	uint32_t *numbers = allocate(count, sizeof(*numbers));
	struct totals other = { .row_size = totals->row_size };
	VECTOR(char) text = { 0 };
	must(lvr_buffer_resize(&other.map.rows, PACKED_ROWS * other.row_size));
	for (size_t i = 0; i < count; i++) {
		uint32_t row = i % PACKED_ROWS, sizes[2];
		if (!row) {
			other.map.count = (uint32_t)LESSER(PACKED_ROWS, count - i);
			parcel_get(parcel, other.map.rows.data, other.map.count * other.row_size);
		}
		if (row + TOTALS_AHEAD < other.map.count)
			totals_prefetch(totals, hash_at(&other, row + TOTALS_AHEAD));
		PARCEL_GET(parcel, sizes);
		VECTOR_RESERVE(&text, (size_t)sizes[0] + sizes[1] + 1);
		parcel_get(parcel, text.items, (size_t)sizes[0] + sizes[1]);
		numbers[i] =
			totals_add(totals, (struct totals_key){ { text.items, sizes[0] },
								{ text.items + sizes[0], sizes[1] },
								hash_at(&other, row) });
		add(totals_row(totals, numbers[i]), totals_row(&other, row));
	}
	totals_deinit(&other);
	free(text.items);
	return numbers;
}

void totals_ranking_deinit(struct totals_ranking *ranking)
{
	for (size_t i = 0; i < ranking->count; i++)
		free((char *)ranking->items[i].name.data);
	free(ranking->items);
}

static int compare_bytes(struct str a, struct str b)
{
	int order = memcmp(a.data, b.data, LESSER(a.size, b.size));
	return order ? order : COMPARE(a.size, b.size);
}

static int by_rank(const void *left, const void *right)
{
	const struct totals_entry *a = left, *b = right;
	int order = COMPARE(b->metric, a->metric);
	if (!order)
		order = compare_bytes(a->name, b->name);
	return order ? order : compare_bytes(a->key, b->key);
}

static void trim(struct totals_ranking *ranking, size_t top)
{
	VECTOR_SORT(ranking, by_rank);
	while (ranking->count > top)
		free((char *)ranking->items[--ranking->count].name.data);
}

struct totals_ranking totals_rank(const struct totals *totals, size_t top,
				  double (*metric)(uint32_t row, const void *context),
				  const void *context)
{
	top = top ? LESSER(top, totals->map.count) : totals->map.count;
	size_t room = LESSER(2 * top + 64, totals->map.count + (size_t)1);
	struct totals_ranking ranking = { .items = allocate(room, sizeof(struct totals_entry)) };
	double least = -INFINITY;
	for (uint32_t row = 0; row < totals->map.count; row++) {
		double value = metric(row, context);
		ranking.candidates += !isnan(value);
		if (!(value >= least))
			continue;
		ranking.items[ranking.count] = totals_entry(totals, row);
		ranking.items[ranking.count++].metric = value;
		if (ranking.count == room) {
			trim(&ranking, top);
			least = ranking.items[top - 1].metric;
		}
	}
	trim(&ranking, top);
	return ranking;
}
