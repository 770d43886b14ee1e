/* The readers of perf's recordings. */
#ifndef LEVER_IMPORT_PERF_READERS_H
#define LEVER_IMPORT_PERF_READERS_H

#include "import/store.h"

/** perf.data, or what `perf record -o -` writes. */
store_reader perf_data_read;

/** What `perf script` prints. */
file_kind perf_script_recognize;
store_reader perf_script_read;

#endif
