#include "compile/read/ninja.h"
#include "util/path.h"

#include <ctype.h>

#define DEPTH_MAX 32
#define VALUE_MAX (16u << 20)
#define FILES_MAX 100000

/** Variables and rules are JSON objects, for want of another map of strings. */
struct scope {
	json_t *variables, *rules;
	const json_t *bindings, *rule; // Of the step at hand, or NULL.
};

struct manifest {
	struct build_plan *plan;
	size_t files;
	json_t *dyndeps; // Its keys are the files in which a build says more of what its steps
			 // need.
	bool in_dyndep; // The statements at hand add to steps that are there already.
	size_t budget; // Bytes and variables that the value at hand may still take.
};

typedef VECTOR(char) characters;

static const char *skip_spaces(const char *p)
{
	for (;; p++) {
		if (p[0] == '$' && p[1] == '\n')
			p++;
		else if (*p != ' ')
			return p;
	}
}

static size_t name_size(const char *p, bool with_dots)
{
	size_t size = 0;
	while (isalnum((unsigned char)p[size]) || p[size] == '_' || p[size] == '-' ||
	       (with_dots && p[size] == '.'))
		size++;
	return size;
}

/** The end of a path, or of a value. */
static const char *skip_text(const char *p, bool is_path)
{
	while (*p && *p != '\n' && !(is_path && strchr(" :|", *p)))
		p = p[0] == '$' && p[1] == '\n' ? skip_spaces(p) : p + 1 + (p[0] == '$' && p[1]);
	return p;
}

static void expand_into(struct manifest *manifest, const struct scope *scope, struct str text,
			int depth, characters *to)
{
	for (const char *p = text.data, *end = p + text.size; p < end && manifest->budget;) {
		manifest->budget--;
		if (*p == '$' && p[1] == '\n') {
			p = skip_spaces(p);
			continue;
		}
		bool braced = p[1] == '{';
		size_t size = *p == '$' ? name_size(p + 1 + braced, braced) : 0;
		if (!size) {
			p += *p == '$' && p[1];
			VECTOR_PUSH(to, *p++);
			continue;
		}
		AUTO_FREE char *name = format("%.*s", (int)size, p + 1 + braced);
		p += 1 + braced + size;
		p += braced && *p == '}';
		const char *value = document_text(scope->bindings, name),
			   *lazy = value ? NULL : document_text(scope->rule, name);
		if (lazy && depth < DEPTH_MAX)
			expand_into(manifest, scope, str_from(lazy), depth + 1, to);
		if (!value && !lazy)
			value = document_text(scope->variables, name);
		for (; value && *value && manifest->budget; manifest->budget--)
			VECTOR_PUSH(to, *value++);
	}
}

/** To be freed. */
static char *expand(struct manifest *manifest, const struct scope *scope, struct str text)
{
	characters value = { 0 };
	manifest->budget = VALUE_MAX;
	expand_into(manifest, scope, text, 0, &value);
	VECTOR_PUSH(&value, '\0');
	return value.items;
}

static const char *next_line(const char *p)
{
	p = *p == '#' ? strchrnul(p, '\n') : skip_text(p, false);
	return p + (*p != '\0');
}

/** "name = value". With no `scope`, the value is kept as it is written. False if it is not that. */
static bool assign(struct manifest *manifest, const struct scope *scope, const char *p,
		   json_t *into)
{
	AUTO_FREE char *name = format("%.*s", (int)name_size(p, true), p);
	p = skip_spaces(p + strlen(name));
	if (*p != '=' || !*name)
		return false;
	p = skip_spaces(p + 1);
	struct str raw = { p, (size_t)(skip_text(p, false) - p) };
	AUTO_FREE char *value =
		scope ? expand(manifest, scope, raw) : format("%.*s", (int)raw.size, raw.data);
	document_set(into, name, document_string(value));
	return true;
}

/** The indented lines from `p` on. */
static void assign_block(struct manifest *manifest, const struct scope *scope, const char *p,
			 json_t *into)
{
	for (; *p == ' ' || *p == '#'; p = next_line(p)) {
		p = skip_spaces(p);
		assign(manifest, scope, p, into);
	}
}

/** Add a path to $in or $out, as a shell needs it. */
static void add_word(characters *list, const char *path)
{
	if (list->count)
		VECTOR_LAST(list) = ' ';
	for (; *path; path++) {
		if (!isalnum((unsigned char)*path))
			VECTOR_PUSH(list, '\\');
		VECTOR_PUSH(list, *path);
	}
	VECTOR_PUSH(list, '\0');
}

