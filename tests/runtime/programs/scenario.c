#include "scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>

long number;
const char *text;

void steps(long count)
{
	for (long i = 0; i < count; i++) {
		LEVER_ZONE("step");
	}
}

void run_threads(int count, void *(*body)(void *))
{
	pthread_t *threads = calloc((size_t)count, sizeof(*threads));
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	CHECK(threads);
	for (int i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], &attributes, body, NULL) == 0);
	for (int i = 0; i < count; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	free(threads);
}

void announce(const char *path)
{
	CHECK(close(open(path, O_WRONLY | O_CREAT, 0666)) == 0);
}

void await(const char *path)
{
	for (int tries = 0; access(path, F_OK) != 0; tries++) {
		CHECK(tries < 6000);
		usleep(10000);
	}
}

int main(int argc, char **argv)
{
	const struct scenario *groups[] = { basic_scenarios, fault_scenarios, process_scenarios,
					    signal_scenarios };
	CHECK(argc > 1);
	number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	text = argc > 3 ? argv[3] : NULL;
	if (getenv("SESSION"))
		CHECK(lever_session_begin("test", getenv("SESSION")) == 0);

	for (size_t group = 0; group < sizeof(groups) / sizeof(groups[0]); group++) {
		for (const struct scenario *scenario = groups[group]; scenario->name; scenario++) {
			if (strcmp(scenario->name, argv[1]) == 0) {
				scenario->run();
				return 0;
			}
		}
	}
	CHECK(!"a known scenario");
}
