#include "compile/cccl/matrix.h"
#include "compile/cccl/yaml.h"
#include "compile/commands/build.h"
#include "compile/file.h"

#include <unistd.h>

static const struct flag flags[] = {
	{ "workflow", 0, "NAME", "Which list under compile_time (default: pull_request)" },
	{ 0 },
};

static struct error *run(const struct arguments *arguments, int *status)
{
	const char *path = arguments->operands[0], *workflow = arguments_get(arguments, "workflow");
	workflow = workflow ? workflow : "pull_request";
	AUTO_JSON json_t *section = NULL;
	AUTO_JSON json_t *matrix = json_pack("{s[]}", "include");
	AUTO_FREE char *where = format("%s: compile_time.%s", path, workflow);
	(void)status;
	struct error *err = build_yaml_read(path, "compile_time", &section);
	if (!err && section && !json_is_null(section) && !json_is_object(section))
		err = error_usage("%s: compile_time: must be a mapping of workflows", path);
	if (!err)
		err = build_matrix_expand(json_object_get(section, workflow), where,
					  json_object_get(matrix, "include"));
	if (err)
		return err;

	struct out out;
	must(lvr_out_open_fd(&out, STDOUT_FILENO) == 0);
	build_put_json(&out, matrix, JSON_SPACED);
	out_char(&out, '\n');
	return build_file_close(&out, "stdout");
}

const struct command command_build_matrix = {
	.name = "build matrix",
	.operands = "YAML",
	.summary = "Turn benchmark configs into a GitHub workflow's job matrix",
	.details = "Checks the configs under compile_time.WORKFLOW, with their slices, and prints\n"
		   "one line of JSON for 'strategy.matrix'.\n",
	.flags = { flags },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
