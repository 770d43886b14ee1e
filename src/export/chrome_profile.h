/* Adds a profile to a Chrome trace: its events for lever to read back, and a drawing for viewers.
 */
#ifndef LEVER_EXPORT_CHROME_PROFILE_H
#define LEVER_EXPORT_CHROME_PROFILE_H

#include "trace/activity/activity.h"
#include "util/nomalloc/json_writer.h"

/** Call it after lvr_chrome_write(). `origin` is the time that was written as 0. */
void chrome_write_profile(struct json_writer *json, struct catalog *catalog,
			  struct activity_source *activity, int64_t origin);

#endif