static void add_step(struct manifest *manifest, struct scope scope, const char *p)
{
	struct build_plan *plan = manifest->plan;
	AUTO_JSON json_t *bindings = json_object();
	assign_block(manifest, &scope, next_line(p), bindings);
	scope.bindings = bindings;

	characters lists[2] = { 0 }; // The outputs and the inputs that the command is given.
	uint32_t step = BUILD_NONE;
	const json_t *rule = NULL;
	bool inputs = false, listed = true;
	// What follows "|@" only validates, and nothing waits for it.
	while (*(p = skip_spaces(p)) && *p != '\n' && strncmp(p, "|@", 2) != 0) {
		if (*p == ':' || *p == '|') {
			listed = *p == ':';
			inputs |= listed;
			p = skip_spaces(p + 1);
			AUTO_FREE char *name =
				format("%.*s", listed ? (int)name_size(p, true) : 0, p);
			rule = listed ? json_object_get(scope.rules, name) : rule;
			p += strlen(name);
			continue;
		}
		struct str raw = { p, (size_t)(skip_text(p, true) - p) };
		AUTO_FREE char *path = expand(manifest, &scope, raw);
		uint32_t id = build_plan_path(plan, path);
		p += raw.size;
		if (!inputs && step == BUILD_NONE)
			step = manifest->in_dyndep ? plan->makers.items[id] :
						     build_plan_add(plan, id);
		if (step == BUILD_NONE && manifest->in_dyndep)
			break;
		if (!inputs)
			plan->makers.items[id] = step;
		else if (step != BUILD_NONE)
			VECTOR_PUSH(&plan->waits, (struct build_wait){ step, id });
		if (listed)
			add_word(&lists[inputs], path);
	}
	const char *dyndep = document_text(bindings, "dyndep");
	if (dyndep && !manifest->in_dyndep)
		json_object_set_new_nocheck(manifest->dyndeps, dyndep, json_null());
	if (step != BUILD_NONE && plan->steps.items[step].kind == STEP_COMPILE && rule) {
		document_set(bindings, "out", document_string(lists[0].items));
		document_set(bindings, "in", document_string(lists[1].items));
		scope.rule = rule;
		plan->steps.items[step].command = expand(manifest, &scope, STR("$command"));
	}
	free(lists[0].items);
	free(lists[1].items);
}

static struct error *read_file(struct manifest *manifest, const struct scope *scope,
			       const char *path, int depth);

static struct error *read_inner(struct manifest *manifest, const struct scope *scope, const char *p,
				bool own_scope, int depth)
{
	AUTO_FREE char *name =
		expand(manifest, scope, (struct str){ p, (size_t)(skip_text(p, true) - p) });
	AUTO_FREE char *path = path_join(manifest->plan->directory, name);
	AUTO_JSON json_t *variables = own_scope ? json_copy(scope->variables) : NULL;
	AUTO_JSON json_t *rules = own_scope ? json_copy(scope->rules) : NULL;
	return read_file(manifest,
			 own_scope ? &(struct scope){ .variables = variables, .rules = rules } :
				     scope,
			 path, depth + 1);
}

static struct error *read_file(struct manifest *manifest, const struct scope *scope,
			       const char *path, int depth)
{
	if (depth > DEPTH_MAX || manifest->files++ > FILES_MAX)
		return error_failed("%s: includes itself, or too many others", path);
	AUTO_FREE char *text = NULL;
	struct error *err = document_read(path, &text, NULL);
	if (err)
		return err;
	char *to = text;
	for (const char *from = text; (*to = *from); from++)
		to += from[0] != '\r' || from[1] != '\n';

	for (const char *p = text; *p && !err; p = next_line(p + strspn(p, " "))) {
		struct str word = { p, name_size(p, true) };
		const char *rest = skip_spaces(p + word.size);
		if (!word.size || assign(manifest, scope, p, scope->variables))
			continue;
		if (str_equal(word, STR("build"))) {
			add_step(manifest, *scope, rest);
		} else if (str_equal(word, STR("rule"))) {
			AUTO_FREE char *name = format("%.*s", (int)name_size(rest, true), rest);
			json_t *rule = json_object();
			assign_block(manifest, NULL, next_line(p), rule);
			document_set(scope->rules, name, rule);
		} else if (str_equal(word, STR("include")) || str_equal(word, STR("subninja"))) {
			err = read_inner(manifest, scope, rest, *p == 's', depth);
		}
	}
	return err;
}

/** Which module needs which is known only from these. Those of unbuilt targets are not there. */
static void read_dyndeps(struct manifest *manifest)
{
	AUTO_JSON json_t *variables = json_object();
	AUTO_JSON json_t *rules = json_object();
	manifest->in_dyndep = true;
	for (void *each = json_object_iter(manifest->dyndeps); each;
	     each = json_object_iter_next(manifest->dyndeps, each)) {
		AUTO_FREE char *path =
			path_join(manifest->plan->directory, json_object_iter_key(each));
		error_destroy(read_file(manifest,
					&(struct scope){ .variables = variables, .rules = rules },
					path, 0));
	}
}

struct error *build_ninja_read_file(const char *path, struct build_plan *plan)
{
	AUTO_JSON json_t *variables = json_object();
	AUTO_JSON json_t *rules = json_object();
	AUTO_JSON json_t *dyndeps = json_object();
	struct manifest manifest = { .plan = plan, .dyndeps = dyndeps };
	struct error *err = read_file(
		&manifest, &(struct scope){ .variables = variables, .rules = rules }, path, 0);
	if (!err)
		read_dyndeps(&manifest);
	plan->has_graph = plan->steps.count > 0;
	if (!err && !plan->has_graph)
		err = error_failed("%s: has no build statements, so it is not Ninja's", path);
	return err;
}
