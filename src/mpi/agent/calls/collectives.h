/* What the wrappers of collectives share, on communicators, windows and files. */
#ifndef LEVER_MPI_AGENT_CALLS_COLLECTIVES_H
#define LEVER_MPI_AGENT_CALLS_COLLECTIVES_H

#include "mpi/agent/calls/requests.h"

/** Who has to wait for whom. In the last three, a rank may leave before another has come. */
enum shape {
	ALL_TO_ALL,
	ROOT_TO_ALL,
	ALL_TO_ROOT,
	LOWER_TO_HIGHER,
	NEIGHBOURS,
	SOME_TO_SOME,
};

#define NO_ROOT MPI_UNDEFINED
#define NO_BYTES (-1)

struct collective {
	struct zone zone;
	struct comm *comm; // Or NULL.
	MPI_Comm handle;
	uint64_t id;
	// The wrapper sets these, if its call does not block.
	const MPI_Request *request;
	bool persistent;
};

void collective_begin(struct collective *collective, const struct call *call, MPI_Comm handle);
void collective_begin_on(struct collective *collective, const struct call *call,
			 enum object_kind kind, uint64_t handle);

/** The only ranks that this one needs. With `maybe_all`, an MPI might wait for the others too. */
void collective_put_partners(struct collective *collective, const struct partners *partners,
			     bool maybe_all);

/** Closes the zone, and returns `result`. */
int collective_end(struct collective *collective, int result, enum shape shape, int root,
		   int64_t bytes);

/** The same, for a call that has made the window or the file `made`. */
int collective_end_making(struct collective *collective, int result, enum object_kind kind,
			  uint64_t made);

/** A collective on a window or a file. */
#define ON_OBJECT(name, kind, handle, parameters, arguments)                                   \
	WRAP_LIST(name, UNPACK parameters)                                                     \
	{                                                                                      \
		struct collective collective;                                                  \
		collective_begin_on(&collective, call, kind, HANDLE_KEY(handle));              \
		return collective_end(&collective, NEXT(name)(UNPACK arguments), SOME_TO_SOME, \
				      NO_ROOT, NO_BYTES);                                      \
	}

/** The collective that frees one. */
#define FREES_OBJECT(name, kind, type)                                                            \
	WRAP(name, __typeof__(type) *handle)                                                      \
	{                                                                                         \
		struct collective collective;                                                     \
		collective_begin_last(&collective, call, kind, handle ? HANDLE_KEY(*handle) : 0); \
		return collective_end_last(&collective, NEXT(name)(handle));                      \
	}

/** The object is forgotten before the call, after which another thread may get its handle. */
void collective_begin_last(struct collective *collective, const struct call *call,
			   enum object_kind kind, uint64_t handle);
int collective_end_last(struct collective *collective, int result);

#endif
