#include "gpu/values.h"

#include "format/fields.h"
#include "gpu/roles.h"
#include "trace/args.h"

static const char *const names[VALUES] = {
	[ID] = "id",
	[CAUSE] = "cause",
	[CORRELATION] = "correlation",
	[BYTES] = "bytes",
	[SIZE] = "size",
	[DEVICE] = "device",
	[STREAM] = "stream",
	[THREAD] = "thread",
	[BLOCKING] = "blocking",
	[ENQUEUED] = "enqueue time only",
	[OFFSET] = "offset",
	[CALL] = "call",
	[LINE] = "line",
	[HASH_NS] = "hashing ns",
	[HOST] = "host address",
	[ADDRESS] = "device address",
	[HASH] = "content hash",
	[WAITER] = "waiter",
	[AWAITED_QUEUE] = "awaited stream",
	[QUEUE_FLAGS] = "stream flags",
	[EVENT] = "event",
	[NODE] = "node",
	[AFTER_NODE] = "after node",
	[MIGRATED] = "migrated",
	[UNITS] = "multiprocessors",
	[UNIT_THREADS] = "threads per multiprocessor",
	[UNIT_BLOCKS] = "blocks per multiprocessor",
	[ON_STREAM] = "wait_on_stream",
	[ON_RECORD] = "wait_on_cuda_event_record_corr_id",
	[ELEMENTS_IN] = "In msg nelems",
	[ELEMENTS_OUT] = "Out msg nelems",
	[REGISTERS] = "registers",
	[THREAD_REGISTERS] = "registers per thread",
	[SHARED] = "shared memory",
	[OCCUPANCY] = "est. achieved occupancy %",
	[SHAPE] = "grid x",
	"grid y",
	"grid z",
	"block x",
	"block y",
	"block z",
	"grid[0]",
	"grid[1]",
	"grid[2]",
	"block[0]",
	"block[1]",
	"block[2]",
};

struct visit {
	const struct value_keys *keys;
	struct values *values;
};

void value_keys_init(struct value_keys *keys, struct catalog *catalog)
{
	*keys = (struct value_keys){ .catalog = catalog };
	for (size_t i = 0; i < VALUES; i++)
		intern_number(&keys->names, str_from(names[i]));
#define FIND_FIELD(number, name, text) \
	keys->of_field[number] = (uint8_t)(lvr_intern_find(&keys->names, STR(text)) + 1);
	FIELD_KEYS(FIND_FIELD)
#undef FIND_FIELD
}

void value_keys_deinit(struct value_keys *keys)
{
	lvr_intern_deinit(&keys->names);
}

static void put_value(struct values *values, uint32_t key, uint64_t value)
{
	values->of[key] = value;
	values->present |= 1ull << key;
}

static void take_arg(void *context, const struct arg *arg)
{
	const struct visit *visit = context;
	struct values *values = visit->values;
	if (arg->kind == ARG_TEXT && str_equal(arg->key, STR("file")))
		values->file = lvr_catalog_add_string(visit->keys->catalog, arg->text);
	if (arg->kind == ARG_TEXT && str_equal(arg->key, STR("array")))
		values->array = lvr_catalog_add_string(visit->keys->catalog, arg->text);
	if (arg->kind == ARG_TEXT && str_equal(arg->key, STR("dtype")))
		values->element_bytes = gpu_element_bytes(arg->text);
	uint32_t key = lvr_intern_find(&visit->keys->names, arg->key);
	if (key == INTERN_NONE)
		return;
	// Addresses are text, and so are sizes from ROCm.
	char digits[24] = { 0 }, *end = digits;
	int64_t whole;
	bool is_whole = arg_whole_number(arg, &whole);
	uint64_t value = (uint64_t)whole;
	if (arg->kind == ARG_TEXT && arg->text.size < sizeof(digits))
		value = strtoull(memcpy(digits, arg->text.data, arg->text.size), &end, 0);
	if (is_whole || (end > digits && !*end))
		put_value(values, key, value);
}

static void take_stored(const struct value_keys *keys, const struct stored_args *args,
			struct values *values)
{
	struct str rest = { args->fields, args->size };
	values->of[ID] = args->id;
	values->of[CAUSE] = args->cause;
	for (struct field field; fields_next(&rest, &field);) {
		if (field.key == FIELD_ARRAY)
			values->array = lvr_catalog_add_string(keys->catalog, field.text);
		else if (keys->of_field[field.key])
			put_value(values, keys->of_field[field.key] - 1u, field.value);
	}
}

void values_read(const struct value_keys *keys, const char *args, struct values *values)
{
	// An event has few of them, and clearing them all would take longer than reading it.
	for (; values->present; values->present &= values->present - 1)
		values->of[__builtin_ctzll(values->present)] = 0;
	values->of[ID] = values->of[CAUSE] = 0;
	values->file = values->array = 0;
	values->element_bytes = 0;
	if (args && !*args)
		take_stored(keys, (const struct stored_args *)args, values);
	else
		args_visit(args, take_arg, &(struct visit){ keys, values });
}
