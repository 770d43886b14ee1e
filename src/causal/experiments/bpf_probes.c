#include "causal/experiments/bpf_probes.h"

#include <errno.h>

#define COPIES_MAX 32

void probes_init(struct probes *probes, const struct strings *texts)
{
	for (size_t i = 0; texts && i < texts->count; i++) {
		struct probe probe = { .text = texts->items[i] };
		probe.file = source_line_parse(probe.text, &probe.line);
		VECTOR_PUSH(&probes->list, probe);
	}
}

void probes_deinit(struct probes *probes)
{
	for (size_t i = 0; i < probes->list.count; i++)
		free(probes->list.items[i].file);
	free(probes->list.items);
}

static size_t find_addresses(struct probe *probe, struct code_module *module,
			     uint64_t ret[COPIES_MAX])
{
	size_t count = 0;
	if (probe->file) {
		struct line_search *found = &probe->nearby;
		found->address_count = 0;
		found->has_line = false;
		lines_search(&module->symbols, (struct source_line){ probe->file, probe->line },
			     found);
		for (; count < LESSER(found->address_count, COPIES_MAX); count++)
			ret[count] = found->addresses[count];
		return count;
	}
	const struct spans *functions = &module->symbols.functions;
	for (size_t i = 0; i < functions->count && count < COPIES_MAX; i++) {
		const struct span *function = &functions->items[i];
		// A part that gcc split off is entered from the function itself.
		if (strstr(function->name, ".cold") || strstr(function->name, ".part.") ||
		    (count && ret[count - 1] == function->start))
			continue;
		AUTO_FREE char *name = symbol_plain_name(function->name);
		if (function_is_named(name, probe->text))
			ret[count++] = function->start;
	}
	return count;
}

static void attach_in(struct probe *probe, struct loaded *loaded, struct code_module *module)
{
	uint64_t addresses[COPIES_MAX], offset;
	size_t count = find_addresses(probe, module, addresses);
	for (size_t i = 0; i < count && elf_offset_of(module->path, addresses[i], &offset); i++) {
		uint32_t point = lvr_experiments_point(&loaded->shm->experiments, POINT_THROUGHPUT,
						       probe->text, strlen(probe->text));
		int error = point == SLOT_NONE ? ENOSPC :
						 loaded_probe(loaded, module->path, offset, point);
		probe->error = error ? error : probe->error;
		probe->attached |= !error;
	}
}

void probes_attach(struct probes *probes, struct loaded *loaded, struct code_index *code)
{
	for (struct probe *probe = probes->list.items;
	     probe && probe < probes->list.items + probes->list.count; probe++) {
		// Programs first: a library's function is meant only if they have none by that
		// name.
		for (uint32_t i = 0; i < 2 * MODULES_MAX; i++) {
			uint32_t number = i % MODULES_MAX;
			const struct shm_module *announced = &code->shm->modules[number];
			if (!LOAD(&code->shm->module_keys[number]) || probe->searched[number] ||
			    (i < MODULES_MAX ? !announced->is_program : probe->attached))
				continue;
			struct code_module *module = code_index_module(code, number);
			if (module && !module->is_ours && (module->in_scope || !probe->file))
				attach_in(probe, loaded, module);
			probe->searched[number] = module;
		}
	}
}

struct error *probes_check(const struct probes *probes, bool final)
{
	for (size_t i = 0; i < probes->list.count; i++) {
		const struct probe *probe = &probes->list.items[i];
		if (probe->attached)
			continue;
		if (probe->error)
			return error_failed(
				"--progress %s: the kernel refused a uprobe: %s; it needs "
				"CONFIG_UPROBE_EVENTS and CAP_SYS_ADMIN",
				probe->text, strerror(probe->error));
		if (probe->nearby.has_file) {
			AUTO_FREE char *nearest = line_search_nearest(&probe->nearby);
			return error_usage(
				"--progress: %s has no code on line %u, as compiled; the "
				"nearest is on %s",
				probe->file, probe->line, nearest);
		}
		if (final && probe->file)
			return error_failed(
				"--progress: no program in scope has code from a file that "
				"ends in '%s'; it needs debug information (-g)",
				probe->file);
		if (final)
			return error_failed(
				"--progress: no program in scope has a function named '%s'; "
				"one that was inlined or stripped needs FILE:LINE instead",
				probe->text);
	}
	return NULL;
}
