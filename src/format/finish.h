/* Tidies a recording once its last process has left. The file is a whole trace without this. */
#ifndef LEVER_FORMAT_FINISH_H
#define LEVER_FORMAT_FINISH_H

#include "format/sharing.h"

/**
 * Leave the file. If no one else is recording, checksum the rest of it; where the slots are much of
 * its size and `may_pack`, also put a copy without them in its place.
 */
enum departure lvr_file_finish(struct live_file *file, bool may_pack);

#endif
