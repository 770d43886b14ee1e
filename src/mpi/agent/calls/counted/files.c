/* MPI-IO's reads and writes. */
#include "mpi/agent/calls/collectives.h"
#include "mpi/agent/calls/counted/forms.h"

#define ALONE(name, parameters, arguments)                                            \
	WRAP_COUNTED(name, MPI_File file, UNPACK parameters)                          \
	{                                                                             \
		struct zone zone;                                                     \
		zone_open(&zone, call);                                               \
		int result = NEXT_COUNTED(name)(file, UNPACK arguments);              \
		if (result == MPI_SUCCESS)                                            \
			fields_put(&zone.fields, FIELD_BYTES, bytes_of(count, type)); \
		return zone_close(&zone, result);                                     \
	}

#define TOGETHER(name, shape, handle, parameters, arguments)                              \
	WRAP_COUNTED(name, MPI_File file, UNPACK parameters)                              \
	{                                                                                 \
		struct collective collective;                                             \
		collective_begin_on(&collective, call, OBJECT_FILE, HANDLE_KEY(file));    \
		collective.request = (handle);                                            \
		int result = NEXT_COUNTED(name)(file, UNPACK arguments);                  \
		return collective_end(&collective, result, shape, NO_ROOT,                \
				      result == MPI_SUCCESS ? bytes_of(count, type) : 0); \
	}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): `constant` is a qualifier.
#define DATA(constant) constant void *data, count_t count, MPI_Datatype type
// NOLINTEND(bugprone-macro-parentheses)
#define AT MPI_Offset at
#define STATUS MPI_Status *status
#define REQUEST MPI_Request *request
#define PASS data, count, type

#define TRANSFERS(verb, constant) \
	ALONE(File_##verb, (DATA(constant), STATUS), (PASS, status)) \
	ALONE(File_##verb##_at, (AT, DATA(constant), STATUS), (at, PASS, status)) \
	ALONE(File_##verb##_shared, (DATA(constant), STATUS), (PASS, status)) \
	ALONE(File_i##verb, (DATA(constant), REQUEST), (PASS, request)) \
	ALONE(File_i##verb##_at, (AT, DATA(constant), REQUEST), (at, PASS, request)) \
	ALONE(File_i##verb##_shared, (DATA(constant), REQUEST), (PASS, request)) \
	TOGETHER(File_##verb##_all, SOME_TO_SOME, NULL, (DATA(constant), STATUS), (PASS, status)) \
	TOGETHER(File_##verb##_at_all, SOME_TO_SOME, NULL, (AT, DATA(constant), STATUS), \
		 (at, PASS, status)) \
	TOGETHER(File_##verb##_ordered, LOWER_TO_HIGHER, NULL, (DATA(constant), STATUS), \
		 (PASS, status)) \
	TOGETHER(File_i##verb##_all, SOME_TO_SOME, request, (DATA(constant), REQUEST), \
		 (PASS, request)) \
	TOGETHER(File_i##verb##_at_all, SOME_TO_SOME, request, (AT, DATA(constant), REQUEST), \
		 (at, PASS, request)) \
	TOGETHER(File_##verb##_all_begin, SOME_TO_SOME, NULL, (DATA(constant)), (PASS)) \
	TOGETHER(File_##verb##_at_all_begin, SOME_TO_SOME, NULL, (AT, DATA(constant)), (at, PASS)) \
	TOGETHER(File_##verb##_ordered_begin, LOWER_TO_HIGHER, NULL, (DATA(constant)), (PASS))

TRANSFERS(read, )
TRANSFERS(write, const)
