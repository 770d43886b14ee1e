/* The one-sided calls that have a count. */
#include "mpi/agent/calls/windows.h"

#include "mpi/agent/calls/counted/forms.h"

#define MAKES_WINDOW_OF(...) MAKES_WINDOW(__VA_ARGS__)

#define ONE_FORM(name, parameters, arguments)                                              \
	WRAP_COUNTED(name, UNPACK parameters)                                              \
	{                                                                                  \
		struct zone zone;                                                          \
		zone_open(&zone, call);                                                    \
		return accessed(&zone, NEXT_COUNTED(name)(UNPACK arguments), window, rank, \
				target_count, target_type);                                \
	}

// clang-format off
#define ACCESSES(plain, with_request, parameters, arguments) \
	ONE_FORM(plain, (UNPACK parameters, MPI_Win window), (UNPACK arguments, window)) \
	ONE_FORM(with_request, (UNPACK parameters, MPI_Win window, MPI_Request *request), \
		 (UNPACK arguments, window, request))

#define OUT const void *out, count_t out_count, MPI_Datatype out_type
#define IN void *in, count_t in_count, MPI_Datatype in_type
#define TARGET int rank, MPI_Aint place, count_t target_count, MPI_Datatype target_type
#define PASS_OUT out, out_count, out_type
#define PASS_IN in, in_count, in_type
#define PASS_TARGET rank, place, target_count, target_type

ACCESSES(Put, Rput, (OUT, TARGET), (PASS_OUT, PASS_TARGET))
ACCESSES(Get, Rget, (IN, TARGET), (PASS_IN, PASS_TARGET))
ACCESSES(Accumulate, Raccumulate, (OUT, TARGET, MPI_Op op), (PASS_OUT, PASS_TARGET, op))
ACCESSES(Get_accumulate, Rget_accumulate, (OUT, IN, TARGET, MPI_Op op),
	 (PASS_OUT, PASS_IN, PASS_TARGET, op))

MAKES_WINDOW_OF(FORM(Win_create),
		(void *base, MPI_Aint size, place_t unit, MPI_Info info, MPI_Comm comm),
		(base, size, unit, info, comm))
MAKES_WINDOW_OF(FORM(Win_allocate),
		(MPI_Aint size, place_t unit, MPI_Info info, MPI_Comm comm, void *base),
		(size, unit, info, comm, base))
MAKES_WINDOW_OF(FORM(Win_allocate_shared),
		(MPI_Aint size, place_t unit, MPI_Info info, MPI_Comm comm, void *base),
		(size, unit, info, comm, base))
