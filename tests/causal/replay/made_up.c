/*
 * made_up [-o TRACE] [-c CORES] [-k] [-u MS] NAME[:ARGUMENT] [FUNCTION=PERCENT]...
 *
 * Runs a made-up program, and prints its time in milliseconds. See struct machine_options.
 */
#include "format/finish.h"
#include "programs.h"

#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static struct live_file file;
	struct activity_writer writer;
	struct machine_options options = { .cores = 8 };
	for (int option; (option = getopt(argc, argv, "o:c:ku:")) != -1;) {
		if (option == 'o') {
			must(lvr_file_open(&file, optarg, FILE_NEW, &(struct file_options){ 0 }) ==
			     0);
			activity_writer_init(options.writer = &writer, &file);
		}
		options.cores = option == 'c' ? (int)strtol(optarg, NULL, 10) : options.cores;
		options.until_ms = option == 'u' ? strtod(optarg, NULL) : options.until_ms;
		options.as_kernel |= option == 'k';
	}
	char *argument = optind < argc ? argv[optind] : NULL;
	const char *name = strsep(&argument, ":");
	const struct program *program = programs;
	while (name && program->name && strcmp(program->name, name) != 0)
		program++;
	if (!name || !program->name) {
		fputs("made_up: there is no such program\n", stderr);
		return 2;
	}
	options.speedups = argv + optind + 1;
	int64_t ns = machine_run(program->run, argument ? strtol(argument, NULL, 10) : 0, &options);
	printf("%.1f\n", (double)ns / NS_PER_MS);
	if (options.writer) {
		activity_writer_flush(&writer);
		activity_writer_deinit(&writer);
		lvr_file_finish(&file, true);
		lvr_file_close(&file);
	}
	return 0;
}
