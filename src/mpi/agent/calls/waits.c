/* Waits and tests. A test has a zone only if something completed; see polls.h for the others. */
#include "mpi/agent/calls/polls.h"
#include "mpi/agent/calls/requests.h"

/** What has to be known of a call's requests before it, as MPI wipes the handles. */
struct watch {
	const struct call *call;
	struct zone zone;
	bool waits;
	int64_t began; // Of a test.
	int count;
	const MPI_Request *handles;
	uint32_t *numbers; // NULL if none is followed.
	MPI_Status *statuses; // To pass to MPI.
	struct scratch scratch;
};

static void watch_begin(struct watch *watch, const struct call *call, bool waits, int count,
			const MPI_Request *handles, MPI_Status *statuses, bool ignored)
{
	size_t size = handles && count > 0 ? (size_t)count : 0;
	size_t own = ignored ? size * sizeof(MPI_Status) : 0;
	char *room = scratch_init(&watch->scratch, own + size * sizeof(uint32_t));
	uint32_t *numbers = room ? (uint32_t *)(void *)(room + own) : NULL;
	bool any = false;
	if (waits)
		zone_open(&watch->zone, call);
	else
		watch->began = poll_begin();
	world_lock();
	for (size_t i = 0; i < size && numbers; i++) {
		uint32_t number = request_find(handles[i]);
		numbers[i] = number && request_at(number)->active ? number : 0;
		any |= numbers[i] != 0;
	}
	world_unlock();
	watch->call = call;
	watch->waits = waits;
	watch->count = count;
	watch->handles = handles;
	watch->numbers = any ? numbers : NULL;
	watch->statuses = any && ignored ? (MPI_Status *)(void *)room : statuses;
}

/** After an error, the statuses are not to be trusted. */
static void drop_wiped(const struct watch *watch)
{
	for (int i = 0; i < watch->count; i++) {
		if (watch->numbers[i] && watch->handles[i] == MPI_REQUEST_NULL)
			request_abandon(watch->numbers[i]);
	}
}

static void record(struct watch *watch, int done, const int *indices)
{
	struct fields *fields = &watch->zone.fields;
	int64_t bytes = 0;
	int receives = 0, peer = NO_PEER, tag = 0;
	struct id_list collectives, sends, postings;
	collectives.size = sends.size = postings.size = 0;
	for (int i = 0; i < done; i++) {
		uint32_t number = watch->numbers[indices ? indices[i] : i];
		if (!number)
			continue;
		const struct request *request = request_at(number);
		if (request->kind != REQUEST_RECEIVE) {
			list_add(request->kind == REQUEST_SEND ? &sends : &collectives,
				 request->id + request->starts);
		} else if (request->rank != MPI_PROC_NULL) {
			uint64_t id =
				receive_name(request->comm, number, request->rank, request->tag, 1);
			if (id) {
				lever_private_receive(id);
				list_add(&postings, request->posting);
			}
			receives++;
			bytes += request->lacks_status ? request->bytes :
							 status_bytes(&watch->statuses[i]);
			peer = comm_peer(request->comm, request->rank);
			tag = request->tag;
		}
		list_add(&sends, request->sent_id);
		request_retire(number, false);
	}
	if (receives == 1 && peer != NO_PEER) {
		fields_put(fields, FIELD_MPI_PEER, peer);
		fields_put(fields, FIELD_MPI_TAG, tag);
	}
	if (receives)
		fields_put(fields, FIELD_BYTES, bytes);
	put_list(fields, FIELD_MPI_COLLECTIVES, &collectives);
	put_list(fields, FIELD_MPI_SENDS, &sends);
	put_list(fields, FIELD_MPI_POSTINGS, &postings);
}

