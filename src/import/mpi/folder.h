/* The files of a job's folder, for those who write it and those who read it. */
#ifndef LEVER_IMPORT_MPI_FOLDER_H
#define LEVER_IMPORT_MPI_FOLDER_H

#include "format/rank.h"
#include "util/memory.h"

/** To be freed. */
char *rank_file_path(const char *folder, uint32_t rank);

/** Starts zeroed; free `items` when done. */
struct rank_numbers {
	VECTOR(uint32_t);
	size_t others; // Files that are neither a rank's, nor hidden, nor an earlier copy.
};

/** The ranks that have a file in the folder, in order. */
struct rank_numbers rank_files_list(const char *folder);

struct rank_head {
	struct file_header header;
	struct site_block block;
	struct rank_identity identity;
};

/** Read the start of a file. False unless it is that of a rank, and sound. */
bool rank_head_read(const char *path, struct rank_head *ret);

#endif
