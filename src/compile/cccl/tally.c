#include "compile/cccl/tally.h"

#include "compile/cccl/scope.h"

#define SCOPED_ROLES                                                                  \
	(1u << ROLE_BODY | 1u << ROLE_CLASS_TEMPLATE | 1u << ROLE_FUNCTION_TEMPLATE | \
	 1u << ROLE_FUNCTION_IR | 1u << ROLE_FUNCTION_OPT)

#define SCOPE_VERDICTS (1u << 15)

/** What the regex of the slice at hand makes of a string. */
enum { UNTRIED, FAILED, PASSED };

struct tallied_event {
	int64_t covered, covered_until; // By the children that count.
	uint32_t parent, passing_parent;
	uint32_t identity; // BUILD_NONE until it is needed.
	bool passes, reported;
};

void build_matcher_init(struct build_matcher *matcher, const struct build_slice *slice)
{
	// The slice has tried both already.
	*matcher = (struct build_matcher){ .slice = slice };
	if (!slice->builtin)
		error_destroy(patterns_add_python(&matcher->filter, "", slice->filter, true));
	if (*slice->scope_filter) {
		error_destroy(patterns_add_python(&matcher->scope, "", slice->scope_filter, false));
		matcher->scope_verdicts = allocate(SCOPE_VERDICTS, sizeof(uint64_t));
	}
}

void build_matcher_deinit(struct build_matcher *matcher)
{
	patterns_deinit(&matcher->filter);
	patterns_deinit(&matcher->scope);
	free(matcher->scope_verdicts);
}

void build_tallier_deinit(struct build_tallier *tallier)
{
	build_namer_deinit(&tallier->namer);
	build_index_deinit(&tallier->identities);
	free(tallier->reported.items);
	free(tallier->tallies.items);
	free(tallier->counterparts.items);
	free(tallier->events.items);
	free(tallier->keys.items);
	free(tallier->stack.items);
	free(tallier->verdicts.items);
	lvr_buffer_deinit(&tallier->scratch);
}

static uint32_t detail_of(const struct build_event *event)
{
	return event->detail_is_name ? 0 : event->detail;
}

static uint32_t key_of(struct build_tallier *tallier, const struct build_event *event)
{
	uint32_t detail = detail_of(event), *key = &tallier->keys.items[detail];
	if (!detail)
		return event->name;
	if (*key != BUILD_NONE)
		return *key;

	struct str text = build_string(tallier->trace, detail);
	// clang names a header as its search found it, which is often relative to where it ran.
	struct str named = event->meaning.from_clang && event->meaning.role == ROLE_HEADER &&
					   text.data[0] != '/' ?
				   build_namer_canonical(&tallier->namer, text,
							 tallier->trace->unit.directory) :
				   build_namer_relative(&tallier->namer, text);
	return *key = named.data == text.data ? detail :
						build_strings_add(tallier->trace->strings, named);
}

static uint32_t identity_of(struct build_tallier *tallier, size_t index)
{
	const struct build_event *event = &tallier->trace->events.items[index];
	uint32_t *identity = &tallier->events.items[index].identity;
	if (*identity == BUILD_NONE)
		*identity =
			build_index_add(&tallier->identities, event->name, key_of(tallier, event));
	return *identity;
}

static uint32_t name_root_tu(struct build_tallier *tallier, bool compared)
{
	struct build_trace *trace = tallier->trace;
	const char *source = trace->sources.count ? trace->sources.items[0] : trace->unit.source;
	struct str header = build_header_of(str_from(source));
	// clang does not say what it compiled, and the trace's whole path would never pair up.
	AUTO_FREE char *name = source ? format("%.*s", (int)header.size, header.data) :
			       compared && trace->compiler == COMPILER_CLANG ?
					format("%s.json", trace->relative) :
					format("%s", trace->path);
	return build_strings_add(trace->strings,
				 build_namer_relative(&tallier->namer, str_from(name)));
}

