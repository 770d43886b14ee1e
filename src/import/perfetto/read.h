/* Reads Perfetto's protobuf: track events, and from ftrace the threads' states and atrace's slices.
 */
#ifndef LEVER_IMPORT_PERFETTO_READ_H
#define LEVER_IMPORT_PERFETTO_READ_H

#include "import/store.h"

#define PERFETTO_PACKET_MAX (64u << 20)

store_reader perfetto_read;

#endif
