/*
 * simulate_job FOLDER RANKS STEPS [NAME=NUMBER]...: writes the files of an MPI job that never ran.
 *
 * Each step, every rank spends 100 us in "solve" and 200 us in "tidy", and swaps a message with
 * both its neighbours on a ring. A message takes 5 us, and any other call 1 us. Each host's clock
 * is an hour ahead of the one before, and 10 ppm faster.
 *
 *   slow=RANK     that rank's "solve" takes 400 us more
 *   slow_ranks=N  so many ranks from that one on do (default: 1)
 *   every=N       an MPI_Allreduce follows every Nth step
 *   jitter=NS     each zone takes up to that much more
 *   per_host=N    ranks on a host (default: 4)
 *   lie=NS        every other host's clock is measured that much wrong
 */
#include "format/checksum.h"
#include "format/fields.h"
#include "import/mpi/folder.h"
#include "util/memory.h"

#include <stdio.h>
#include <sys/stat.h>

#define CALL_NS 1000
#define MESSAGE_NS 5000
#define START_NS NS_PER_S
#define CHUNK_BYTES (60 << 10)

enum site_id { SOLVE = 1, TIDY, INIT, IRECV, ISEND, WAITALL, ALLREDUCE, FINALIZE, SITES };

static const char *const names[SITES] = {
	"",	     "solve",	    "tidy",	     "MPI_Init",    "MPI_Irecv",
	"MPI_Isend", "MPI_Waitall", "MPI_Allreduce", "MPI_Finalize"
};

static struct {
	const char *folder;
	int64_t ranks, steps, slow, every, jitter, per_host, lie, slow_ranks;
} plan = { .slow = -1, .per_host = 4, .slow_ranks = 1 };

struct rank {
	uint32_t number;
	int64_t now, sent[2]; // In true time.
	struct file_header header;
	VECTOR(char) pending; // Blocks that are not in the file yet.
	VECTOR(char) events;
	struct chunk_block chunk;
	int64_t last; // Of the last event, on its own clock.
};

static int64_t host_of(const struct rank *rank)
{
	return rank->number / plan.per_host;
}

static int64_t own_time(const struct rank *rank, int64_t time)
{
	int64_t host = host_of(rank);
	return time + host * 3600 * NS_PER_S + (time - START_NS) * (host % 16) / 100000;
}

#define APPEND(vector, data, size)                             \
	(VECTOR_RESERVE(vector, (vector)->count + (size) + 1), \
	 memcpy((vector)->items + (vector)->count, data, size), (vector)->count += (size))

static void add_block(struct rank *rank, enum block_type type, const void *head, size_t head_size,
		      struct str first, struct str second)
{
	size_t size = ALIGN8(head_size + first.size + second.size);
	AUTO_FREE struct block *block = allocate(1, size);
	memcpy(mempcpy(mempcpy(block, head, head_size), first.data, first.size), second.data,
	       second.size);
	lvr_block_seal(block, type, size);
	APPEND(&rank->pending, block, size);
	rank->header.blocks++;
	rank->header.written += size;
}

static void add_site(struct rank *rank, enum block_type type, uint32_t id, uint64_t position,
		     struct str name, struct str second)
{
	struct site_block site = { .process = 1,
				   .id = id,
				   .position = position,
				   .name_size = (uint32_t)name.size,
				   .file_size = (uint32_t)second.size };
	add_block(rank, type, &site, sizeof(site), name, second);
}

static void write_out(struct rank *rank, bool first)
{
	AUTO_FREE char *path = rank_file_path(plan.folder, rank->number);
	FILE *file = fopen(path, first ? "w" : "r+");
	rank->header.end = rank->header.written;
	rank->header.checksum = lvr_header_checksum(&rank->header);
	if (!file || fwrite(&rank->header, sizeof(rank->header), 1, file) != 1 ||
	    fseek(file, 0, SEEK_END) != 0 ||
	    fwrite(rank->pending.items, rank->pending.count, 1, file) != 1 || fclose(file) != 0) {
		perror(path);
		exit(1);
	}
	rank->pending.count = 0;
}

static void end_chunk(struct rank *rank)
{
	struct chunk_block *chunk = &rank->chunk;
	chunk->sealed = chunk->live += rank->events.count;
	chunk->sync = (struct clock_sync){ chunk->start_ticks, (int64_t)chunk->start_ticks };
	add_block(rank, BLOCK_CHUNK, chunk, sizeof(*chunk), STR("solver"),
		  (struct str){ rank->events.items, rank->events.count });
	chunk->sequence++;
	chunk->start_ticks = (uint64_t)rank->last;
	chunk->live = rank->events.count = 0;
}

