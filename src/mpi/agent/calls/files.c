/* The calls of MPI-IO that have no count. */
#include "mpi/agent/calls/collectives.h"

WRAP(File_open, MPI_Comm comm, const char *path, int mode, MPI_Info info, MPI_File *file)
{
	struct collective collective;
	collective_begin(&collective, call, comm);
	int result = NEXT(File_open)(comm, path, mode, info, file);
	return collective_end_making(&collective, result, OBJECT_FILE,
				     result == MPI_SUCCESS ? HANDLE_KEY(*file) : 0);
}

// clang-format off
#define ON_FILE(name, parameters, arguments) \
	ON_OBJECT(name, OBJECT_FILE, file, (MPI_File file, UNPACK parameters), (file, UNPACK arguments))

FREES_OBJECT(File_close, OBJECT_FILE, MPI_File)
PLAIN_CALL(File_delete, (const char *path, MPI_Info info), (path, info))
ON_OBJECT(File_sync, OBJECT_FILE, file, (MPI_File file), (file))
ON_FILE(File_set_size, (MPI_Offset size), (size))
ON_FILE(File_preallocate, (MPI_Offset size), (size))
ON_FILE(File_set_info, (MPI_Info info), (info))
ON_FILE(File_set_atomicity, (int atomic), (atomic))
ON_FILE(File_seek_shared, (MPI_Offset offset, int whence), (offset, whence))
ON_FILE(File_set_view,
	(MPI_Offset start, MPI_Datatype unit, MPI_Datatype pattern, const char *form, MPI_Info info),
	(start, unit, pattern, form, info))
ON_FILE(File_read_all_end, (void *data, MPI_Status *status), (data, status))
ON_FILE(File_read_at_all_end, (void *data, MPI_Status *status), (data, status))
ON_FILE(File_read_ordered_end, (void *data, MPI_Status *status), (data, status))
ON_FILE(File_write_all_end, (const void *data, MPI_Status *status), (data, status))
ON_FILE(File_write_at_all_end, (const void *data, MPI_Status *status), (data, status))
ON_FILE(File_write_ordered_end, (const void *data, MPI_Status *status), (data, status))