/** Find each event's parent: among all, or among those that pass. */
static void nest(struct build_tallier *tallier, bool passing)
{
	const struct build_event *events = tallier->trace->events.items;
	tallier->stack.count = 0;
	for (uint32_t i = 0; i < tallier->events.count; i++) {
		const struct build_event *event = &events[i], *top = NULL;
		struct tallied_event *tallied = &tallier->events.items[i];
		if (passing && !tallied->passes)
			continue;
		for (; tallier->stack.count; tallier->stack.count--, top = NULL) {
			top = &events[VECTOR_LAST(&tallier->stack)];
			if (top->thread == event->thread && top->end > event->start &&
			    top->end >= event->end)
				break;
		}
		bool nested = top && (top->start != event->start || top->end != event->end);
		*(passing ? &tallied->passing_parent : &tallied->parent) =
			nested ? (uint32_t)(top - events) : BUILD_NONE;
		VECTOR_PUSH(&tallier->stack, i);
	}
}

void build_tallier_start(struct build_tallier *tallier, struct build_trace *trace, bool compared,
			 bool paired)
{
	tallier->trace = trace;
	tallier->root_tu = name_root_tu(tallier, compared);
	if (trace->events.count)
		VECTOR_PUSH(&trace->events, (struct build_event){
						    .start = trace->start,
						    .end = trace->end,
						    .name = build_strings_add(
							    trace->strings, STR(BUILD_TOTAL_NAME)),
						    .detail = tallier->root_tu,
						    .thread = BUILD_NONE,
						    .meaning.role = ROLE_TOTAL,
					    });
	build_index_clear(&tallier->identities);
	VECTOR_FILL(&tallier->keys, trace->strings->list.count, 0xff);
	VECTOR_FILL(&tallier->events, trace->events.count, 0);
	for (size_t i = 0; i < trace->events.count; i++) {
		tallier->events.items[i].identity = BUILD_NONE;
		if (paired)
			identity_of(tallier, i);
	}
	nest(tallier, false);
}

static bool regex_passes(struct build_tallier *tallier, const struct build_matcher *matcher,
			 uint32_t id)
{
	uint8_t *known = &tallier->verdicts.items[id];
	if (*known == UNTRIED) {
		struct str text = build_string(tallier->trace, id);
		*known = patterns_match(&matcher->filter, text.data, text.size) ? PASSED : FAILED;
	}
	return *known == PASSED;
}

static bool is_in_scope(struct build_tallier *tallier, const struct build_matcher *matcher,
			uint32_t detail)
{
	uint64_t hash = build_string_hash(tallier->trace, detail);
	// Two places for each, or those that share one would push each other out on every trace.
	uint64_t *known = &matcher->scope_verdicts[hash % SCOPE_VERDICTS & ~1ull];
	if (known[1] >> 1 == hash >> 1)
		return known[1] & 1;
	if (known[0] >> 1 != hash >> 1) {
		known[1] = known[0];
		known[0] =
			(hash & ~1ull) |
			build_scope_matches(&matcher->scope, build_string(tallier->trace, detail),
					    &tallier->scratch);
	}
	return known[0] & 1;
}

static bool passes(struct build_tallier *tallier, const struct build_matcher *matcher,
		   const struct build_event *event)
{
	const struct build_filter *builtin = matcher->slice->builtin;
	unsigned role = 1u << event->meaning.role;
	if (builtin ? !(builtin->roles & role) :
		      event->meaning.role == ROLE_TOTAL ||
			      !(regex_passes(tallier, matcher, event->name) ||
				regex_passes(tallier, matcher, detail_of(event))))
		return false;
	if (!(role & SCOPED_ROLES) || !matcher->scope_verdicts ||
	    is_in_scope(tallier, matcher, detail_of(event)))
		return true;
	tallier->hidden++;
	return false;
}

static bool is_project_header(struct build_tallier *tallier, const struct build_event *event)
{
	if (!detail_of(event))
		return false;
	const char *key = build_string(tallier->trace, key_of(tallier, event)).data;
	return (event->meaning.from_clang ?
			strncmp(key, "../", 3) != 0 :
			build_string(tallier->trace, event->detail).data[0] == '/') &&
	       key[0] != '/' && strncmp(key, "build/", 6) != 0;
}

