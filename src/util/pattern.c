#include "util/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fnmatch.h>
#include <pcre2.h>
#include <string.h>

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
};

static struct error *add(struct patterns *patterns, const char *option, const char *as_typed,
			 const char *text, uint32_t flags)
{
	int cause;
	size_t offset;
	pcre2_code *code =
		pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
			      flags | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &cause, &offset, NULL);
	if (!code) {
		PCRE2_UCHAR message[200];
		pcre2_get_error_message(cause, message, sizeof(message));
		return error_usage("%s: '%s' is not a regular expression: %s at offset %zu", option,
				   as_typed, (const char *)message, offset);
	}
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); // Where this fails, it is interpreted.
	struct pattern pattern = { code, pcre2_match_data_create(1, NULL) };
	must(pattern.match);
	VECTOR_PUSH(&patterns->list, pattern);
	return NULL;
}

struct error *patterns_add(struct patterns *patterns, const char *option, const char *text)
{
	return add(patterns, option, text, text, 0);
}

struct error *patterns_add_python(struct patterns *patterns, const char *option, const char *text,
				  bool ignore_case)
{
	AUTO_FREE char *translated = allocate(strlen(text) + 1, 4);
	const char *set = NULL; // The first member of the set that we are in.
	char *to = translated;
	for (const char *p = text; *p; p++) {
		if (p[0] == '\\' && p[1] == 'U' && strspn(p + 2, "0123456789abcdefABCDEF") >= 8) {
			to = stpcpy(mempcpy(stpcpy(to, "\\N{U+"), p + 2, 8), "}");
			p += 9;
		} else if (p[0] == '\\' && p[1]) {
			p++;
			to = *p == 'Z' ? stpcpy(to, "\\z") :
			     *p == 'v' ? stpcpy(to, "\\x0b") :
					 mempcpy(to, p - 1, 2);
		} else if (set) {
			// Python has no [:alpha:].
			to = *p == '[' ? stpcpy(to, "\\[") : mempcpy(to, p, 1);
			set = *p == ']' && p > set ? NULL : set;
		} else if (p[0] == '{' && p[1] == ',' &&
			   p[2 + strspn(p + 2, "0123456789")] == '}') {
			to = stpcpy(to, "{0");
		} else {
			set = *p == '[' ? p + 1 + (p[1] == '^') : NULL;
			*to++ = *p;
		}
	}
	return add(patterns, option, text, translated,
		   PCRE2_UCP | PCRE2_ALT_BSUX | (ignore_case ? PCRE2_CASELESS : 0));
}

void patterns_deinit(struct patterns *patterns)
{
	for (size_t i = 0; i < patterns->list.count; i++) {
		pcre2_code_free(patterns->list.items[i].code);
		pcre2_match_data_free(patterns->list.items[i].match);
	}
	free(patterns->list.items);
}

bool patterns_match(const struct patterns *patterns, const char *text, size_t size)
{
	for (size_t i = 0; i < patterns->list.count; i++) {
		const struct pattern *pattern = &patterns->list.items[i];
		int found = pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, 0, pattern->match,
					NULL);
		if (found == PCRE2_ERROR_JIT_STACKLIMIT)
			found = pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, PCRE2_NO_JIT,
					    pattern->match, NULL);
		if (found >= 0)
			return true;
	}
	return false;
}

void name_filter_deinit(struct name_filter *filter)
{
	patterns_deinit(&filter->include);
	patterns_deinit(&filter->exclude);
}

bool name_filter_is_set(const struct name_filter *filter)
{
	return filter->include.list.count || filter->exclude.list.count;
}

bool name_filter_keeps(const struct name_filter *filter, const char *text, size_t size)
{
	return (!filter->include.list.count || patterns_match(&filter->include, text, size)) &&
	       !patterns_match(&filter->exclude, text, size);
}

bool globs_match(const char *text, const char *const *globs)
{
	while (*globs && fnmatch(*globs, text, 0) != 0)
		globs++;
	return *globs;
}
