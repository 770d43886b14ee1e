#include "compile/run/run.h"

#include "compile/file.h"
#include "compile/run/compiler_launcher.h"
#include "compile/run/process.h"
#include "compile/run/records.h"
#include "compile/run/worktree.h"
#include "record/child.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL "partial"

static const char *const trace_folders[] = { "baseline_raw_traces", "raw_traces" };

/** Each pair is the baseline's, then the current one's. */
struct session {
	const struct build_recipe *recipe;
	const struct build_side *sides[2];
	char *partial; // Where the traces go until they are all there.
	build_record_list first[2]; // Of each side's first run.
};

static void side_deinit(struct build_side *side)
{
	free(side->root);
	free(side->source);
	free(side->build_dir);
	build_preset_deinit(&side->preset);
}

void build_recipe_deinit(struct build_recipe *recipe)
{
	strings_deinit(&recipe->cmake_options);
	strings_deinit(&recipe->targets);
	strings_deinit(&recipe->headers);
	strings_deinit(&recipe->command);
	side_deinit(&recipe->current);
	free(recipe->home);
	free(recipe->output);
	free(recipe->cache);
}

struct error *build_recipe_locate(struct build_recipe *recipe, const char *source,
				  const char *build_dir)
{
	struct build_side *side = &recipe->current;
	side->source = path_resolve(source);
	side->root = path_checkout(side->source);
	if (!path_is_folder(side->source))
		return error_failed("%s: no such folder", source);
	if (!recipe->command.count && !recipe->headers.count &&
	    !path_has(side->source, "CMakeLists.txt"))
		return error_failed(
			"%s has no CMakeLists.txt; for another build system, use 'lever "
			"build run -- make', and for headers alone, --headers",
			side->source);
	struct error *err = recipe->preset ?
				    build_preset_read(side->source, recipe->preset, &side->preset) :
				    NULL;
	recipe->home = build_dir	      ? path_resolve(build_dir) :
		       side->preset.build_dir ? format("%s", side->preset.build_dir) :
						path_resolve_in(side->source, "build/lever");
	recipe->output = path_join(recipe->home, "compile_time");
	AUTO_FREE char *cache = path_join(recipe->home, "CMakeCache.txt");
	error_destroy(document_read(cache, &recipe->cache, NULL));
	// A preset's folder is the user's, and so is any that lever did not configure.
	bool is_users =
		(side->preset.build_dir && strcmp(side->preset.build_dir, recipe->home) == 0) ||
		(recipe->cache && !path_has(recipe->home, BUILD_HOOK_FOLDER));
	side->build_dir = is_users && !recipe->command.count ? path_join(recipe->output, "build") :
							       format("%s", recipe->home);
	return err;
}

/** Give the baseline a file that only the current tree has. */
static struct error *lend(const struct build_side *from, const struct build_side *to,
			  const char *name)
{
	if (!path_has(from->source, name))
		return NULL;
	AUTO_FREE char *original = path_join(from->source, name);
	AUTO_FREE char *copy = path_join(to->source, name);
	unlink(copy);
	return build_file_copy(original, copy);
}

static struct error *locate_baseline(const struct build_recipe *recipe,
				     const struct build_worktree *worktree, struct build_side *ret)
{
	const struct build_side *current = &recipe->current;
	const char *build_dir = path_within(current->build_dir, current->root);
	ret->scratch = worktree->scratch;
	ret->root = format("%s", worktree->path);
	ret->source = path_resolve_in(ret->root, path_within(current->source, current->root));
	ret->build_dir = build_dir ? path_resolve_in(ret->root, build_dir) :
				     path_join(worktree->scratch, "build");
	// A link in the checkout could lead back to the user's own folder.
	if (!path_within(ret->build_dir, worktree->scratch)) {
		free(ret->build_dir);
		ret->build_dir = path_join(worktree->scratch, "build");
	}
	if (!path_is_folder(ret->source) || !path_within(ret->source, ret->root))
		return error_failed("--baseline-ref: %s has no folder %s", recipe->baseline_ref,
				    path_within(current->source, current->root));
	if (!recipe->preset)
		return NULL;

	struct error *err = lend(current, ret, "CMakeUserPresets.json");
	if (!err)
		err = build_preset_read(ret->source, recipe->preset, &ret->preset);
	if (!err || err->kind != ERROR_USAGE)
		return err;
	error_destroy(err);
	recipe->announce("the baseline has no preset '%s', so it gets the current presets",
			 recipe->preset);
	err = lend(current, ret, "CMakePresets.json");
	return err ? err : build_preset_read(ret->source, recipe->preset, &ret->preset);
}

