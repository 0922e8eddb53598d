#include "object/debug_info.h"

#include "base/path.h"
#include "object/debug_code.h"
#include "object/debug_functions.h"
#include "object/debug_origin.h"
#include "object/die_walk.h"

bool debug_info_present(const struct object *object)
{
	return object_debug_section(object_dwarf_holder(object), "debug_info") != NULL;
}

struct error *debug_info_unit(struct object *object, uint64_t address, struct compile_unit *out)
{
	struct debug_unit *unit;
	*out = (struct compile_unit){ 0 };
	TRY(debug_units_find(object, address, &unit, NULL));
	if (!unit)
		return NULL;
	TRY(debug_units_open_root(object->debug_info, unit));
	*out = (struct compile_unit){ dwarf_diename(&unit->root), debug_functions_language(unit) };
	return NULL;
}

static struct error *line_in(struct debug_info *info, struct debug_unit *unit, uint64_t address,
			     struct source_line *out)
{
	TRY(debug_units_open_lines(info, unit));
	uint32_t count = line_table_count_to(&unit->lines, address);
	const struct line_row *row = count ? &unit->lines.rows.items[count - 1] : NULL;
	*out = row ? debug_source_line(row->file, row->line) : (struct source_line){ 0 };
	return NULL;
}

struct error *debug_info_line(struct object *object, uint64_t address, struct source_line *out)
{
	struct debug_unit *unit;
	*out = (struct source_line){ 0 };
	TRY(debug_units_find(object, address, &unit, NULL));
	return unit ? line_in(object->debug_info, unit, address, out) : NULL;
}

static struct error *add_rows(struct line_table *table, uint64_t start, uint64_t end,
			      line_row_list *out)
{
	const struct line_row *rows = table->rows.items;
	uint32_t first = line_table_count_to(table, start);
	if (first && !rows[first - 1].end_sequence)
		first--;
	while (first && first < table->rows.count && rows[first - 1].address == start &&
	       !rows[first - 1].end_sequence)
		first--;
	uint32_t count = line_table_count_to(table, end - 1) - first;
	if (!count)
		return NULL;
	TRY(VECTOR_RESERVE(out, count));
	struct line_row *added =
		memcpy(out->items + out->count, rows + first, count * sizeof(*rows));
	added->address = MAX(added->address, start);
	out->count += count;
	return NULL;
}

struct error *debug_info_rows(struct object *object, uint64_t start, uint64_t end,
			      line_row_list *out)
{
	out->count = 0;
	for (uint64_t until; start < end; start = until) {
		struct debug_unit *unit;
		TRY(debug_units_find(object, start, &unit, &until));
		if (out->count && !VECTOR_LAST(out).end_sequence)
			TRY(VECTOR_PUSH(
				out, (struct line_row){ .address = start, .end_sequence = true }));
		if (!unit)
			continue;
		TRY(debug_units_open_lines(object->debug_info, unit));
		TRY(add_rows(&unit->lines, start, MIN(until, end), out));
	}
	return NULL;
}

struct error *debug_info_declaration(struct object *object, uint64_t address,
				     struct declaration *out)
{
	struct debug_unit *unit;
	*out = (struct declaration){ 0 };
	TRY(debug_units_find(object, address, &unit, NULL));
	if (!unit)
		return NULL;
	uint32_t node = NONE;
	for (enum unit_depth depth = DEPTH_OUTERMOST; node == NONE && depth <= DEPTH_ALL; depth++) {
		TRY(debug_code_index(object->debug_info, unit, depth));
		node = range_map_find(&unit->node_map, address, NULL);
	}
	if (node != NONE) {
		while (unit->nodes.items[node].parent != NONE)
			node = unit->nodes.items[node].parent;
		struct debug_origin origin;
		const struct debug_source *file;
		debug_origin_read(die_walk_die_at(&unit->root, unit->nodes.items[node].die),
				  &origin);
		TRY(debug_units_file(object->debug_info, &origin.file, &file));
		*out = (struct declaration){ origin.name, debug_source_line(file, origin.line) };
	}
	// Assembly and compiler-made functions have no declaration, but may have lines.
	return out->place.file ? NULL : line_in(object->debug_info, unit, address, &out->place);
}

