#include "gpu/causes.h"

#include "gpu/ranges.h"

/** Lines whose constructs map the same arrays over and over. A set of them lacks one region. */
struct line {
	uint32_t parent; // In its set; the root is its own.
	bool remaps;
};

/** An array that a cause wastes, and where its copies are counted. */
struct use {
	uint32_t cause, copies;
};

struct gathering {
	const struct gpu_work *work;
	const struct waste *waste;
	struct causes *causes;
	struct line *lines; // By site.
	struct last_waste {
		uint32_t kind, place, number;
	} last;
};

/** The host's arrays that an operation copies. `whole` is room for one. */
static size_t parts_of(const struct gpu_work *work, const struct gpu_op *op, struct gpu_copy *whole,
		       const struct gpu_copy **ret)
{
	*whole = (struct gpu_copy){ .host = op->host, .bytes = op->bytes };
	*ret = op->parts ? &work->copies.items[op->first_part] : whole;
	return op->parts ? op->parts : op->host && op->bytes >= HASHED_MIN;
}

static uint32_t root_of(struct line *lines, uint32_t line)
{
	while (lines[line].parent != line)
		line = lines[line].parent = lines[lines[line].parent].parent;
	return line;
}

/** Whether it is waste that comes of a directive's own mapping of data. */
static bool is_mapping(const struct gathering *all, uint32_t i)
{
	if (!all->waste[i].kind || all->waste[i].kind > WASTE_ALLOCATION_IN_LOOP)
		return false;
	uint32_t call = all->work->ops.items[i].call;
	return call != NONE && all->work->calls.items[call].maps_data;
}

/** The start and the end of a data construct are one line, though two sites. */
static void join_same_lines(struct gathering *all)
{
	const struct catalog *catalog = all->work->catalog;
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	VECTOR(uint32_t) firsts = { 0 };
	for (uint32_t i = 0; i < intern_count(&catalog->sites); i++) {
		uint32_t key[] = { catalog_site(catalog, i)->file, catalog_site(catalog, i)->line };
		uint32_t *first = KEYED(&firsts, &keys, key);
		*first = *first && key[1] ? *first : i + 1;
		all->lines[i].parent = *first - 1;
	}
	free(firsts.items);
}

static void join_lines(struct gathering *all)
{
	const struct gpu_work *work = all->work;
	CLEANUP(lvr_intern_deinit) struct intern arrays = { 0 };
	VECTOR(uint32_t) users = { 0 }; // A line that maps each array, plus 1.
	join_same_lines(all);
	for (uint32_t i = 0; i < work->ops.count; i++) {
		if (!is_mapping(all, i))
			continue;
		const struct gpu_op *op = &work->ops.items[i];
		uint32_t line = op_place(work, op);
		struct gpu_copy whole;
		const struct gpu_copy *parts;
		all->lines[root_of(all->lines, line)].remaps |= all->waste[i].remapped;
		for (size_t k = parts_of(work, op, &whole, &parts); k-- > 0;) {
			if (!all->lines[root_of(all->lines, line)].remaps)
				continue;
			uint32_t *user = KEYED(&users, &arrays, parts[k].host);
			*user = *user ? *user : line + 1;
			all->lines[root_of(all->lines, line)].parent =
				root_of(all->lines, *user - 1);
		}
	}
	free(users.items);
}

static void add_waste(struct gathering *all, struct intern *keys, struct intern *places, uint32_t i)
{
	const struct gpu_work *work = all->work;
	const struct waste *waste = &all->waste[i];
	const struct gpu_op *blamed = &work->ops.items[waste->blamed];
	uint32_t place = op_place(work, blamed), root = root_of(all->lines, place);
	bool lacks_region = is_mapping(all, waste->blamed) && all->lines[root].remaps;
	uint32_t key[] = { lacks_region ? WASTE_MISSING_DATA_REGION : waste->kind,
			   lacks_region ? root : place };
	// Most waste is like the last.
	bool as_before = all->causes->count && key[0] == all->last.kind && place == all->last.place;
	struct cause *cause =
		as_before ? &all->causes->items[all->last.number] : KEYED(all->causes, keys, key);
	if (!cause->kind)
		*cause = (struct cause){ .kind = key[0],
					 .number = (uint32_t)all->causes->count - 1,
					 .place = place,
					 .call = blamed->call,
					 .first_op = i };
	cause->last_op = i;
	all->last = (struct last_waste){ key[0], place, cause->number };
	const struct site *site = catalog_site(work->catalog, place);
	const struct site *first = catalog_site(work->catalog, cause->place);
	if (site->file == first->file && site->line < first->line) {
		cause->place = place;
		cause->call = blamed->call;
	}
	uint32_t line[] = { cause->number, site->file, site->line }, known = intern_count(places);
	cause->lines += !as_before && intern_number(places, STR_OF(line)) == known;
	cause->untimed |= work->ops.items[i].enqueued;
	cause->count += lacks_region ? op_crosses(&work->ops.items[i]) : waste->blamed == i;
	cause->longest_ns = GREATER(cause->longest_ns, waste->ns);
	add_to(&cause->bytes, waste->bytes);
	add_to(&cause->ns, waste->ns);
	all->causes->of_op[i] = cause->number;
}