/** Say which step it was. */
static struct error *blame(struct error *err, const char *step, int side)
{
	if (!err || err->kind == ERROR_USAGE || build_interrupted())
		return err;
	struct error *told =
		error_failed("%s%s failed: %s", step, side ? "" : " of the baseline", err->message);
	error_destroy(err);
	return told;
}

/** For a baseline, a path into the user's tree becomes one into its own. To be freed. */
static char *word_for(const struct session *session, int side, const char *word)
{
	return side ? format("%s", word) :
		      path_rebase(word, session->sides[1]->root, session->sides[0]->root, NULL,
				  NULL);
}

/** For a repeat, it is enough that the objects of the first run are gone. */
static void remove_objects(const build_record_list *records)
{
	for (size_t i = 0; i < records->count; i++) {
		const struct build_unit *unit = &records->items[i].unit;
		struct stat status;
		if (unit->object && !unit->status && lstat(unit->object, &status) == 0 &&
		    S_ISREG(status.st_mode))
			unlink(unit->object);
	}
}

static struct error *run_command(const struct session *session, int side, size_t run,
				 struct strings *environment)
{
	const struct build_recipe *recipe = session->recipe;
	const struct build_side *place = session->sides[side];
	AUTO_FREE char *clean = recipe->clean ? word_for(session, side, recipe->clean) : NULL;
	struct error *err = NULL;
	// The shell puts PWD right by itself.
	if (clean)
		err = build_process_run(&(struct build_process){
			(char *[]){ "sh", "-c", clean, NULL }, .directory = place->source });
	else if (run)
		remove_objects(&session->first[side]);
	CLEANUP(strings_deinit) struct strings words = { 0 };
	for (size_t i = 0; i < recipe->command.count; i++) {
		AUTO_FREE char *word = word_for(session, side, recipe->command.items[i]);
		build_words_add(&words, word, NULL);
	}
	if (!err)
		err = environment_preload(environment, "compilers");
	return err ? err :
		     build_process_run(&(struct build_process){ words.items, place->source,
								.environment = environment });
}

/** If the launcher refused a command of the baseline's, that is the error, in place of `err`. */
static struct error *check_refusal(const char *folder, struct error *err)
{
	AUTO_FREE char *path = path_join(folder, BUILD_REFUSAL_FILE);
	AUTO_FREE char *reason = NULL;
	error_destroy(document_read(path, &reason, NULL));
	if (!reason)
		return err;
	error_destroy(err);
	return error_failed("the baseline was stopped: %s, which is yours and not its own; have "
			    "the build name its files relative to where it runs",
			    reason);
}

/** Note where the build was, and keep Ninja's log as it is now. */
static struct error *write_info(const struct session *session, int side, const char *folder,
				const build_record_list *records)
{
	const struct build_recipe *recipe = session->recipe;
	const struct build_side *place = session->sides[side];
	const char *build_dir = !recipe->command.count ? place->build_dir :
				records->count	       ? records->items[0].unit.directory :
							 place->source;
	AUTO_FREE char *info_path = path_join(folder, BUILD_INFO_FILE);
	AUTO_JSON json_t *info = json_pack(
		"{sbsososI}", "cleaned", !recipe->command.count || recipe->clean, "repo_root",
		document_string(place->root), "build_dir", document_string(build_dir), "jobs",
		(json_int_t)(recipe->command.count ? 0 : recipe->jobs));
	struct error *err = build_file_write_json(info_path, info, JSON_SPACED);
	if (err || !path_has(build_dir, ".ninja_log"))
		return err;
	AUTO_FREE char *log = path_join(build_dir, ".ninja_log");
	AUTO_FREE char *copy = path_join(folder, BUILD_LOG_FILE);
	return build_file_copy(log, copy);
}

