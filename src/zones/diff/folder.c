#include "zones/diff/folder.h"

#include "format/file.h"
#include "util/nomalloc/out.h"
#include "util/path.h"
#include "util/units.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define RUNS_FILE "runs.csv"
#define HEADING "side,wall_ns,cpu_ns\n"
#define LINE_SIZE 128

static void close_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

/** Just after its heading; or NULL if the folder holds no comparison. */
static FILE *open_runs(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, RUNS_FILE);
	char line[LINE_SIZE];
	FILE *file = fopen(path, "re");
	if (file && fgets(line, sizeof(line), file) && strcmp(line, HEADING) == 0)
		return file;
	close_file(&file);
	return NULL;
}

struct error *comparison_prepare(const char *folder)
{
	CLEANUP(strings_deinit) struct strings files = { 0 };
	struct error *err = path_make_folders(folder);
	CLEANUP(close_file) FILE *earlier = open_runs(folder);
	if (!err && !earlier)
		err = path_list(folder, NULL, &files);
	if (!err && files.count)
		err = error_failed("%s: it holds %s, and is no earlier comparison; choose another "
				   "folder with -o",
				   folder, files.items[0]);
	if (!err && access(folder, W_OK) != 0)
		err = error_failed("%s: %s; choose another folder with -o", folder,
				   strerror(errno));
	return err;
}

char *comparison_trace_path(const char *folder, enum side side, size_t number)
{
	return format("%s/%s/%zu.lever", folder, side_names[side], number);
}

static bool is_numbered_trace(const char *name)
{
	size_t digits = strspn(name, "0123456789");
	return digits && strcmp(name + digits, ".lever") == 0;
}

static struct error *clear_side(const char *folder, enum side side)
{
	AUTO_FREE char *within = path_join(folder, side_names[side]);
	CLEANUP(strings_deinit) struct strings names = { 0 };
	struct error *err = path_make_folders(within);
	if (!err)
		err = path_list(within, NULL, &names);
	for (size_t i = 0; i < names.count && !err; i++) {
		AUTO_FREE char *path = path_join(within, names.items[i]);
		err = is_numbered_trace(names.items[i]) ? path_remove(path) : NULL;
	}
	return err;
}

static bool is_runs_file(struct str head)
{
	return head_starts_with(head, STR(HEADING));
}

static void put_run(struct out *out, const struct round *round, enum side side)
{
	AUTO_FREE char *line =
		format("%s,%lld,%lld\n", side_names[side], (long long)round->ns[PROGRAM_WALL][side],
		       (long long)round->ns[PROGRAM_CPU][side]);
	out_text(out, line);
}

struct error *comparison_save(const char *folder, const struct timings *timings)
{
	struct error *err = clear_side(folder, SIDE_BASELINE);
	if (!err)
		err = clear_side(folder, SIDE_CURRENT);
	if (err)
		return err;
	AUTO_FREE char *path = path_join(folder, RUNS_FILE);
	struct out out;
	int error = lvr_out_create(&out, path, is_runs_file);
	if (!error) {
		out_text(&out, HEADING);
		for (size_t i = 0; i < timings->rounds.count; i++) {
			const struct round *round = &timings->rounds.items[i];
			put_run(&out, round, round->first);
			put_run(&out, round, side_after(round->first));
		}
		error = lvr_out_close(&out);
	}
	return error ? error_failed("cannot write %s: %s", path, lvr_file_strerror(error)) : NULL;
}

/** SIDES if it is neither. */
static enum side side_named(const char *name)
{
	enum side side = SIDE_BASELINE;
	while (side < SIDES && strcmp(name, side_names[side]) != 0)
		side++;
	return side;
}

/** Put a line's times in the round. Returns their side, or SIDES if the line is malformed. */
static enum side parse_run(char *line, bool is_swapped, struct round *round)
{
	enum side side = side_named(strsep(&line, ","));
	if (side == SIDES)
		return SIDES;
	side = is_swapped ? side_after(side) : side;
	for (enum program_time time = 0; time < PROGRAM_TIMES; time++) {
		uint64_t ns;
		if (!line || !parse_count(strsep(&line, ",\n"), INT64_MAX, &ns))
			return SIDES;
		round->ns[time][side] = (int64_t)ns;
	}
	return side;
}

struct error *comparison_read(char *const paths[SIDES], struct timings *ret)
{
	AUTO_FREE char *baseline = path_resolve(paths[SIDE_BASELINE]);
	AUTO_FREE char *current = path_resolve(paths[SIDE_CURRENT]);
	AUTO_FREE char *folder = path_folder(baseline), *other_folder = path_folder(current);
	enum side first = side_named(path_name(baseline));
	if (first == SIDES || side_named(path_name(current)) != side_after(first) ||
	    strcmp(folder, other_folder) != 0)
		return NULL;

	CLEANUP(close_file) FILE *file = open_runs(folder);
	bool is_swapped = first == SIDE_CURRENT;
	for (char line[LINE_SIZE]; file && fgets(line, sizeof(line), file);) {
		struct round round = { 0 };
		round.first = parse_run(line, is_swapped, &round);
		if (round.first == SIDES || !fgets(line, sizeof(line), file) ||
		    parse_run(line, is_swapped, &round) != side_after(round.first))
			return error_failed("%s/" RUNS_FILE
					    ": round %zu is not one run of each side; "
					    "remove the file to compare the traces alone",
					    folder, ret->rounds.count + 1);
		VECTOR_PUSH(&ret->rounds, round);
	}
	return NULL;
}
