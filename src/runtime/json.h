/* Makes FILE.json from FILE.json.lever, as a process leaves it. */
#ifndef LEVER_RUNTIME_JSON_H
#define LEVER_RUNTIME_JSON_H

#include "runtime/recording.h"

/** Call between lvr_file_finish() and lvr_file_close(). Returns 0 or an errno value. */
int lvr_json_conclude(struct recording *recording, enum departure departure);

#endif
