/*
 * Sleeps in zones, 20 times each.
 *
 * usage: naps NAME=MICROSECONDS...
 */
#include <lever/lever.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *equals = strchr(argv[i], '=');
		if (!equals)
			return 2;
		*equals = '\0';
		long us = strtol(equals + 1, NULL, 10);
		for (int nap = 0; nap < 20; nap++) {
			LEVER_ZONE_DYNAMIC(argv[i]);
			if (us)
				usleep((useconds_t)us);
		}
	}
	return 0;
}
