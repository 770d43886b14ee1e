#include "report/commands/browser.h"

#include "util/path.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// An opener may be the browser itself, and last for hours; one that fails does so at once.
#define PATIENCE_MS 1000
#define STEP_MS 10

struct error *browser_open(const char *path)
{
	const char *chosen = getenv("BROWSER");
	AUTO_FREE char *program = chosen && *chosen ?
					  format("%.*s", (int)strcspn(chosen, ":"), chosen) :
					  format("xdg-open");
	AUTO_FREE char *absolute = path_resolve(path);

	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	must(posix_spawn_file_actions_init(&files) == 0 && posix_spawnattr_init(&attributes) == 0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		must(posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0) == 0);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	pid_t pid;
	int error = posix_spawnp(&pid, program, &files, &attributes,
				 (char *[]){ program, absolute, NULL }, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	if (error)
		return error_failed("--open: cannot run %s: %s; set BROWSER, or open %s yourself",
				    program, strerror(error), absolute);

	int status = 0;
	for (int ms = 0; ms < PATIENCE_MS && waitpid(pid, &status, WNOHANG) == 0; ms += STEP_MS)
		usleep(STEP_MS * 1000);
	return status ? error_failed("--open: %s failed; set BROWSER, or open %s yourself", program,
				     absolute) :
			NULL;
}
