#include "cli/shared/meter.h"

#include "export/text.h"
#include "util/machine.h"
#include "util/memory.h"
#include "util/progress.h"
#include "util/units.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DELAY_NS (300 * NS_PER_MS)
#define REDRAW_NS (100 * NS_PER_MS)
#define BAR_WIDTH 24
#define WIPE "\r\033[K"

static struct crew crew;
static uint32_t stopping;

static char *describe(struct progress progress)
{
	if (!progress.total && progress.items <= 1)
		return format("%s", progress.done ? show_bytes(progress.done).text : "");

	double share = progress.total ? (double)LESSER(progress.done, progress.total) /
						(double)progress.total :
					0;
	if (progress.items > 1)
		share = ((double)progress.item + share) / (double)progress.items;
	char bar[BAR_WIDTH + 1] = "";
	memset(bar, '#', (size_t)(share * BAR_WIDTH));
	return format("[%-*s] %3d%%", BAR_WIDTH, bar, (int)(share * 100));
}

static void *draw(void *unused)
{
	bool drawn = false;
	for (lvr_futex_wait(&stopping, 0, DELAY_NS); !LOAD(&stopping);
	     lvr_futex_wait(&stopping, 0, REDRAW_NS)) {
		// Not from the background, and not on a screen where the line would wrap.
		struct winsize size = { 0 };
		ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
		size_t width = size.ws_col ? size.ws_col : 80;
		pid_t foreground = tcgetpgrp(STDERR_FILENO);
		if (width < BAR_WIDTH + 16 || (foreground > 0 && foreground != getpgrp()))
			continue;

		struct progress progress = progress_get();
		AUTO_FREE char *amount = describe(progress);
		AUTO_FREE char *label = text_escape(str_from(progress.label), ESCAPE_ALL);
		AUTO_FREE char *fitted = text_shorten(label, width - BAR_WIDTH - 10, "..");
		fprintf(stderr, WIPE "%s%s%s", amount, *amount ? " " : "", fitted);
		drawn = true;
	}
	if (drawn)
		fputs(WIPE, stderr);
	return unused;
}

void meter_start(void)
{
	const char *kind = getenv("TERM");
	stopping = 0;
	if (isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0))
		crew_start(&crew, 1, draw, NULL);
}

void meter_stop(void)
{
	if (crew.count)
		lvr_futex_bump(&stopping);
	crew_join(&crew);
}