static void add_name(struct cause *cause, uint32_t name)
{
	for (uint32_t i = 0; i < cause->named; i++) {
		if (cause->names[i] == name)
			return;
	}
	if (cause->named < ARRAYS_NAMED)
		cause->names[cause->named++] = name;
	else
		cause->more_names = true;
}

/** Name each cause's arrays, and count the copies that an edit of its line would also change. */
static void count_arrays(struct gathering *all)
{
	const struct gpu_work *work = all->work;
	CLEANUP(ranges_clear) struct ranges names = { 0 };
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	CLEANUP(lvr_intern_deinit) struct intern seen = { 0 };
	VECTOR(int64_t) copies = { 0 }; // By line, direction and array.
	VECTOR(struct use) uses = { 0 };
	const struct gpu_array *arrays = work->arrays.items;
	size_t next = 0;
	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &work->ops.items[i];
		for (; next < work->arrays.count && arrays[next].time <= op->end; next++)
			ranges_add(&names, range_of(arrays[next].host, arrays[next].bytes,
						    arrays[next].name));
		uint32_t number = all->waste[i].kind ? all->causes->of_op[i] : NONE;
		struct gpu_copy whole;
		const struct gpu_copy *parts;
		for (size_t k = 0, count = parts_of(work, op, &whole, &parts); k < count; k++) {
			uint64_t key[] = { op_place(work, op), op->kind, parts[k].host };
			int64_t *alike = KEYED(&copies, &keys, key);
			++*alike;
			if (number == NONE || all->waste[i].blamed != i)
				continue;
			struct cause *cause = &all->causes->items[number];
			const struct range *name =
				ranges_find(&names, range_of(parts[k].host, 1, 0));
			if (name && name->value)
				add_name(cause, name->value);
			bool is_region = cause->kind == WASTE_MISSING_DATA_REGION;
			uint64_t array[] = { number, parts[k].host };
			if (intern_number(&seen, STR_OF(array)) < uses.count)
				continue;
			cause->arrays++;
			cause->array_bytes = parts[k].bytes;
			VECTOR_PUSH(&uses, (struct use){ k && !is_region ? NONE : number,
							 (uint32_t)(alike - copies.items) });
		}
	}
	for (size_t i = 0; i < uses.count; i++) {
		if (uses.items[i].cause != NONE)
			all->causes->items[uses.items[i].cause].alike +=
				copies.items[uses.items[i].copies];
	}
	free(copies.items);
	free(uses.items);
}

/** Count the copies in each cause's direction on its line, but for the runtime's own. */
static void count_lines(struct gathering *all)
{
	const struct gpu_work *work = all->work;
	AUTO_FREE int64_t(*copies)[2] =
		allocate(intern_count(&work->catalog->sites), sizeof(*copies));
	for (const struct gpu_op *op = work->ops.items; op < work->ops.items + work->ops.count;
	     op++) {
		bool maps = op->call != NONE && work->calls.items[op->call].maps_data;
		if (op_crosses(op) && (!maps || op->bytes >= HASHED_MIN))
			copies[op_place(work, op)][op->kind == OP_D2H]++;
	}
	for (size_t i = 0; i < all->causes->count; i++) {
		struct cause *cause = &all->causes->items[i];
		cause->on_line = copies[cause->place][cause->kind == WASTE_UNCHANGED_DOWNLOAD];
	}
}

void gpu_find_causes(const struct gpu_work *work, const struct waste *waste, struct causes *ret)
{
	*ret = (struct causes){ .of_op = allocate(work->ops.count, sizeof(uint32_t)) };
	AUTO_FREE struct line *lines =
		allocate(intern_count(&work->catalog->sites), sizeof(*lines));
	struct gathering all = { .work = work, .waste = waste, .causes = ret, .lines = lines };
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	CLEANUP(lvr_intern_deinit) struct intern places = { 0 };
	join_lines(&all);
	for (uint32_t i = 0; i < work->ops.count; i++) {
		if (waste[i].kind)
			add_waste(&all, &keys, &places, i);
	}
	bool of_arrays = false, of_transfers = false;
	for (size_t i = 0; i < ret->count; i++) {
		of_arrays |= ret->items[i].kind != WASTE_LAUNCH_BOUND;
		of_transfers |= ret->items[i].kind <= WASTE_UNUSED_UPLOAD;
	}
	if (of_arrays)
		count_arrays(&all);
	if (of_transfers)
		count_lines(&all);
}

void gpu_causes_deinit(struct causes *causes)
{
	free(causes->items);
	free(causes->of_op);
}