static void add_head(struct rank *rank, bool has_site)
{
	int64_t time = own_time(rank, rank->now);
	uint64_t head = head_encode((uint64_t)(time - rank->last), has_site);
	APPEND(&rank->events, &head, head_size(head));
	rank->last = time;
	rank->chunk.live += COMMIT_EVENT;
}

static void begin(struct rank *rank, enum site_id site)
{
	add_head(rank, true);
	VECTOR_PUSH(&rank->events, (char)site_code_encode(site));
	rank->chunk.live += COMMIT_ZONE;
}

static void add_record(struct rank *rank, enum record_type type, uint64_t value,
		       const struct fields *fields)
{
	const uint8_t start[] = { 0, (uint8_t)(type | (fields ? RECORD_NAMED : 0)), 0 };
	add_head(rank, true);
	APPEND(&rank->events, start, sizeof(start));
	APPEND(&rank->events, &value, sizeof(value));
	if (fields) {
		APPEND(&rank->events, &fields->size, sizeof(uint16_t));
		APPEND(&rank->events, fields->data, fields->size);
	}
}

static uint64_t hash_of(int64_t a, int64_t b, int64_t c)
{
	int64_t words[] = { a, b, c };
	return lvr_checksum(words, sizeof(words), 0);
}

static void work(struct rank *rank, enum site_id site, int64_t step, int64_t ns)
{
	begin(rank, site);
	rank->now +=
		ns + (int64_t)(hash_of(rank->number, step, site) % (uint64_t)(plan.jitter + 1));
	add_head(rank, false);
}

static int64_t neighbour(const struct rank *rank, int side)
{
	return (rank->number + (side ? 1 : plan.ranks - 1)) % plan.ranks;
}

static void post(struct rank *rank, int64_t step)
{
	for (int call = 0; call < 4; call++) {
		struct fields fields;
		fields.size = 0;
		int side = call % 2;
		begin(rank, call < 2 ? IRECV : ISEND);
		if (call >= 2) {
			rank->sent[side] = rank->now;
			add_record(rank, RECORD_SEND, hash_of(rank->number, step, -1 - side), NULL);
		}
		rank->now += CALL_NS;
		fields_put(&fields, FIELD_MPI_PEER, neighbour(rank, side));
		fields_put(&fields, FIELD_MPI_TAG, side);
		fields_put(&fields, FIELD_BYTES, 4096);
		add_record(rank, RECORD_END_WITH, 0, &fields);
	}
}

static void await_neighbours(struct rank *rank, const struct rank *all, int64_t step)
{
	struct fields fields;
	fields.size = 0;
	begin(rank, WAITALL);
	rank->now += CALL_NS;
	for (int side = 0; side < 2; side++)
		rank->now = GREATER(rank->now, all[neighbour(rank, side)].sent[!side] + MESSAGE_NS);
	for (int side = 0; side < 2; side++)
		add_record(rank, RECORD_RECEIVE, hash_of(neighbour(rank, side), step, -1 - !side),
			   NULL);
	fields_put(&fields, FIELD_BYTES, 8192);
	add_record(rank, RECORD_END_WITH, 0, &fields);
}

static void meet(struct rank *all, enum site_id site, int64_t step)
{
	struct fields fields;
	int64_t last = 0;
	fields.size = 0;
	fields_put(&fields, FIELD_MPI_RANKS, plan.ranks);
	fields_put_hex(&fields, FIELD_MPI_COLLECTIVE, hash_of(-1, step, site));
	fields_put(&fields, FIELD_BLOCKING, 1);
	fields_put(&fields, FIELD_MPI_NEEDED, 1);
	for (int64_t i = 0; i < plan.ranks; i++)
		last = GREATER(last, all[i].now);
	for (struct rank *rank = all; rank < all + plan.ranks; rank++) {
		begin(rank, site);
		rank->now = last + MESSAGE_NS;
		add_record(rank, RECORD_END_WITH, 0, &fields);
	}
}

static void add_reading(struct rank *rank, enum rank_key key)
{
	int64_t at = own_time(rank, rank->now), host = host_of(rank);
	struct rank_reading reading = { .run = 1,
					.at_ns = at,
					.offset_ns = rank->now - at + host % 2 * plan.lie,
					.error_ns = host ? 2000 : 0,
					.rank = rank->number,
					.size = (uint32_t)plan.ranks };
	add_site(rank, BLOCK_ATTACHMENT, ATTACHMENT_MPI, key, STR_OF(reading), STR(""));
}

