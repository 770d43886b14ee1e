/* The program that the manual calls app. It is C and C++, and has no zones without the header. */
#include <stdlib.h>
#if __has_include(<lever/lever.h>)
#include <lever/lever.h>
#else
#define LEVER_ZONE(name)
#define LEVER_PROGRESS(name)
#endif

#define REQUESTS 100

__attribute__((noinline)) void handle_request(void)
{
	LEVER_ZONE("request");
	for (volatile int i = 0; i < 300000; i = i + 1)
		continue;
}

int main(void)
{
	for (long i = 0; i < (getenv("APP_RUNS_ON") ? 1000000 : REQUESTS); i++) {
		handle_request();
		LEVER_PROGRESS("request");
	}
	return 0;
}
