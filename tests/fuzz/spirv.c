/* Any words, through the SPIR-V rewriter. What it accepts must come out as a module again. */
#include "gpu/agents/vulkan/spirv/rewrite.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void specialize(const struct specializer *specializer, uint32_t id, uint32_t *value)
{
	(void)specializer;
	*value += id;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// A copy of just the whole words, so that a read past them is seen.
	uint32_t *words = malloc(size & ~3ul), sizes[3];
	memcpy(words, data, size & ~3ul);
	struct module module, again = { 0 };
	struct rewritten code = { 0 };
	if (!module_init(&module, words, size / 4, "main")) {
		module_local_size(&module, &(struct specializer){ specialize }, sizes);
		if (strlen(module_source(&module)) > size)
			abort();
		if (!spirv_rewrite(&module, 0x123456780, size & 1, &code) &&
		    (module_init(&again, code.words, code.size, "main") ||
		     strncmp(code.regions, "main", 4) != 0))
			abort();
	}
	rewritten_deinit(&code);
	module_deinit(&again);
	module_deinit(&module);
	free(words);
	return 0;
}
