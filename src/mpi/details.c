#include "mpi/details.h"

#include "util/json.h"
#include "util/nomalloc/intern.h"

#include <ctype.h>
#include <stdlib.h>

#define IS(name) str_equal(key, STR("\"" name "\""))

static int64_t *number_for(struct details *details, struct str key)
{
	return IS("bytes")     ? &details->bytes :
	       IS("peer")      ? &details->peer :
	       IS("source")    ? &details->source :
	       IS("ranks")     ? &details->ranks :
	       IS("blocking")  ? &details->blocking :
	       IS("needed")    ? &details->needed :
	       IS("order")     ? &details->order :
	       IS("posting")   ? &details->posting :
	       IS("lock step") ? &details->lock_step :
	       IS("polled ns") ? &details->polled_ns :
				 NULL;
}

static const char **list_for(struct details *details, struct str key)
{
	return IS("collectives") ? &details->collectives :
	       IS("sends")	 ? &details->sends :
	       IS("arrivals")	 ? &details->arrivals :
	       IS("postings")	 ? &details->postings :
	       IS("partners")	 ? &details->partners :
				   NULL;
}

struct details details_read(const char *args)
{
	struct details details = { .peer = -1, .source = -1 };
	const char *end = args ? args + strlen(args) : NULL;
	struct json_member member;
	bool rounded = false;
	while (args && json_next_member(&args, end, &member)) {
		struct str key = { member.key, (size_t)(member.key_end - member.key) };
		int64_t *number = number_for(&details, key);
		const char **list = number ? NULL : list_for(&details, key);
		if (number)
			json_decimal(member.value, member.value_end, 0, number, &rounded);
		else if (list && *member.value == '"')
			*list = member.value;
		else if (IS("collective"))
			details.collective = strtoull(member.value + 1, NULL, 16);
		else if (IS("message"))
			details.message = strtoull(member.value + 1, NULL, 16);
		else if (IS("window"))
			details.window = strtoull(member.value + 1, NULL, 16);
	}
	return details;
}

bool details_next(const char **list, int base, uint64_t *ret)
{
	// It points at the opening quote, or at the space before the next number.
	if (!*list || !isxdigit((unsigned char)(*list)[1]))
		return false;
	char *end;
	*ret = strtoull(*list + 1, &end, base);
	*list = *end == ' ' ? end : NULL;
	return true;
}