static struct error *nothing_compiled(const struct build_recipe *recipe)
{
	if (recipe->command.count)
		return error_failed(
			"%s ran no compiler that lever could see; if all was up to date, "
			"clean first, or add --clean 'make clean'",
			recipe->command.items[0]);
	return error_failed("the build compiled nothing through lever's launcher; %s",
			    recipe->skip_configure ?
				    "run once without --skip-configure" :
				    "name a --target that has sources, or use --headers");
}

static struct error *build_side(struct session *session, int side, size_t run)
{
	const struct build_recipe *recipe = session->recipe;
	const struct build_side *place = session->sides[side];
	AUTO_FREE char *folder =
		run ? format("%s/repeats/%zu/%s", session->partial, run + 1, trace_folders[side]) :
		      path_join(session->partial, trace_folders[side]);
	AUTO_FREE char *granularity = format("%llu", (unsigned long long)recipe->granularity);
	AUTO_FREE char *which = recipe->repeats > 1 ? format(", run %zu of %llu", run + 1,
							     (unsigned long long)recipe->repeats) :
						      format("%s", "");
	recipe->announce("building %s%s", side ? place->source : recipe->baseline_ref, which);

	CLEANUP(strings_deinit) struct strings environment;
	environment_init(&environment);
	environment_set(&environment, "CCACHE_DISABLE", "1");
	// For where these stand in for a compiler under its own name.
	environment_set(&environment, "DISTCC_HOSTS", "localhost");
	environment_set(&environment, "ICECC", "no");
	// make and others take PWD on trust. The user's own spelling stays where it is right.
	AUTO_FREE char *here = getenv("PWD") ? path_resolve(getenv("PWD")) : NULL;
	if (!here || strcmp(here, place->source) != 0)
		environment_set(&environment, "PWD", place->source);
	struct error *err = path_make_folders(folder);
	if (!err && !run && !recipe->command.count && !(side && recipe->skip_configure))
		err = blame(build_cmake_configure(recipe, place, &environment),
			    "the configure step", side);
	if (err)
		return err;
	if (!side) {
		environment_set(&environment, BUILD_ENV_OFF_LIMITS, recipe->current.root);
		environment_set(&environment, BUILD_ENV_SCRATCH, place->scratch);
	}
	AUTO_FREE char *lever = path_resolve("/proc/self/exe");
	environment_set(&environment, BUILD_ENV_LAUNCHER, lever);
	environment_set(&environment, BUILD_ENV_TRACES, folder);
	environment_set(&environment, BUILD_ENV_ROOT, place->root);
	environment_set(&environment, BUILD_ENV_BUILD_DIR, place->build_dir);
	environment_set(&environment, BUILD_ENV_GRANULARITY, granularity);
	err = blame(recipe->command.count ? run_command(session, side, run, &environment) :
					    build_cmake_build(recipe, place, &environment),
		    "the build", side);
	err = check_refusal(folder, err);

	CLEANUP(build_records_deinit) build_record_list later = { 0 };
	build_record_list *records = run ? &later : &session->first[side];
	error_destroy(build_records_read(folder, records));
	struct error *unwritten = write_info(session, side, folder, records);
	if (err)
		error_destroy(unwritten);
	return err ? err : unwritten ? unwritten : records->count ? NULL : nothing_compiled(recipe);
}

