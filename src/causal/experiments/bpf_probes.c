#include "causal/experiments/bpf_probes.h"

#include <errno.h>

#define COPIES_MAX 32
#define TIME_EVERY_NS (200 * NS_PER_MS)

void probes_init(struct probes *probes, const struct strings *texts, double *point_ns)
{
	probes->point_ns = point_ns;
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
	for (size_t kind = 0; kind < TRAP_KINDS; kind++)
		trap_deinit(&probes->traps[kind]);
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

/** Returns 0 or an errno value. */
static int attach_at(struct probes *probes, struct probe *probe, struct loaded *loaded,
		     const char *path, uint64_t offset)
{
	probe->point = lvr_experiments_point(&loaded->shm->experiments, POINT_THROUGHPUT,
					     probe->text, strlen(probe->text));
	if (probe->point == SLOT_NONE)
		return ENOSPC;
	enum trap_kind kind = trap_choose(path, &offset);
	int error = probes->traps[kind].code ? 0 : trap_set(&probes->traps[kind], loaded, kind);
	if (!error)
		error = loaded_probe(loaded, path, offset, probe->point);
	if (error)
		return error;
	probe->copies++;
	probe->copies_by_kind[kind]++;
	probes->timed_at = 0;
	return 0;
}

static void attach_in(struct probes *probes, struct probe *probe, struct loaded *loaded,
		      struct code_module *module)
{
	uint64_t addresses[COPIES_MAX], offset;
	size_t count = find_addresses(probe, module, addresses);
	for (size_t i = 0; i < count && elf_offset_of(module->path, addresses[i], &offset); i++) {
		int error = attach_at(probes, probe, loaded, module->path, offset);
		probe->error = error ? error : probe->error;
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
			    (i < MODULES_MAX ? !announced->is_program : probe->copies > 0))
				continue;
			struct code_module *module = code_index_module(code, number);
			if (module && !module->is_ours && (module->in_scope || !probe->file))
				attach_in(probes, probe, loaded, module);
			probe->searched[number] = module;
		}
	}
}

void probes_time(struct probes *probes)
{
	int64_t now = lvr_monotonic_ns();
	if (probes->timed_at && now - probes->timed_at < TIME_EVERY_NS)
		return;
	probes->timed_at = now;
	for (size_t kind = 0; kind < TRAP_KINDS; kind++) {
		if (probes->traps[kind].code)
			trap_time(&probes->traps[kind]);
	}
	for (size_t i = 0; i < probes->list.count; i++) {
		const struct probe *probe = &probes->list.items[i];
		double sum = 0;
		for (size_t kind = 0; kind < TRAP_KINDS; kind++)
			sum += probe->copies_by_kind[kind] * probes->traps[kind].ns;
		if (probe->copies)
			probes->point_ns[probe->point] = sum / probe->copies;
	}
}

struct error *probes_check(const struct probes *probes, bool final)
{
	for (size_t i = 0; i < probes->list.count; i++) {
		const struct probe *probe = &probes->list.items[i];
		if (probe->copies)
			continue;
		if (probe->error == ENOSPC)
			return error_failed("--progress %s: there are more than %d progress points",
					    probe->text, POINTS_MAX);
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