static void start_rank(struct rank *rank)
{
	rank->now = START_NS;
	rank->last = own_time(rank, START_NS);
	rank->header = (struct file_header){
		.version = FILE_VERSION,
		.flags = FILE_AGENTS | FILE_RANK,
		.calibration = { { (uint64_t)rank->last, rank->last },
				 { (uint64_t)rank->last + NS_PER_MS, rank->last + NS_PER_MS } },
		.written = sizeof(rank->header),
		.processes = 1,
		.packed = 1,
	};
	memcpy(rank->header.magic, FILE_MAGIC, sizeof(rank->header.magic));
	rank->chunk = (struct chunk_block){ .stream = 1,
					    .process = 1,
					    .tid = 100,
					    .name_size = 6,
					    .start_ticks = (uint64_t)rank->last };

	struct rank_identity identity = { .launch = 1,
					  .clock = (uint64_t)host_of(rank) + 1,
					  .rank = rank->number,
					  .size = (uint32_t)plan.ranks,
					  .generation = 1 };
	snprintf(identity.host, sizeof(identity.host), "node%lld", (long long)host_of(rank));
	add_site(rank, BLOCK_ATTACHMENT, ATTACHMENT_MPI, RANK_IDENTITY, STR_OF(identity), STR(""));
	struct process_block process = { .process = 1, .pid = 100, .name_size = 6 };
	add_block(rank, BLOCK_PROCESS, &process, sizeof(process), STR("solver"), STR(""));
	for (uint32_t id = SOLVE; id < SITES; id++) {
		add_site(rank, BLOCK_SITE, id < INIT ? id : id + SITES, 10ull * id,
			 str_from(names[id]), STR("solver.c"));
		if (id >= INIT)
			add_site(rank, BLOCK_LABEL, id, id + SITES, str_from(names[id]),
				 STR(MPI_CATEGORY));
	}
	begin(rank, INIT);
	add_head(rank, false);
	add_reading(rank, RANK_START);
	write_out(rank, true);
}

static void end_rank(struct rank *rank)
{
	struct rank_exit exit = { 0 };
	end_chunk(rank);
	add_reading(rank, RANK_END);
	add_site(rank, BLOCK_ATTACHMENT, ATTACHMENT_MPI, RANK_EXIT, STR_OF(exit), STR(""));
	write_out(rank, false);
	free(rank->pending.items);
	free(rank->events.items);
}

static bool read_plan(int argc, char **argv)
{
	static const char *const keys[] = { "slow=",	 "every=", "jitter=",
					    "per_host=", "lie=",   "slow_ranks=" };
	int64_t *values[] = { &plan.slow,     &plan.every, &plan.jitter,
			      &plan.per_host, &plan.lie,   &plan.slow_ranks };
	for (int i = 4; i < argc; i++) {
		size_t key = 0;
		while (key < ARRAY_SIZE(keys) &&
		       strncmp(argv[i], keys[key], strlen(keys[key])) != 0)
			key++;
		if (key == ARRAY_SIZE(keys))
			return false;
		*values[key] = strtoll(argv[i] + strlen(keys[key]), NULL, 10);
	}
	if (argc < 4)
		return false;
	plan.folder = argv[1];
	plan.ranks = strtoll(argv[2], NULL, 10);
	plan.steps = strtoll(argv[3], NULL, 10);
	return plan.ranks > 0 && plan.per_host > 0;
}

int main(int argc, char **argv)
{
	if (!read_plan(argc, argv) || !plan.folder) {
		fputs("usage: simulate_job FOLDER RANKS STEPS [NAME=NUMBER]...\n", stderr);
		return 2;
	}
	mkdir(plan.folder, 0777);
	AUTO_FREE struct rank *all = allocate((size_t)plan.ranks, sizeof(*all));
	struct rank *end = all + plan.ranks;
	for (struct rank *rank = all; rank < end; rank++) {
		rank->number = (uint32_t)(rank - all);
		start_rank(rank);
	}
	for (int64_t step = 1; step <= plan.steps; step++) {
		for (struct rank *rank = all; rank < end; rank++) {
			if (rank->events.count > CHUNK_BYTES) {
				end_chunk(rank);
				write_out(rank, false);
			}
			work(rank, SOLVE, step,
			     plan.slow >= 0 && rank->number >= plan.slow &&
					     rank->number < plan.slow + plan.slow_ranks ?
				     500000 :
				     100000);
			work(rank, TIDY, step, 200000);
			post(rank, step);
		}
		for (struct rank *rank = all; rank < end; rank++)
			await_neighbours(rank, all, step);
		if (plan.every && step % plan.every == 0)
			meet(all, ALLREDUCE, step);
	}
	meet(all, FINALIZE, 0);
	for (struct rank *rank = all; rank < end; rank++)
		end_rank(rank);
	return 0;
}
