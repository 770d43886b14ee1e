/* Tidies a recording once its last process has left. The file is a whole trace without this. */
#ifndef LEVER_FORMAT_FINISH_H
#define LEVER_FORMAT_FINISH_H

#include "format/file.h"

/**
 * Leave the file. If no one else is recording, checksum the rest of it and return true; where the
 * slots are much of its size and `may_pack`, also put a copy without them in its place.
 */
bool lvr_file_finish(struct live_file *file, bool may_pack);

#endif
