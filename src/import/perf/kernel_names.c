#include "import/perf/kernel_names.h"

#include "util/document.h"
#include "util/nomalloc/sort.h"

#include <fcntl.h>
#include <unistd.h>

#define FUNCTION_BYTES_MAX \
	(1u << 20) // The list has no sizes. Further from any symbol is other code.
#define NOTES_BYTES_MAX 4096

struct kernel_symbol {
	uint64_t address;
	const char *name, *module; // The module is "[name]", or NULL.
	bool is_global;
	struct stack_frame frame; // Once it is needed.
};

void kernel_names_deinit(struct kernel_names *names)
{
	free(names->text);
	free(names->symbols.items);
}

static bool is_running(const struct kernel_names *names)
{
	char notes[NOTES_BYTES_MAX];
	if (!names->build_id.size)
		return !names->is_other_host;
	int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : lvr_read(fd, notes, sizeof(notes), 0);
	if (fd >= 0)
		close(fd);
	return size > 0 && memmem(notes, (size_t)size, names->build_id.bytes, names->build_id.size);
}

/** Of several names for one address, the last is used: a global one, with the fewest underscores.
 */
static int by_address(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return a->is_global != b->is_global ? COMPARE(a->is_global, b->is_global) :
					      COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
}

/** Each line is "ADDRESS TYPE NAME", and maybe a tab and "[module]". Returns where the anchor is.
 */
static uint64_t read_list(struct kernel_names *names, const char *path)
{
	uint64_t anchor = 0;
	error_destroy(document_read(path, &names->text, NULL));
	for (char *rest = names->text, *line; rest && (line = document_next_line(&rest));) {
		struct kernel_symbol symbol = { .address = strtoull(line, &line, 16) };
		if (!symbol.address || *line != ' ' || !line[1] || line[2] != ' ')
			continue;
		char type = line[1];
		line += strlen(" T ");
		symbol.name = strsep(&line, "\t");
		symbol.module = line;
		symbol.is_global = type == 'T';
		if (!anchor && str_equal(names->anchor, str_from(symbol.name)))
			anchor = symbol.address;
		if (strchr("tTwW", type))
			VECTOR_PUSH(&names->symbols, symbol);
	}
	return anchor;
}

static void load(struct kernel_names *names)
{
	// perf's copy is far quicker to read than the kernel's list, which is made anew each time.
	AUTO_FREE char *copy = build_id_cache_path(&names->build_id, "kallsyms");
	uint64_t anchor = names->build_id.size ? read_list(names, copy) : 0;
	if (anchor != names->anchor_address && is_running(names)) {
		kernel_names_deinit(names);
		*names = (struct kernel_names){ names->store, names->build_id,
						.anchor = names->anchor,
						.anchor_address = names->anchor_address };
		anchor = read_list(names, "/proc/kallsyms");
	}
	names->is_loaded = true;

	// After another boot the kernel is as it was, though elsewhere, but its modules are not.
	uint64_t shift = names->anchor_address - anchor;
	bool can_shift = anchor && names->anchor_address && names->build_id.size;
	size_t kept = 0;
	for (size_t i = 0; i < names->symbols.count; i++) {
		names->symbols.items[i].address += shift;
		if (anchor && (!shift || (can_shift && !names->symbols.items[i].module)))
			names->symbols.items[kept++] = names->symbols.items[i];
	}
	names->symbols.count = kept;
	AUTO_FREE void *spare = allocate(kept / 2, sizeof(struct kernel_symbol));
	sort_items(names->symbols.items, kept, sizeof(struct kernel_symbol), by_address, spare);
	if (!kept)
		strings_add(
			&names->store->warnings,
			"found no names for the kernel's functions: this is another kernel, or its addresses are hidden by kernel.kptr_restrict");
}

bool kernel_names_find(struct kernel_names *names, uint64_t address, struct stack_frame *ret)
{
	if (!names->is_loaded)
		load(names);
	size_t count =
		COUNT_LEADING(i, names->symbols.count, names->symbols.items[i].address <= address);
	struct kernel_symbol *symbol = count ? &names->symbols.items[count - 1] : NULL;
	if (!symbol || address - symbol->address > FUNCTION_BYTES_MAX)
		return false;
	if (!symbol->frame.function)
		symbol->frame = samples_frame(
			names->store,
			(struct named_code){
				.function = store_string(names->store, str_from(symbol->name)),
				.module = store_string(
					names->store,
					str_from(symbol->module ? symbol->module : KERNEL_MODULE)),
				.flags = FRAME_KERNEL });
	*ret = symbol->frame;
	return true;
}
