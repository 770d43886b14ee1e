#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct shown show_scaled(double value, double step, const char *const units[4])
{
	struct shown shown;
	int unit = 0;
	for (; unit < 3 && fabs(value) >= 999.5; unit++)
		value /= step;
	int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
	snprintf(shown.text, sizeof(shown.text), "%.*f %s", decimals, value, units[unit]);
	return shown;
}

struct shown show_ns(int64_t ns)
{
	return show_scaled((double)ns, 1000, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct shown show_ns_change(int64_t ns)
{
	struct shown shown;
	snprintf(shown.text, sizeof(shown.text), "%s%.30s", ns > 0 ? "+" : "", show_ns(ns).text);
	return shown;
}

struct shown show_bytes(uint64_t bytes)
{
	return show_scaled((double)bytes, 1024, (const char *const[]){ "B", "KiB", "MiB", "GiB" });
}

struct shown show_count(int64_t count)
{
	struct shown shown = { 0 };
	char digits[24], *to = shown.text;
	int size = snprintf(digits, sizeof(digits), "%lld", (long long)count);
	for (int i = 0; i < size; i++) {
		if (i > (count < 0) && (size - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return shown;
}

struct shown show_share(double fraction)
{
	struct shown shown;
	snprintf(shown.text, sizeof(shown.text), "%.*f%%", fabs(fraction) < 0.0995, fraction * 100);
	return shown;
}

struct shown show_change(double fraction)
{
	struct shown shown;
	snprintf(shown.text, sizeof(shown.text), "%+.*f%%", fabs(fraction) < 1 ? 1 : 0,
		 fraction * 100);
	return shown;
}

int64_t round_clamped(double value)
{
	return llround(fmax(-0x1p62, fmin(value, 0x1p62)));
}

bool parse_percent(const char *text, double *ret)
{
	char *end;
	*ret = strtod(text, &end) / 100;
	return isdigit((unsigned char)text[text[0] == '.']) && isfinite(*ret) && !end[*end == '%'];
}

bool parse_ns(const char *text, int64_t *ret)
{
	static const struct {
		const char *name;
		long double ns;
	} units[] = { { "ns", 1 },  { "us", 1e3 },   { "µs", 1e3 },   { "ms", 1e6 },
		      { "s", 1e9 }, { "min", 60e9 }, { "h", 3600e9 }, { "", 0 } };

	if (!isdigit((unsigned char)text[text[0] == '.']))
		return false;
	char *unit;
	long double value = strtold(text, &unit);
	unit += *unit == ' ';
	for (size_t i = 0; i < sizeof(units) / sizeof(units[0]); i++) {
		if (strcmp(unit, units[i].name) == 0 && (*unit || value == 0) &&
		    value * units[i].ns < 0x1p61) {
			*ret = llroundl(value * units[i].ns);
			return true;
		}
	}
	return false;
}

bool parse_count(const char *text, uint64_t max, uint64_t *ret)
{
	char *end;
	errno = 0;
	*ret = strtoull(text, &end, 10);
	return isdigit((unsigned char)*text) && !*end && !errno && *ret <= max;
}
