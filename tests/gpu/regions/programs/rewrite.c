/* Usage: rewrite IN.spv OUT.spv [ENTRY]. Instruments a shader as the layer would. */
#include "gpu/agents/vulkan/spirv/rewrite.h"

#include <stdio.h>

static void keep_default(const struct specializer *specializer, uint32_t id, uint32_t *value)
{
	(void)specializer;
	(void)id;
	(void)value;
}

int main(int argc, char **argv)
{
	static uint32_t words[1 << 20];
	FILE *in = argc >= 3 ? fopen(argv[1], "rb") : NULL;
	FILE *out = in ? fopen(argv[2], "wb") : NULL;
	if (!out)
		return 2;
	size_t size = fread(words, sizeof(*words), sizeof(words) / sizeof(*words), in);
	struct module module;
	struct rewritten code = { 0 };
	uint32_t sizes[3];
	const char *why = module_init(&module, words, size, argc > 3 ? argv[3] : "main");
	if (!why)
		why = spirv_rewrite(&module, 0x123456780, false, &code);
	if (why) {
		printf("%s\n", why);
	} else {
		module_local_size(&module, &(struct specializer){ keep_default }, sizes);
		printf("%ux%ux%u %s", sizes[0], sizes[1], sizes[2], code.regions);
		printf(code.untimed_loops ? " (%u untimed)\n" : "\n", code.untimed_loops);
		fwrite(code.words, sizeof(*words), code.size, out);
	}
	rewritten_deinit(&code);
	module_deinit(&module);
	return fclose(in) || fclose(out) || why;
}
