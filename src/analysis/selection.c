#include "analysis/selection.h"

#include "base/path.h"
#include "base/text.h"
#include "object/debug_info.h"

typedef VECTOR(uint32_t) id_vector;

// The file in a pattern is a base name, or a whole path once `pin_file` has chosen one.
static struct error *matches(const struct selection *s, struct symbol_pattern pattern, uint32_t id,
			     bool *out)
{
	const struct function *function = &s->table->functions[id];
	*out = function->symbol && !function->is_folded &&
	       (!pattern.name || strcmp(pattern.name, function->stem) == 0);
	if (!*out || !pattern.file)
		return NULL;
	struct source_line place;
	TRY(debug_info_line(s->object, function->address, &place));
	*out = place.file && (strcmp(pattern.file, place.file) == 0 ||
			      strcmp(pattern.file, path_base_name(place.file)) == 0);
	return NULL;
}

// Of several files with one base name, gprof takes the last that its symbols bring up.
static struct error *pin_file(const struct selection *s, struct symbol_pattern *pattern)
{
	if (!pattern->file || !s->quirks->file_name_selects_one_file)
		return NULL;
	SCOPED(vector_deinit) VECTOR(const char *) seen = { 0 };
	for (size_t i = 0; i < s->object->symbols.count && !s->object->symbols_are_listed; i++) {
		struct source_line place;
		TRY(debug_info_line(s->object, s->object->symbols.items[i].address, &place));
		if (place.file && strcmp(path_base_name(place.file), pattern->file) == 0 &&
		    !text_is_one_of(place.file, seen.items, seen.count))
			TRY(VECTOR_PUSH(&seen, place.file));
	}
	// No path is empty, so a file that was never seen matches nothing.
	pattern->file = seen.count ? VECTOR_LAST(&seen) : "";
	return NULL;
}

static struct error *add_if_match(const struct selection *s, struct symbol_pattern pattern,
				  uint32_t id, id_vector *found)
{
	bool is_match;
	TRY(matches(s, pattern, id, &is_match));
	return is_match ? VECTOR_PUSH(found, id) : NULL;
}

static struct error *find_matches(struct selection *s, struct symbol_pattern pattern,
				  id_vector *found)
{
	TRY(pin_file(s, &pattern));
	if (!pattern.name) {
		for (uint32_t id = 0; id < s->table->count; id++)
			TRY(add_if_match(s, pattern, id, found));
		return NULL;
	}
	for (uint32_t id = (uint32_t)s->by_name.count; id < s->table->count; id++)
		TRY(hash_index_add(&s->by_name, hash_string(s->table->functions[id].stem), id));
	HASH_FOR_EACH(&s->by_name, hash_string(pattern.name), id)
		TRY(add_if_match(s, pattern, id, found));
	return NULL;
}

static struct error *add_arc_rules(struct selection *s, const struct selector *selector,
				   const id_vector *callers)
{
	struct symbol_pattern callee = selector->spec.to;
	TRY(pin_file(s, &callee));
	for (size_t i = 0; i < callers->count; i++) {
		uint32_t *first = &s->first_arc_rule[callers->items[i]];
		TRY(VECTOR_PUSH(&s->arc_rules, (struct arc_rule){ selector, callee, *first }));
		*first = s->arc_rules.count;
	}
	return NULL;
}

static struct error *apply(struct selection *s, const struct selector *selector,
			   struct warnings *warnings)
{
	SCOPED(vector_deinit) id_vector found = { 0 };
	TRY(find_matches(s, selector->spec.from, &found));
	if (!found.count)
		TRY(warnings_add(
			warnings,
			"the symspec '%s' matches no function; write the name as 'nm' shows "
			"it (:NAME if it has a dot), and build with -g to select by file",
			selector->spec.text));

	struct filter *filter = &s->filters[selector->filter];
	if (selector->includes && (found.count || !s->quirks->empty_match_selects_all))
		filter->has_includes = true;
	for (size_t i = 0; i < found.count; i++)
		filter->marks[found.items[i]] |= selector->includes ? MARK_INCLUDED : MARK_EXCLUDED;
	if (selector->filter == FILTER_ARCS && selector->spec.is_arc)
		TRY(add_arc_rules(s, selector, &found));
	return NULL;
}

static void mark_profiler(struct selection *s)
{
	static const char *const names[] = { "mcount",	      "_mcount",
					     "__mcount",      "__mcount_internal",
					     "_gprof_mcount", "__mcleanup" };
	for (uint32_t id = 0; id < s->table->count; id++)
		if (text_is_one_of(s->table->functions[id].stem, names, COUNT_OF(names)))
			for (size_t kind = 0; kind < FILTER_ARCS; kind++)
				s->filters[kind].marks[id] = MARK_PROFILER;
}

struct error *selection_build(const struct selection_input *input, struct warnings *warnings,
			      struct selection *out)
{
	*out = (struct selection){ .object = input->object,
				   .table = input->table,
				   .quirks = input->quirks };
	size_t functions = (size_t)input->table->count + 1;
	for (size_t kind = 0; kind < FILTER_KINDS; kind++)
		TRY(ARENA_NEW(&out->arena, out->filters[kind].marks, functions));
	TRY(ARENA_NEW(&out->arena, out->first_arc_rule, functions));

	if (input->quirks->hides_mcount)
		mark_profiler(out);
	for (size_t i = 0; i < input->selector_count; i++)
		TRY(apply(out, &input->selectors[i], warnings));
	return NULL;
}

void selection_deinit(struct selection *selection)
{
	vector_deinit(&selection->arc_rules);
	hash_index_deinit(&selection->by_name);
	arena_deinit(&selection->arena);
}

struct error *selection_filter_calls(const struct selection *selection, struct call *calls,
				     uint32_t count)
{
	bool only_included = selection->filters[FILTER_ARCS].has_includes;
	if (!selection_filters_calls(selection))
		return NULL;
	for (uint32_t i = 0; i < count; i++) {
		if (calls[i].callee == NONE)
			continue;
		bool is_named = false;
		for (uint32_t next = selection->first_arc_rule[calls[i].caller];
		     next && !is_named;) {
			const struct arc_rule *rule = &selection->arc_rules.items[next - 1];
			if (rule->selector->includes == only_included)
				TRY(matches(selection, rule->callee, calls[i].callee, &is_named));
			next = rule->next;
		}
		if (is_named != only_included)
			calls[i].callee = NONE;
	}
	return NULL;
}
