/*
 * For LD_AUDIT. libgomp finds its plugin's functions with dlsym(), which a preloaded library cannot
 * see. This runs in a namespace of its own in every process, so it does without libc; it learns the
 * agent's hook when the agent looks that up.
 */
#include "gpu/agents/openacc/hook.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

static plugin_hook *hook;

/** What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
	while (*prefix && *text == *prefix)
		text++, prefix++;
	return *prefix ? NULL : text;
}

EXPORTED unsigned la_version(unsigned version)
{
	return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

/** With no LA_FLG_BINDFROM anywhere, only dlsym() is reported, and calls cost nothing more. */
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
	(void)cookie;
	const char *name = map->l_name;
	for (const char *p = name; *p; p++)
		name = *p == '/' ? p + 1 : name;
	bool wanted = after(name, "libgomp-plugin-") || after(name, "liblever-openacc.");
	return wanted && space == LM_ID_BASE ? LA_FLG_BINDTO : 0;
}

EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to,
				unsigned *flags, const char *name)
{
	(void)index, (void)from;
	if (!(*flags & LA_SYMB_DLSYM))
		return symbol->st_value;
	if (after(name, HOOK_NAME))
		hook = (plugin_hook *)symbol->st_value; // NOLINT(performance-no-int-to-ptr)
	const char *rest = after(name, "GOMP_OFFLOAD_");
	return rest && hook ? hook(to, rest, symbol->st_value) : symbol->st_value;
}

// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
