#include "compile/cccl/scope.h"

#include <ctype.h>

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/** `text` up to its parameters, without what is in angle brackets. `to` needs as many bytes. */
static struct str outline(struct str text, char *to)
{
	const char *p = text.data, *end = p + text.size;
	char *out = to;
	for (; p < end && *p != '('; p++) {
		if (*p != '<') {
			*out++ = *p;
			continue;
		}
		for (size_t depth = 1; depth && p < end;) {
			p += 1 + strcspn(p + 1, "<>");
			depth += (size_t)((*p == '<') - (*p == '>'));
		}
	}
	while (to < out && is_space(*to))
		to++;
	while (out > to && is_space(out[-1]))
		out--;
	return (struct str){ to, (size_t)(out - to) };
}

/** The qualified name in a signature. */
static struct str head_of(struct str text, char *scratch)
{
	struct str head = outline(text, scratch);
	if (!head.size)
		head = text;
	const char *end = head.data + head.size, *start = NULL;
	for (const char *p = head.data; end - p >= 10; p++)
		start = *p == ':' && memcmp(p, "::operator", 10) == 0 ? p : start;
	if (start) {
		while (start > head.data && start[-1] != ' ')
			start--;
	} else {
		while (end > head.data && is_space(end[-1]))
			end--;
		for (start = end; start > head.data && !is_space(start[-1]);)
			start--;
	}
	return (struct str){ start, (size_t)(end - start) };
}

/** Try "a::", "a::b::" and so on, for the names with their lengths before them at `p`. */
static bool nested_name_matches(const struct patterns *pattern, const char *p, const char *end,
				char *scratch)
{
	char *out = scratch;
	while (p < end && *p && strchr("KOVR", *p))
		p++;
	while (p < end && isdigit((unsigned char)*p)) {
		size_t size = 0;
		for (; p < end && isdigit((unsigned char)*p); p++)
			size = LESSER(size * 10 + (size_t)(*p - '0'), UINT32_MAX);
		if (size > (size_t)(end - p))
			break;
		out = mempcpy(mempcpy(out, p, size), "::", 2);
		p += size;
		if (patterns_match(pattern, scratch, (size_t)(out - scratch)))
			return true;
	}
	return false;
}

static bool candidate_matches(const struct patterns *pattern, struct str text, char *scratch)
{
	struct str head = head_of(text, scratch);
	if (patterns_match(pattern, head.data, head.size))
		return true;
	if (head.size < 2 || memcmp(head.data, "_Z", 2) != 0)
		return false;
	const char *end = head.data + head.size;
	for (const char *p = head.data; (p = memchr(p, 'N', (size_t)(end - p)));) {
		if (nested_name_matches(pattern, ++p, end, scratch + text.size))
			return true;
	}
	return false;
}

bool build_scope_matches(const struct patterns *pattern, struct str detail, struct buffer *scratch)
{
	if (!detail.size)
		return false;
	must(lvr_buffer_reserve(scratch, 4 * detail.size + 64));

	// The signature comes first, since in nvcc's templates it is what usually matches.
	const char *bracket = memchr(detail.data, '[', detail.size),
		   *end = detail.data + detail.size;
	while (bracket && (bracket == detail.data || bracket[-1] != ' '))
		bracket = memchr(bracket + 1, '[', (size_t)(end - bracket - 1));
	while (bracket && end > bracket + 1 && end[-1] == ']')
		end--;
	return (bracket &&
		candidate_matches(pattern, (struct str){ bracket + 1, (size_t)(end - bracket - 1) },
				  scratch->data)) ||
	       candidate_matches(pattern, detail, scratch->data);
}
