#include "trace/args.h"

#include "util/json.h"
#include "util/memory.h"

#include <errno.h>
#include <stdio.h>

struct walk {
	const char *end;
	void (*visit)(void *context, const struct arg *arg);
	void *context;
	VECTOR(char) text; // The key so far, and for a moment a string's value after it.
};

static void append_string(struct walk *walk, const char *quote, const char *after)
{
	bool repaired;
	size_t size = (size_t)(after - quote - 2);
	VECTOR_RESERVE(&walk->text, walk->text.count + size + 1);
	walk->text.count +=
		json_unescape(quote + 1, size, walk->text.items + walk->text.count, &repaired);
}

static void visit_leaf(struct walk *walk, const char *p, const char *after)
{
	size_t key_size = walk->text.count;
	struct arg arg = { .kind = ARG_TEXT, .text = { p, (size_t)(after - p) } };

	if (*p == '"') {
		append_string(walk, p, after);
		arg.text = (struct str){ walk->text.items + key_size, walk->text.count - key_size };
	} else if (*p == 'n' || *p == 't' || *p == 'f') {
		arg.kind = *p == 'n' ? ARG_NULL : ARG_BOOLEAN;
		arg.integer = *p == 't';
	} else if (*p != '{' && *p != '[') {
		char *stop;
		errno = 0;
		arg.integer = strtoll(p, &stop, 10);
		// An integer beyond 64 bits is some id, whose digits a double would lose.
		if (stop != after)
			arg = (struct arg){ .kind = ARG_REAL, .real = strtod(p, NULL) };
		else if (!errno)
			arg.kind = ARG_INTEGER;
	}
	arg.key = (struct str){ walk->text.items, key_size };
	walk->visit(walk->context, &arg);
}

static void visit_members(struct walk *walk, const char *p)
{
	size_t prefix = walk->text.count;
	struct json_member member;
	for (size_t index = 0; json_next_member(&p, walk->end, &member); index++) {
		walk->text.count = prefix;
		VECTOR_RESERVE(&walk->text, prefix + 32);
		if (!member.key) {
			walk->text.count +=
				(size_t)snprintf(walk->text.items + prefix, 32, "[%zu]", index);
		} else {
			if (prefix)
				VECTOR_PUSH(&walk->text, '.');
			append_string(walk, member.key, member.key_end);
		}
		if ((*member.value == '{' || *member.value == '[') &&
		    member.value_end - member.value > 2)
			visit_members(walk, member.value);
		else
			visit_leaf(walk, member.value, member.value_end);
	}
}

void args_visit(const char *args, void (*visit)(void *context, const struct arg *arg),
		void *context)
{
	if (!args)
		return;
	struct walk walk = { .end = args + strlen(args), .visit = visit, .context = context };
	visit_members(&walk, args);
	free(walk.text.items);
}
