#include "cluster/cluster.h"

#include "cluster/launcher.h"
#include "cluster/link/link.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define PIECE (1 << 20)
#define WORD 8

static struct error *load(const char *module, const struct cluster_link **ret)
{
	if (access(module, F_OK) != 0)
		return error_failed(WITHOUT_MPI);
	// MPI's own plugins look for its symbols among the global ones.
	void *handle = dlopen(module, RTLD_NOW | RTLD_GLOBAL);
	*ret = handle ? dlsym(handle, CLUSTER_LINK_SYMBOL) : NULL;
	if (!*ret)
		return error_failed(
			"cannot load the MPI that lever was built with: %s; install it, "
			"or load its module",
			dlerror());
	if (strcmp((*ret)->version, LEVER_VERSION) != 0)
		return error_failed("%s is from lever %s; install lever again", module,
				    (*ret)->version);
	return NULL;
}

struct error *cluster_probe(const char *module)
{
	const struct cluster_link *link;
	return load(module, &link);
}

static struct error *check_versions(struct cluster *cluster)
{
	CLEANUP(parcel_deinit) struct parcel parcel = { 0 };
	parcel_put_text(&parcel, LEVER_VERSION, strlen(LEVER_VERSION));
	cluster_gather(cluster, &parcel);
	for (int rank = 0; rank < cluster->size; rank++) {
		AUTO_FREE char *version = parcel_get_text(&parcel, NULL);
		if (strcmp(version, LEVER_VERSION) != 0)
			return error_failed("rank %d has lever %s, and rank %d has " LEVER_VERSION
					    "; install the same on every host",
					    rank, version, cluster->rank);
	}
	return NULL;
}

struct error *cluster_join(const char *module, struct cluster **ret)
{
	struct job_place place = launcher_place();
	struct cluster *cluster = *ret = allocate(1, sizeof(*cluster));
	*cluster = (struct cluster){ .rank = (int)place.rank, .size = 1 };
	const struct cluster_link *link = NULL;
	struct error *err = load(module, &link);
	if (err || !link) {
		cluster->rank = 0; // Without MPI each rank is alone, so each prints the error.
		return err;
	}
	cluster->link = link;
	link->start(&cluster->rank, &cluster->size);
	// Under the launcher of another MPI, each process believes that it is alone.
	if (cluster->size == 1 && place.size > 1) {
		cluster->rank = (int)place.rank;
		return error_failed(
			"%u ranks were started, but they cannot see each other: the "
			"launcher is not that of the MPI that lever was built with; use "
			"that MPI's mpirun, or build lever with this one",
			place.size);
	}
	return check_versions(cluster);
}

void cluster_destroy(struct cluster *cluster)
{
	if (cluster && cluster->link)
		cluster->link->finish();
	free(cluster);
}

void parcel_deinit(struct parcel *parcel)
{
	free(parcel->bytes.items);
}

static void parcel_flush(struct parcel *parcel)
{
	if (parcel->bytes.count)
		parcel->cluster->link->send(parcel->peer, parcel->bytes.items,
					    (int)parcel->bytes.count);
	parcel->bytes.count = 0;
}

void parcel_put(struct parcel *parcel, const void *data, size_t size)
{
	while (size) {
		size_t room = parcel->cluster ? PIECE - parcel->bytes.count : size;
		size_t part = size < room ? size : room;
		VECTOR_RESERVE(&parcel->bytes, parcel->bytes.count + part + 1);
		memcpy(parcel->bytes.items + parcel->bytes.count, data, part);
		parcel->bytes.count += part;
		data = (const char *)data + part;
		size -= part;
		if (parcel->cluster && parcel->bytes.count == PIECE)
			parcel_flush(parcel);
	}
}