/** `done` requests have completed: the first, or those at `indices`. Returns `result`. */
static int watch_end(struct watch *watch, int result, int done, const int *indices)
{
	bool any = false;
	if (watch->numbers && (result != MPI_SUCCESS || done > 0)) {
		world_lock();
		if (result != MPI_SUCCESS)
			drop_wiped(watch);
		for (int i = 0; i < done && result == MPI_SUCCESS; i++) {
			uint32_t number = watch->numbers[indices ? indices[i] : i];
			any |= number != 0;
			if (number && request_at(number)->kind == REQUEST_RECEIVE)
				request_complete(number, &watch->statuses[i]);
		}
		if (any && !watch->waits)
			zone_open(&watch->zone, watch->call);
		if (any)
			record(watch, done, indices);
		world_unlock();
	}
	scratch_deinit(&watch->scratch);
	if (!watch->waits && !done)
		poll_failed(watch->began);
	return any || watch->waits ? zone_close(&watch->zone, result) : result;
}

// A call that failed may have set none of its results.
#define IF_DONE(value) (result == MPI_SUCCESS ? (value) : 0)

WRAP(Wait, MPI_Request *request, MPI_Status *status)
{
	struct watch watch;
	watch_begin(&watch, call, true, 1, request, status, status == MPI_STATUS_IGNORE);
	return watch_end(&watch, NEXT(Wait)(request, watch.statuses), 1, NULL);
}

WRAP(Test, MPI_Request *request, int *done, MPI_Status *status)
{
	struct watch watch;
	watch_begin(&watch, call, false, 1, request, status, status == MPI_STATUS_IGNORE);
	int result = NEXT(Test)(request, done, watch.statuses);
	return watch_end(&watch, result, IF_DONE(*done != 0), NULL);
}

WRAP(Waitall, int count, MPI_Request requests[], MPI_Status *statuses)
{
	struct watch watch;
	watch_begin(&watch, call, true, count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
	return watch_end(&watch, NEXT(Waitall)(count, requests, watch.statuses), count, NULL);
}

WRAP(Testall, int count, MPI_Request requests[], int *done, MPI_Status *statuses)
{
	struct watch watch;
	watch_begin(&watch, call, false, count, requests, statuses,
		    statuses == MPI_STATUSES_IGNORE);
	int result = NEXT(Testall)(count, requests, done, watch.statuses);
	return watch_end(&watch, result, IF_DONE(*done ? count : 0), NULL);
}

WRAP(Waitany, int count, MPI_Request requests[], int *index, MPI_Status *status)
{
	struct watch watch;
	watch_begin(&watch, call, true, count, requests, status, status == MPI_STATUS_IGNORE);
	int result = NEXT(Waitany)(count, requests, index, watch.statuses);
	return watch_end(&watch, result, IF_DONE(*index != MPI_UNDEFINED), index);
}

WRAP(Testany, int count, MPI_Request requests[], int *index, int *done, MPI_Status *status)
{
	struct watch watch;
	watch_begin(&watch, call, false, count, requests, status, status == MPI_STATUS_IGNORE);
	int result = NEXT(Testany)(count, requests, index, done, watch.statuses);
	return watch_end(&watch, result, IF_DONE(*done && *index != MPI_UNDEFINED), index);
}

WRAP(Waitsome, int count, MPI_Request requests[], int *done, int indices[], MPI_Status *statuses)
{
	struct watch watch;
	watch_begin(&watch, call, true, count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
	int result = NEXT(Waitsome)(count, requests, done, indices, watch.statuses);
	return watch_end(&watch, result, IF_DONE(*done == MPI_UNDEFINED ? 0 : *done), indices);
}

WRAP(Testsome, int count, MPI_Request requests[], int *done, int indices[], MPI_Status *statuses)
{
	struct watch watch;
	watch_begin(&watch, call, false, count, requests, statuses,
		    statuses == MPI_STATUSES_IGNORE);
	int result = NEXT(Testsome)(count, requests, done, indices, watch.statuses);
	return watch_end(&watch, result, IF_DONE(*done == MPI_UNDEFINED ? 0 : *done), indices);
}

/** It completes nothing, so the time goes to the wait or the test that follows. */
WRAP(Request_get_status, MPI_Request request, int *done, MPI_Status *status)
{
	int64_t began = poll_begin();
	int result = NEXT(Request_get_status)(request, done, status);
	if (!IF_DONE(*done))
		poll_failed(began);
	return result;
}
