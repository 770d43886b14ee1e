#ifndef LEVER_REPORT_COMMANDS_BROWSER_H
#define LEVER_REPORT_COMMANDS_BROWSER_H

#include "util/error.h"

/** Show a file with the first program in $BROWSER, or else with xdg-open, and leave that running.
 */
struct error *browser_open(const char *path);

#endif