void parcel_get(struct parcel *parcel, void *data, size_t size)
{
	while (size) {
		if (parcel->at == parcel->bytes.count && !parcel->cluster) {
			memset(data, 0, size);
			return;
		}
		if (parcel->at == parcel->bytes.count) {
			VECTOR_RESERVE(&parcel->bytes, PIECE);
			parcel->bytes.count = (size_t)parcel->cluster->link->receive(
				parcel->peer, parcel->bytes.items, PIECE);
			parcel->at = 0;
		}
		size_t left = parcel->bytes.count - parcel->at, part = size < left ? size : left;
		data = mempcpy(data, parcel->bytes.items + parcel->at, part);
		parcel->at += part;
		size -= part;
	}
}

void parcel_put_number(struct parcel *parcel, uint64_t number)
{
	PARCEL_PUT(parcel, number);
}

uint64_t parcel_get_number(struct parcel *parcel)
{
	uint64_t number = 0;
	PARCEL_GET(parcel, number);
	return number;
}

void parcel_put_text(struct parcel *parcel, const char *data, size_t size)
{
	parcel_put_number(parcel, size);
	parcel_put(parcel, data, size);
}

char *parcel_get_text(struct parcel *parcel, size_t *ret_size)
{
	size_t size = parcel_get_number(parcel);
	char *text = allocate(size + 1, 1);
	parcel_get(parcel, text, size);
	if (ret_size)
		*ret_size = size;
	return text;
}

void parcel_put_strings(struct parcel *parcel, const struct strings *strings)
{
	parcel_put_number(parcel, strings->count);
	for (size_t i = 0; i < strings->count; i++)
		parcel_put_text(parcel, strings->items[i], strlen(strings->items[i]));
}

void parcel_get_strings(struct parcel *parcel, struct strings *strings)
{
	for (uint64_t count = parcel_get_number(parcel); count; count--)
		VECTOR_PUSH(strings, parcel_get_text(parcel, NULL));
}

/** With `same`, every rank is sent the start of the parcel. */
static void swap(struct cluster *cluster, struct parcel *parcel, size_t *sizes, bool same)
{
	size_t ranks = (size_t)cluster->size, words = 0;
	AUTO_FREE int *numbers = allocate(4 * ranks, sizeof(int));
	int *out = numbers, *out_places = out + ranks, *in = out_places + ranks,
	    *in_places = in + ranks;
	for (size_t rank = 0; rank < ranks; rank++) {
		must(words + sizes[rank] / WORD <= INT_MAX);
		out[rank] = (int)(sizes[rank] / WORD);
		out_places[rank] = (int)words;
		words += same ? 0 : sizes[rank] / WORD;
	}
	cluster->link->swap_sizes(out, in);
	words = 0;
	for (size_t rank = 0; rank < ranks; rank++) {
		in_places[rank] = (int)words;
		words += (size_t)in[rank];
		must(words <= INT_MAX);
		sizes[rank] = (size_t)in[rank] * WORD;
	}
	char *received = reallocate(NULL, words + 1, WORD);
	VECTOR_RESERVE(&parcel->bytes, WORD);
	cluster->link->swap(parcel->bytes.items, out, out_places, received, in, in_places);
	parcel_deinit(parcel);
	*parcel = (struct parcel){ .bytes = { received, words * WORD, (words + 1) * WORD } };
}

void cluster_swap(struct cluster *cluster, struct parcel *parcel, size_t *sizes)
{
	if (cluster_size(cluster) > 1)
		swap(cluster, parcel, sizes, false);
}

void cluster_gather(struct cluster *cluster, struct parcel *parcel)
{
	if (cluster_size(cluster) == 1)
		return;
	// Each is padded to whole words, and ends with its true size.
	uint64_t size = parcel->bytes.count, zero = 0;
	parcel_put(parcel, &zero, -size % WORD);
	parcel_put_number(parcel, size);
	AUTO_FREE size_t *sizes = allocate((size_t)cluster->size, sizeof(size_t));
	for (int rank = 0; rank < cluster->size; rank++)
		sizes[rank] = parcel->bytes.count;
	swap(cluster, parcel, sizes, true);

	char *from = parcel->bytes.items;
	parcel->bytes.count = 0;
	for (int rank = 0; rank < cluster->size; from += sizes[rank++]) {
		memcpy(&size, from + sizes[rank] - WORD, sizeof(size));
		memmove(parcel->bytes.items + parcel->bytes.count, from, size);
		parcel->bytes.count += size;
	}
}

