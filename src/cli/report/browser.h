#ifndef LEVER_CLI_REPORT_BROWSER_H
#define LEVER_CLI_REPORT_BROWSER_H

#include "base/error.h"

/** Show a file with the first program in $BROWSER, or else with xdg-open, and leave that running.
 */
struct error *browser_open(const char *path);

#endif