/** After all the timed runs, so as not to disturb them. */
static void scan_side(const struct session *session, int side)
{
	const struct build_recipe *recipe = session->recipe;
	const struct build_side *place = session->sides[side];
	const struct build_unit *first = NULL;
	size_t failed = build_records_scan(&session->first[side], place->build_dir,
					   (unsigned)recipe->jobs, &first);
	if (!first || build_interrupted())
		return;
	const char *within = path_within(first->source, place->root);
	AUTO_FREE char *others =
		failed > 1 ? format(" and %zu more", failed - 1) : format("%s", "");
	recipe->announce("warning: %s%s%s could not be preprocessed again, so the includes there "
			 "are unknown",
			 side ? "" : "the baseline's ", within ? within : first->source, others);
}

/** The repeats share the graphs of the first run, which are the same. */
static void share_graphs(const struct session *session, int side)
{
	for (size_t run = 2; run <= session->recipe->repeats; run++) {
		for (size_t i = 0; i < session->first[side].count; i++) {
			const char *stem = session->first[side].items[i].stem;
			AUTO_FREE char *from = format("%s" BUILD_INCLUDES_SUFFIX, stem);
			AUTO_FREE char *to = format("%s/repeats/%zu/%s", session->partial, run,
						    path_within(from, session->partial));
			if (link(from, to) != 0)
				error_destroy(build_file_copy(from, to));
		}
	}
}

static struct error *publish(const struct session *session)
{
	static const char *const names[] = { "raw_traces",	"baseline_raw_traces",
					     "repeats",		"event_reports",
					     "perfetto_traces", "tu_summary.csv" };
	struct error *err = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(names) && !err; i++) {
		AUTO_FREE char *from = path_join(session->partial, names[i]);
		AUTO_FREE char *to = path_join(session->recipe->output, names[i]);
		err = path_remove(to);
		if (!err && rename(from, to) != 0 && errno != ENOENT)
			err = error_failed("%s: %s", to, strerror(errno));
	}
	return err ? err : path_remove(session->partial);
}

static struct error *build_sides(struct session *session)
{
	const struct build_recipe *recipe = session->recipe;
	struct error *err = NULL;
	// In turn, and each going first by turns, so that a slow spell of the machine falls on
	// both.
	for (size_t run = 0; run < recipe->repeats && !err; run++) {
		for (size_t turn = 0; turn < 2 && !err; turn++) {
			int side = (run + turn) % 2 == 0;
			if (session->sides[side])
				err = build_side(session, side, run);
		}
	}
	if (!err)
		recipe->announce("following the includes");
	for (int side = 0; side < 2 && !err; side++) {
		if (session->sides[side])
			scan_side(session, side);
		share_graphs(session, side);
	}
	return err || !build_interrupted() ? err : error_failed("interrupted");
}

static struct error *run_locked(const struct build_recipe *recipe)
{
	struct session session = { recipe,
				   { NULL, &recipe->current },
				   .partial = path_join(recipe->output, PARTIAL) };
	struct build_worktree worktree = { 0 };
	CLEANUP(side_deinit) struct build_side baseline = { 0 };
	build_interrupts_catch();
	struct error *err = path_remove(session.partial);
	if (!err && recipe->baseline_ref) {
		session.sides[0] = &baseline;
		err = build_worktree_create(&worktree, recipe->current.root, recipe->baseline_ref);
		if (!err)
			err = locate_baseline(recipe, &worktree, &baseline);
	}
	if (!err)
		err = build_sides(&session);
	if (!err)
		err = publish(&session);
	else if (session.first[0].count || session.first[1].count)
		recipe->announce("the traces so far are in %s", session.partial);
	else
		error_destroy(path_remove(session.partial));

	struct error *left = build_worktree_remove(&worktree);
	if (left)
		recipe->announce("warning: %s", left->message);
	error_destroy(left);
	build_interrupts_release();
	build_records_deinit(&session.first[0]);
	build_records_deinit(&session.first[1]);
	free(session.partial);
	return err;
}

struct error *build_recipe_run(const struct build_recipe *recipe)
{
	struct error *err = path_make_folders(recipe->output);
	if (err)
		return err;
	int lock = open(recipe->output, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		err = error_failed("%s: another 'lever build run' is writing here", recipe->output);
	else
		err = run_locked(recipe);
	if (lock >= 0)
		close(lock);
	return err;
}