struct error *cluster_agree(struct cluster *cluster, struct error *err)
{
	if (cluster_size(cluster) == 1)
		return err;
	CLEANUP(parcel_deinit) struct parcel parcel = { 0 };
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof(host) - 1);
	parcel_put_number(&parcel, err ? err->kind + 1 : 0);
	parcel_put_text(&parcel, err ? err->message : "", err ? strlen(err->message) : 0);
	parcel_put_text(&parcel, host, err ? strlen(host) : 0);
	error_destroy(err);
	cluster_gather(cluster, &parcel);

	AUTO_FREE char *first = NULL;
	AUTO_FREE char *where = NULL;
	uint64_t first_kind = 0;
	int alike = 0;
	for (int rank = 0; rank < cluster->size; rank++) {
		uint64_t kind = parcel_get_number(&parcel);
		AUTO_FREE char *message = parcel_get_text(&parcel, NULL);
		AUTO_FREE char *its_host = parcel_get_text(&parcel, NULL);
		if (kind && !first) {
			first_kind = kind;
			first = format("%s", message);
			where = format("analysis rank %d on %s: ", rank, its_host);
		}
		alike += kind && strcmp(first, message) == 0;
	}
	// What befell every rank has nothing to do with any one of them.
	return first ? error_create((enum error_kind)(first_kind - 1), "%s%s",
				    alike == cluster->size ? "" : where, first) :
		       NULL;
}

struct error *cluster_share(struct cluster *cluster, const uint64_t *weights, size_t count,
			    uint64_t digest, size_t *ret_first, size_t *ret_end)
{
	*ret_first = 0;
	*ret_end = count;
	if (cluster_size(cluster) == 1)
		return NULL;

	// A file may be growing, so only the first rank's weights count.
	CLEANUP(parcel_deinit) struct parcel parcel = { 0 };
	if (cluster_is_first(cluster)) {
		double total = 0, before = 0;
		for (size_t i = 0; i < count; i++)
			total += (double)weights[i];
		size_t next = 0;
		for (int rank = 0; rank < cluster->size; rank++) {
			while (next < count &&
			       before + (double)weights[next] / 2 < total * rank / cluster->size)
				before += (double)weights[next++];
			parcel_put_number(&parcel, next);
		}
		parcel_put_number(&parcel, count);
	}
	parcel_put_number(&parcel, digest);
	cluster_gather(cluster, &parcel);

	for (int rank = 0; rank <= cluster->size; rank++) {
		size_t start = parcel_get_number(&parcel);
		*ret_first = rank == cluster->rank ? start : *ret_first;
		*ret_end = rank == cluster->rank + 1 ? start : *ret_end;
	}
	uint64_t first = parcel_get_number(&parcel);
	for (int rank = 1; rank < cluster->size; rank++) {
		if (parcel_get_number(&parcel) != first)
			return error_failed(
				"analysis rank %d does not see the same files as rank 0; "
				"put them where every host can read them",
				rank);
	}
	return NULL;
}

void cluster_reduce(struct cluster *cluster, void (*pack)(void *partial, struct parcel *parcel),
		    void (*merge)(void *partial, struct parcel *parcel), void *partial)
{
	for (int step = 1; step < cluster_size(cluster); step *= 2) {
		CLEANUP(parcel_deinit)
		struct parcel parcel = { .cluster = cluster, .peer = cluster->rank ^ step };
		if (cluster->rank & step) {
			pack(partial, &parcel);
			parcel_flush(&parcel);
			return;
		}
		if (parcel.peer < cluster->size)
			merge(partial, &parcel);
	}
}
