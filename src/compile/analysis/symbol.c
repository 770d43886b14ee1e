#include "compile/analysis/symbol.h"

#include "export/text.h"
#include "symbols/demangle.h"
#include "util/memory.h"

#include <ctype.h>

#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define ANONYMOUS "(anonymous namespace)"
#define DIGITS "0123456789"

static void append(struct buffer *to, const char *from, const char *end)
{
	must(lvr_buffer_append(to, from, (size_t)(end - from)));
}

static struct str finish(struct buffer *scratch, const char *from, const char *end)
{
	append(scratch, from, end);
	scratch->data[scratch->size] = '\0';
	return (struct str){ scratch->data, scratch->size };
}

/** Where the next of nvcc's hashed namespaces starts, or NULL. */
static const char *find_hashed(const char *from, const char **ret_plain)
{
	// Both have an L, which is rare, and strchr() is several times as fast as strstr().
	for (const char *p = from; (p = strchr(p, 'L')); p++) {
		if (p - from >= 8 && p[1] == '_' && memcmp(p - 8, "_INTERNAL", 9) == 0) {
			*ret_plain = "_INTERNAL";
			return p - 8;
		}
		if (p - from >= 2 && p[1] == 'O' && strncmp(p - 2, "_GLOBAL__N__", 12) == 0) {
			*ret_plain = "_GLOBAL__N_1";
			return p - 2;
		}
	}
	return NULL;
}

struct str build_symbol_without_hashes(struct str symbol, struct buffer *scratch)
{
	const char *p = symbol.data, *end = p + symbol.size, *plain;
	scratch->size = 0;
	bool mangled = strncmp(p, "_Z", 2) == 0;
	for (const char *at = p; (at = find_hashed(at, &plain));) {
		const char *start = at, *hash = at + strlen(plain) + (plain[1] == 'I');
		size_t size = strspn(at, IDENTIFIER);
		// Its length comes first. It is outermost, so no other name's digits come before.
		while (mangled && start > p && isdigit((unsigned char)start[-1]))
			start--;
		if (mangled)
			size = strtoul(start, NULL, 10);
		if (strspn(hash, DIGITS "abcdef") < 8 || size < 18 || size > (size_t)(end - at)) {
			at++;
			continue;
		}
		AUTO_FREE char *replacement =
			mangled ? format("%zu%s", strlen(plain), plain) : format("%s", plain);
		append(scratch, p, start);
		append(scratch, replacement, replacement + strlen(replacement));
		p = at += size;
	}
	return p == symbol.data ? symbol : finish(scratch, p, end);
}

struct str build_symbol_without_places(struct str symbol, const char *root, bool keep_lines,
				       struct buffer *scratch)
{
	const char *p = symbol.data, *close;
	size_t root_size = strlen(root);
	scratch->size = 0;
	for (const char *at; (at = strstr(p, " at ")) && (close = strchr(at, ')')); p = close) {
		const char *file = at + 4, *file_end = close;
		append(scratch, p, file);
		if (strncmp(file, root, root_size) == 0 && file + root_size < close &&
		    file[root_size] == '/')
			file += root_size + 1;
		while (!keep_lines && file_end > file && strchr(DIGITS ":", file_end[-1]))
			file_end--;
		append(scratch, file, file_end);
	}
	return p == symbol.data ? symbol : finish(scratch, p, symbol.data + symbol.size);
}

/** Where the signature starts in nvcc's "name [signature]", or NULL. */
static const char *signature_of(struct str symbol)
{
	const char *p = str_ends_with(symbol, STR("]")) ? strchr(symbol.data, '[') : NULL;
	while (p && (p == symbol.data || p[-1] != ' '))
		p = strchr(p + 1, '[');
	return p ? p + 1 : NULL;
}

struct str build_symbol_family(struct str symbol, struct buffer *scratch)
{
	const char *signature = signature_of(symbol), *p = symbol.data,
		   *end = signature ? signature - 2 : p + symbol.size, *kept = p;
	scratch->size = 0;
	for (size_t depth = 0, brackets = 0; p < end; p++) {
		if (*p == 'o' && strncmp(p, "operator", 8) == 0 && strchr("<>-", p[8])) {
			// "operator<<int>" is operator< for int; "operator<<<int>" is operator<<.
			size_t size = strspn(p + 8, p[8] == '<' ? "<=" : "->=*");
			size += strncmp(p + 8, "<=>", 3) == 0;
			if (size > 1 && p[7 + size] == '<' && p + 8 + size < end &&
			    (size > 2 || isalnum((unsigned char)p[8 + size]) || p[8 + size] == '_'))
				size--;
			p += 7 + size;
		} else if (depth && (*p == '(' || *p == ')')) {
			brackets += *p == '(' ? 1 : brackets ? SIZE_MAX : 0;
		} else if (*p == '<' && !brackets && !depth++) {
			append(scratch, kept, p);
			kept = end;
		} else if (*p == '>' && !brackets && depth && !--depth) {
			kept = p + 1;
		}
	}
	return finish(scratch, kept, end);
}

static struct str scope_of_mangled(const char *p)
{
	p += 2;
	p += strspn(p, "Z"); // What is local to a function goes with it.
	bool nested = *p == 'N';
	p += nested ? 1 + strspn(p + 1, "rVKRO") : 0;
	if (*p == 'S')
		return STR("std");
	char *name;
	size_t size = nested && isdigit((unsigned char)*p) ? strtoul(p, &name, 10) : 0;
	if (!size || strnlen(name, size) < size)
		return STR("");
	return strncmp(name, "_GLOBAL__N", 10) == 0 ? STR(ANONYMOUS) : (struct str){ name, size };
}

struct str build_symbol_scope(struct str symbol)
{
	const char *p = symbol.data;
	if (strncmp(p, "_Z", 2) == 0)
		return scope_of_mangled(p);
	if (strncmp(p, ANONYMOUS, strlen(ANONYMOUS)) == 0)
		return STR(ANONYMOUS);
	size_t size = strspn(p, IDENTIFIER);
	if (strncmp(p + size, "::", 2) == 0)
		return (struct str){ p, size };
	// nvcc may give the scope only in the signature, before the name.
	const char *signature = signature_of(symbol);
	for (const char *at = signature; size && at && (at = strstr(at, "::")); at += 2) {
		if (strncmp(at + 2, p, size) != 0 || strspn(at + 2, IDENTIFIER) != size)
			continue;
		for (int depth = 0; at > signature && (depth || !strchr(" *&", at[-1])); at--)
			depth += (at[-1] == '>') - (at[-1] == '<');
		return (struct str){ at, strspn(at, IDENTIFIER) };
	}
	return STR("");
}

char *build_symbol_show(struct str symbol)
{
	const char *signature = signature_of(symbol);
	if (signature)
		return format("%.*s", (int)(symbol.data + symbol.size - 1 - signature), signature);
	return demangle(symbol.data);
}

char *build_symbol_shorten(const char *text, size_t width)
{
	AUTO_FREE char *escaped = text_escape(str_from(text), ESCAPE_ALL);
	return text_width(escaped) <= width ? format("%s", text) :
					      text_shorten(escaped, width, "..");
}
