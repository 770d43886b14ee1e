#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
};

struct error *patterns_add(struct patterns *patterns, const char *option, const char *text)
{
	int cause;
	size_t offset;
	pcre2_code *code =
		pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
			      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &cause, &offset, NULL);
	if (!code) {
		PCRE2_UCHAR message[200];
		pcre2_get_error_message(cause, message, sizeof(message));
		return error_usage("%s: '%s' is not a regular expression: %s at offset %zu", option,
				   text, (const char *)message, offset);
	}
	struct pattern pattern = { code, pcre2_match_data_create(1, NULL) };
	must(pattern.match);
	VECTOR_PUSH(&patterns->list, pattern);
	return NULL;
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
		if (pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, 0, pattern->match,
				NULL) >= 0)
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