void build_tallier_pair(struct build_tallier *tallier, struct build_tallier *other)
{
	VECTOR_FILL(&tallier->counterparts, tallier->identities.list.count, 0xff);
	VECTOR_FILL(&other->counterparts, other->identities.list.count, 0xff);
	for (uint32_t i = 0; i < tallier->identities.list.count; i++) {
		const struct build_identity *own = &tallier->identities.list.items[i];
		uint32_t found =
			build_index_find(&other->identities,
					 build_string_in(tallier->trace, own->group, other->trace),
					 build_string_in(tallier->trace, own->key, other->trace));
		tallier->counterparts.items[i] = found;
		if (found != BUILD_NONE)
			other->counterparts.items[found] = i;
	}
}

static void subtract_children(struct build_tallier *tallier, const struct build_slice *slice,
			      bool shared_only)
{
	const struct build_event *events = tallier->trace->events.items;
	bool same = slice->scope == SCOPE_SAME_FILTER;
	// clang's headers straddle its other events, so there a direct child means nothing.
	bool among_passing = same && tallier->trace->compiler == COMPILER_CLANG;
	if (among_passing && !shared_only)
		nest(tallier, true);
	for (size_t i = 0; i < tallier->events.count; i++) {
		struct tallied_event *child = &tallier->events.items[i];
		child->covered = 0;
		child->covered_until = events[i].start;
		uint32_t above = among_passing ? child->passing_parent : child->parent;
		if ((same && !child->passes) || above == BUILD_NONE ||
		    !tallier->events.items[above].reported ||
		    (shared_only && tallier->counterparts.items[child->identity] == BUILD_NONE))
			continue;
		struct tallied_event *parent = &tallier->events.items[above];
		int64_t from = GREATER(events[i].start, parent->covered_until);
		if (events[i].end > from) {
			parent->covered += events[i].end - from;
			parent->covered_until = events[i].end;
		}
	}
}

void build_tallier_add_up(struct build_tallier *tallier, const struct build_slice *slice,
			  bool shared_only)
{
	subtract_children(tallier, slice, shared_only);
	// Only those that were reported last are not zero.
	for (size_t i = 0; i < tallier->reported.count; i++)
		tallier->tallies.items[tallier->reported.items[i]] = (struct build_tally){ 0 };
	while (tallier->tallies.count < tallier->identities.list.count)
		VECTOR_PUSH(&tallier->tallies, (struct build_tally){ 0 });
	tallier->reported.count = 0;
	for (size_t i = 0; i < tallier->events.count; i++) {
		const struct tallied_event *tallied = &tallier->events.items[i];
		if (!tallied->reported)
			continue;
		const struct build_event *event = &tallier->trace->events.items[i];
		struct build_tally *tally = &tallier->tallies.items[tallied->identity];
		int64_t duration = event->end - event->start;
		int64_t times[2] = { duration, GREATER(duration - tallied->covered, 0) };
		if (!tally->count++)
			VECTOR_PUSH(&tallier->reported, tallied->identity);
		for (int timing = 0; timing < 2; timing++) {
			tally->total[timing] = build_add(tally->total[timing], times[timing]);
			tally->max[timing] = GREATER(tally->max[timing], times[timing]);
		}
	}
}

void build_tallier_select(struct build_tallier *tallier, const struct build_matcher *matcher)
{
	const struct build_filter *builtin = matcher->slice->builtin;
	bool headers_only = builtin && builtin->roles == 1u << ROLE_HEADER;
	VECTOR_FILL(&tallier->verdicts, builtin ? 0 : tallier->keys.count, UNTRIED);
	tallier->hidden = 0;
	for (size_t i = 0; i < tallier->events.count; i++) {
		const struct build_event *event = &tallier->trace->events.items[i];
		struct tallied_event *tallied = &tallier->events.items[i];
		tallied->passes = passes(tallier, matcher, event);
		tallied->reported =
			tallied->passes && (!headers_only || is_project_header(tallier, event));
		if (tallied->reported)
			identity_of(tallier, i);
	}
	build_tallier_add_up(tallier, matcher->slice, false);
}

struct totals_key build_tallier_key(const struct build_tallier *tallier, uint32_t identity)
{
	const struct build_identity *own = &tallier->identities.list.items[identity];
	const struct build_trace *trace = tallier->trace;
	return (struct totals_key){ build_string(trace, own->group), build_string(trace, own->key),
				    build_hash_pair(build_string_hash(trace, own->group),
						    build_string_hash(trace, own->key)) };
}
