#include "model/mpi/ledger.h"

void ledger_pack(const struct ledger *ledger, struct parcel *parcel)
{
	parcel_put_number(parcel, ledger->count);
	for (uint32_t row = 0; row < ledger->count; row++) {
		struct ledger_entry entry = ledger_entry(ledger, row);
		parcel_put(parcel, ledger_row(ledger, row), ledger->row_size);
		parcel_put_text(parcel, entry.name.data, entry.name.size);
		parcel_put_text(parcel, entry.key.data, entry.key.size);
		free((char *)entry.name.data);
	}
}

uint32_t *ledger_merge(struct ledger *ledger, struct parcel *parcel,
		       void (*add)(void *row, const void *other))
{
	size_t count = parcel_get_number(parcel);
	uint32_t *numbers = allocate(count, sizeof(*numbers));
	AUTO_FREE struct ledger_head *other = allocate(1, ledger->row_size);
	for (size_t i = 0; i < count; i++) {
		parcel_get(parcel, other, ledger->row_size);
		struct ledger_key key = { .hash = other->hash };
		AUTO_FREE char *name = parcel_get_text(parcel, &key.name.size);
		AUTO_FREE char *text = parcel_get_text(parcel, &key.key.size);
		key.name.data = name;
		key.key.data = text;
		numbers[i] = ledger_add(ledger, key);
		add(ledger_row(ledger, numbers[i]), other);
	}
	return numbers;
}
