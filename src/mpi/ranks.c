#include "mpi/ranks.h"

#include "cluster/catalog.h"
#include "util/number.h"

static void start_places(struct catalog *places)
{
	static const char *const names[] = { "(in MPI calls)", "(other)" };
	must(lvr_catalog_init(places));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		lvr_catalog_add_site(places, (struct site){ .name = lvr_catalog_add_string(
								    places, str_from(names[i])) });
}

struct ranks *ranks_create(struct mpi_job *job, const struct catalog *catalog,
			   struct cluster *cluster)
{
	struct ranks *ranks = allocate(1, sizeof(*ranks));
	*ranks = (struct ranks){
		.job = job_hold(job),
		.cluster = cluster,
		.figures = allocate(job->members.count, sizeof(struct member_figures)),
		.totals = { .first = INT64_MAX, .last = INT64_MIN },
	};
	start_places(&ranks->places);
	shuffle_init(&ranks->meetings, cluster, sizeof(struct meeting));
	ranks->calls = calls_create(ranks, catalog);
	return ranks;
}

void ranks_destroy(struct ranks *ranks)
{
	calls_destroy(ranks->calls);
	shuffle_deinit(&ranks->meetings);
	lvr_intern_deinit(&ranks->sum_keys);
	free(ranks->sums.items);
	free(ranks->figures);
	lvr_catalog_deinit(&ranks->places);
	job_release(ranks->job);
	free(ranks);
}

void ranks_add_sum(struct ranks *ranks, struct sum sum)
{
	uint32_t id = intern_number(&ranks->sum_keys, STR_OF(sum.key));
	if (id == ranks->sums.count) {
		VECTOR_PUSH(&ranks->sums, sum);
		return;
	}
	struct sum *into = &ranks->sums.items[id];
	// Through the union, these two also add up an edge's times.
	into->ns = add_ns(into->ns, sum.ns);
	into->count = add_ns(into->count, sum.count);
	into->min_ns = LESSER(into->min_ns, sum.min_ns);
	if (sum.max_ns > into->max_ns ||
	    (sum.max_ns == into->max_ns && sum.max_member < into->max_member)) {
		into->max_ns = sum.max_ns;
		into->max_member = sum.max_member;
	}
}

/**
 * Each analysis rank has numbered the places that it met in its own way. Make them all agree, on
 * the numbers that a single lever would have given. Returns the new number for each old one; free
 * it.
 */
static uint32_t *share_places(struct ranks *ranks)
{
	CLEANUP(parcel_deinit) struct parcel parcel = { 0 };
	catalog_pack(&ranks->places, &parcel);
	cluster_gather(ranks->cluster, &parcel);
	lvr_catalog_deinit(&ranks->places);
	start_places(&ranks->places);
	struct catalog_map own = { 0 };
	for (int rank = 0; rank < cluster_size(ranks->cluster); rank++) {
		struct catalog_map map = catalog_merge(&ranks->places, &parcel);
		if (!ranks->cluster || rank == ranks->cluster->rank)
			own = map;
		else
			catalog_map_deinit(&map);
	}
	free(own.strings);
	free(own.stacks);

	// The only sums so far are of SUM_PLACE, SUM_STUCK and SUM_LAST.
	lvr_intern_deinit(&ranks->sum_keys);
	for (size_t i = 0; i < ranks->sums.count && own.sites; i++) {
		struct sum_key *key = &ranks->sums.items[i].key;
		key->at.place = own.sites[key->at.place];
		intern_number(&ranks->sum_keys, STR_OF(*key));
	}
	return own.sites;
}

static void pack(void *partial, struct parcel *parcel)
{
	const struct ranks *ranks = partial;
	PARCEL_PUT(parcel, ranks->totals);
	parcel_put(parcel, ranks->figures, ranks->job->members.count * sizeof(*ranks->figures));
	parcel_put_number(parcel, ranks->sums.count);
	parcel_put(parcel, ranks->sums.items, ranks->sums.count * sizeof(struct sum));
}

static void merge(void *partial, struct parcel *parcel)
{
	struct ranks *ranks = partial;
	struct rank_totals other, *totals = &ranks->totals;
	PARCEL_GET(parcel, other);
	totals->first = LESSER(totals->first, other.first);
	totals->last = GREATER(totals->last, other.last);
	totals->unreceived += other.unreceived;
	totals->unsent += other.unsent;
	totals->early += other.early;
	totals->earliest_ns = GREATER(totals->earliest_ns, other.earliest_ns);

	for (size_t i = 0; i < ranks->job->members.count; i++) {
		struct member_figures from, *into = &ranks->figures[i];
		PARCEL_GET(parcel, from);
		into->work_ns = add_ns(into->work_ns, from.work_ns);
		into->mpi_ns = add_ns(into->mpi_ns, from.mpi_ns);
		for (int kind = 0; kind < RANK_WAIT_KINDS; kind++)
			into->wait_ns[kind] = add_ns(into->wait_ns[kind], from.wait_ns[kind]);
		into->calls += from.calls;
		into->messages += from.messages;
		into->bytes = add_ns(into->bytes, from.bytes);
	}
	for (uint64_t count = parcel_get_number(parcel); count; count--) {
		struct sum sum;
		PARCEL_GET(parcel, sum);
		ranks_add_sum(ranks, sum);
	}
}

static int by_key(const void *left, const void *right)
{
	const struct sum_key *a = left, *b = right;
	return a->kind != b->kind	  ? COMPARE(a->kind, b->kind) :
	       a->words[0] != b->words[0] ? COMPARE(a->words[0], b->words[0]) :
					    COMPARE(a->words[1], b->words[1]);
}

void ranks_settle(struct ranks *ranks)
{
	if (ranks->settled)
		return;
	ranks->settled = true;
	AUTO_FREE uint32_t *places = share_places(ranks);
	waits_find(ranks, places);
	cluster_reduce(ranks->cluster, pack, merge, ranks);
	waits_find_unfinished(ranks);
	lvr_intern_deinit(&ranks->sum_keys);
	VECTOR_SORT(&ranks->sums, by_key);
}