struct error *debug_info_frames(struct object *object, uint64_t address, debug_frame_list *out)
{
	struct debug_unit *unit;
	out->count = 0;
	TRY(debug_units_find(object, address, &unit, NULL));
	if (!unit)
		return NULL;
	struct debug_info *info = object->debug_info;
	struct source_line at;
	TRY(line_in(info, unit, address, &at));
	TRY(debug_code_index(info, unit, DEPTH_ALL));

	uint32_t number = range_map_find(&unit->node_map, address, NULL);
	if (number == NONE && at.file)
		return VECTOR_PUSH(out, (struct debug_frame){ NULL, at });
	while (number != NONE) {
		struct code_node *node = &unit->nodes.items[number];
		TRY(debug_functions_describe(info, unit, node));
		// An inlined function whose name is lost counts as part of the line that called it.
		if (node->function || node->parent == NONE)
			TRY(VECTOR_PUSH(out, (struct debug_frame){ node->function, at }));
		at = debug_source_line(node->call_file, node->call_line);
		number = node->parent;
	}
	return NULL;
}

struct error *debug_info_innermost(struct object *object, uint64_t address,
				   const struct debug_function **out, uint64_t *until)
{
	struct debug_unit *unit;
	*out = NULL;
	TRY(debug_units_find(object, address, &unit, until));
	if (!unit)
		return NULL;
	TRY(debug_code_index(object->debug_info, unit, DEPTH_ALL));
	uint64_t node_end;
	uint32_t number = range_map_find(&unit->node_map, address, &node_end);
	*until = MIN(*until, node_end);
	for (; number != NONE && !*out; number = unit->nodes.items[number].parent) {
		TRY(debug_functions_describe(object->debug_info, unit, &unit->nodes.items[number]));
		*out = unit->nodes.items[number].function;
	}
	return NULL;
}

bool debug_info_may_inline(struct object *object, uint64_t address)
{
	struct debug_unit *unit;
	// Without memory to tell, say yes: the next question will report the lack.
	if (error_discard(debug_units_find(object, address, &unit, NULL)))
		return true;
	return unit && debug_code_may_inline(object->debug_info, unit);
}

static struct error *warn_of_splits(struct debug_info *info, struct warnings *warnings)
{
	const char *path = info->object->path;
	uint32_t count = info->missing_splits;
	info->missing_splits = 0;
	const char *package;
	TRY(arena_format(&info->arena, &package, "%s.dwp", path));
	if (path_is_file(package))
		return warnings_add(
			warnings,
			"%s: .dwp packages are not read, so inlined functions are not shown; "
			"keep the .dwo files, such as %s, or build without -gsplit-dwarf",
			package, info->first_missing_split);
	return warnings_add(
		warnings,
		"%s: %s%s is missing, unreadable or from another build, so inlined "
		"functions there are not shown; put the .dwo files back where they were "
		"built, or next to the program",
		path, info->first_missing_split, count > 1 ? ", like other .dwo files," : "");
}

struct error *debug_info_warn(struct object *object, struct warnings *warnings)
{
	struct debug_info *info = object->debug_info;
	if (!info)
		return NULL;
	if (info->missing_splits)
		TRY(warn_of_splits(info, warnings));
	if (info->warned_of_damage || (!info->is_damaged && !info->image.fault))
		return NULL;
	info->warned_of_damage = true;
	return warnings_add(warnings,
			    "%s: its debug information cannot be read (%s), so lines and inlined "
			    "functions may be missing; copy or build the file again",
			    object_dwarf_holder(object)->path,
			    info->image.fault ? info->image.fault : "part of it is damaged");
}
