#include "causal/replay/mpi_calls.h"

#include "format/rank.h"
#include "util/json.h"

static void add_side(struct recording *recording, uint64_t key, unsigned role)
{
	VECTOR_PUSH(&recording->mpi_sides,
		    (struct mpi_side){ key, VECTOR_LAST(&recording->mpi_calls).start,
				       (uint32_t)recording->mpi_calls.count - 1, role });
}

/** `list` is a JSON string of hex numbers. */
static void add_sides(struct recording *recording, const char *list, unsigned role)
{
	uint64_t key;
	for (char *end; list && *list && (key = strtoull(list + 1, &end, 16)); list = end) {
		add_side(recording, key, role);
		if (*end != ' ')
			break;
	}
}

static void end_call(const struct mpi_reader *reader, struct recording *recording, const char *args)
{
	const char *end = args ? args + strlen(args) : NULL, *collective = NULL;
	int64_t blocking = 0, needed = 0;
	bool rounded = false;
	for (struct json_member member; args && json_next_member(&args, end, &member);) {
		struct str key = { member.key, (size_t)(member.key_end - member.key) };
#define IS(name) str_equal(key, STR("\"" name "\""))
		int64_t *number = IS("bytes")	 ? &VECTOR_LAST(&recording->mpi_calls).bytes :
				  IS("blocking") ? &blocking :
				  IS("needed")	 ? &needed :
						   NULL;
		if (number)
			json_decimal(member.value, member.value_end, 0, number, &rounded);
		else if (IS("collective"))
			collective = member.value;
		else if (IS("collectives") || IS("message"))
			add_sides(recording, member.value, SIDE_WAITS);
		else if (IS("sends"))
			add_sides(recording, member.value, SIDE_DELIVERS);
#undef IS
	}
	for (size_t i = reader->first_side; blocking && i < recording->mpi_sides.count; i++) {
		struct mpi_side *side = &recording->mpi_sides.items[i];
		side->role |= side->role & SIDE_NEEDED ? SIDE_DELIVERS : 0;
	}
	add_sides(recording, collective, (blocking ? SIDE_WAITS : 0) | (needed ? SIDE_NEEDED : 0));
}

static void begin_call(struct mpi_reader *reader, struct recording *recording, uint32_t thread,
		       uint32_t site, int64_t time)
{
	const struct catalog *catalog = recording->catalog;
	if (!str_equal(catalog_string(catalog, catalog_site(catalog, site)->category),
		       STR(MPI_CATEGORY)))
		return;
	const char *name = catalog_site_name(catalog, site).data;
	bool is_opaque = strcmp(name, "MPI_Init") == 0 || strcmp(name, "MPI_Init_thread") == 0 ||
			 strcmp(name, "MPI_Finalize") == 0;
	VECTOR_PUSH(&recording->mpi_calls,
		    (struct mpi_call){
			    .start = time, .end = time, .thread = thread, .is_opaque = is_opaque });
	*reader = (struct mpi_reader){ .depth = 1, .first_side = recording->mpi_sides.count };
}

void mpi_reader_take(struct mpi_reader *reader, struct recording *recording, uint32_t thread,
		     const struct event *event, int64_t time)
{
	if (!reader->depth) {
		if (event->kind == EVENT_BEGIN)
			begin_call(reader, recording, thread, event->site, time);
		if (reader->depth && event->args)
			reader->args = format("%s", event->args);
	} else if (event->kind == EVENT_BEGIN) {
		reader->depth++;
	} else if (event->kind == EVENT_END && !--reader->depth) {
		struct mpi_call *call = &VECTOR_LAST(&recording->mpi_calls);
		call->end = GREATER(call->start, time);
		end_call(reader, recording, event->args ? event->args : reader->args);
		free(reader->args);
		reader->args = NULL;
	} else if (reader->depth == 1 && event->kind == EVENT_FLOW_OUT) {
		add_side(recording, event->flow, SIDE_NEEDED);
	} else if (reader->depth == 1 && event->kind == EVENT_FLOW_IN) {
		add_side(recording, event->flow, SIDE_WAITS | SIDE_RECEIVES);
	}
}
