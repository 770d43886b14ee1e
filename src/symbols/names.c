#include "symbols/names.h"

#include "symbols/demangle.h"
#include "util/memory.h"
#include "util/nomalloc/intern.h"
#include "util/units.h"

char *symbol_plain_name(const char *symbol)
{
	static const char *const suffixes[] = { ".cold",    ".constprop.", ".isra.",
						".part.",   ".lto_priv.",  ".llvm.",
						".__uniq.", ".localalias", "@" };
	AUTO_FREE char *name = format("%s", symbol);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *suffix = strstr(name, suffixes[i]);
		if (suffix)
			*suffix = '\0';
	}
	return demangle(name);
}

bool function_is_named(const char *name, const char *wanted)
{
	size_t size = strlen(wanted);
	int depth = 0;
	for (const char *at = name; *at; at++) {
		if (!depth && (at == name || at[-1] == ':' || at[-1] == ' ') &&
		    strncmp(at, wanted, size) == 0 && strchr("(<[", at[size]))
			return true;
		depth += (*at == '(' || *at == '<') - (depth && (*at == ')' || *at == '>'));
	}
	return false;
}

bool function_is_variant(const char *name, const char *wanted)
{
	size_t size = strlen(wanted);
	return strncmp(name, "__", 2) == 0 && strncmp(name + 2, wanted, size) == 0 &&
	       name[2 + size] == '_';
}

bool path_ends_with(const char *path, const char *suffix)
{
	while (strncmp(suffix, "./", 2) == 0 || strncmp(suffix, "../", 3) == 0)
		suffix = strchr(suffix, '/') + 1;
	size_t size = strlen(path), wanted = strlen(suffix);
	return str_ends_with(str_from(path), str_from(suffix)) &&
	       (size == wanted || *suffix == '/' || path[size - wanted - 1] == '/');
}

char *source_line_parse(const char *text, uint32_t *ret_line)
{
	const char *colon = strrchr(text, ':');
	uint64_t number = 0;
	if (!colon || colon == text || !parse_count(colon + 1, UINT32_MAX, &number) || !number)
		return NULL;
	*ret_line = (uint32_t)number;
	return format("%.*s", (int)(colon - text), text);
}
