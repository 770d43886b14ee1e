/* Quantities as people read and type them. */
#ifndef LEVER_UTIL_UNITS_H
#define LEVER_UTIL_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/** Returned by value, so that `show_ns(t).text` can be an argument. */
struct shown {
	char text[32];
};

/** "1.23 ms": three significant digits. */
struct shown show_ns(int64_t ns);
/** The same with its sign: "+1.23 ms". */
struct shown show_ns_change(int64_t ns);
/** "4.56 MiB" */
struct shown show_bytes(uint64_t bytes);
/** "1,234,567" */
struct shown show_count(int64_t count);

/** A fraction as "12%", or as "1.2%" where it is small. */
struct shown show_share(double fraction);
/** A fraction as "+12.3%". */
struct shown show_change(double fraction);

/** The ending for a noun of which there are `count`. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/** The nearest whole number, kept small enough that two can be added. */
int64_t round_clamped(double value);

/** Read a time such as "1.5s". It needs a unit (ns, us, ms, s, min or h), unless it is 0. */
bool parse_ns(const char *text, int64_t *ret);

/** Read "5", "2.5" or "5%" as a fraction. */
bool parse_percent(const char *text, double *ret);

/** Read a whole number from 0 to `max`. */
bool parse_count(const char *text, uint64_t max, uint64_t *ret);

#endif
