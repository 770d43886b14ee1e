#include "compile/cccl/comment.h"
#include "compile/commands/build.h"

#include <unistd.h>

#define ID_MAX 200

static const struct flag flags[] = {
	{ "summary", 0, "FILE", "The summary.json of 'lever build events'" },
	{ "config", 0, "FILE",
	  "JSON with id, and perhaps name, baseline_ref, preset, targets, gpu and launch_args" },
	{ "artifacts-url", 0, "URL", "Where the full reports are" },
	{ "output", 'o', "FILE", "Where to write (default: stdout)" },
	{ 0 },
};

static struct error *read_config(const char *given, json_t **ret)
{
	*ret = *given == '{' ? json_loads(given, 0, NULL) : NULL;
	const char *name = *ret ? "--config" : given;
	struct error *err = *ret ? NULL : document_read_json(given, ERROR_USAGE, ret);
	if (err)
		return err;
	const char *id = document_text(*ret, "id");
	if (!id || !*id || strlen(id) > ID_MAX || strpbrk(id, "<>\r\n"))
		return error_usage("%s: id: must be a short line of text, without < or >", name);

	// So that an entry of `lever build matrix` will do as it is.
	const char *targets = document_text(*ret, "targets_json");
	json_t *list = targets ? json_loads(targets, 0, NULL) : NULL;
	if (list)
		document_set(*ret, "targets", list);
	return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	const char *path = arguments_get(arguments, "summary"),
		   *output = arguments_get(arguments, "output");
	AUTO_JSON json_t *summary = NULL;
	AUTO_JSON json_t *config = NULL;
	(void)status;
	struct error *err =
		build_flags_require(arguments, (const char *[]){ "summary", "config", NULL });
	if (!err)
		err = read_config(arguments_get(arguments, "config"), &config);
	if (!err)
		err = document_read_json(path, ERROR_FAILED, &summary);
	if (!err && !json_is_array(json_object_get(summary, "slices")))
		err = error_failed(
			"%s: has no slices, so it is not the summary.json of 'lever build "
			"events'",
			path);
	if (err)
		return err;

	struct out out;
	survive_file_size_limit();
	if (output && strcmp(output, "-") != 0)
		err = build_file_create(&out, output, build_comment_recognize);
	else
		must(lvr_out_open_fd(&out, STDOUT_FILENO) == 0);
	if (err)
		return err;
	if (out.temporary[0])
		lvr_sweep_beside(out.path, SIZE_MAX);
	build_comment_write(&(struct build_comment){ summary, config,
						     arguments_get(arguments, "artifacts-url") },
			    &out);
	return build_file_close(&out, output ? output : "stdout");
}

const struct command command_build_comment = {
	.name = "build comment",
	.operands = "",
	.summary = "Turn an event report into a pull request's comment",
	.details =
		"The comment is GitHub Markdown, within GitHub's limit on size. It starts with a\n"
		"hidden marker, compile-time-bench-ID, by which a workflow finds it again.\n",
	.flags = { flags },
	.run = run,
};
