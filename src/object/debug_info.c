#include "object/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/text.h"

// A stretch of code, and the DIE that describes it.
struct span {
	uint64_t start, end;
	Dwarf_Die die;
	uint32_t unit;
};

typedef VECTOR(struct span) span_list;

struct unit {
	bool is_indexed;
	span_list functions;
};

struct debug_info {
	Dwarf *dwarf;
	span_list unit_spans; // `dwarf_addrdie` needs .debug_aranges, which clang leaves out.
	VECTOR(struct unit) units;
};

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	for (size_t i = 0; i < info->units.count; i++)
		vector_deinit(&info->units.items[i].functions);
	vector_deinit(&info->units);
	vector_deinit(&info->unit_spans);
	dwarf_end(info->dwarf);
	free(info);
}

bool debug_info_present(const struct object *object)
{
	size_t names;
	if (!object->elf || elf_getshdrstrndx(object->elf, &names) != 0)
		return false;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(object->elf, names, header.sh_name)
					   : NULL;
		if (name && text_ends_with(name, "debug_info"))
			return true;
	}
	return false;
}

static struct error *add_spans(const struct object *object, span_list *list, Dwarf_Die *die,
			       uint32_t unit)
{
	Dwarf_Addr base;
	struct span span = { .die = *die, .unit = unit };
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &span.start, &span.end)) > 0;) {
		// The linker points the ranges of code that it dropped at address 0 or 1.
		if (span.start < span.end && object_section_at(object, span.start))
			TRY(VECTOR_PUSH(list, span));
	}
	return NULL;
}

static int compare_spans(const void *a, const void *b)
{
	const struct span *first = a;
	const struct span *second = b;
	int order = COMPARE(first->start, second->start);
	// Among units that claim one inline function, the linker kept the copy of the first.
	return order ? order : COMPARE(second->unit, first->unit);
}

static void sort_spans(span_list *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_spans);
}

static struct span *find_span(const span_list *list, uint64_t address)
{
	uint32_t low = 0;
	for (uint32_t high = list->count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (list->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < list->items[low - 1].end ? &list->items[low - 1] : NULL;
}

static struct error *open_debug_info(struct object *object)
{
	struct debug_info *info = calloc(1, sizeof(*info));
	if (!info)
		return error_no_memory();
	object->debug_info = info;
	info->dwarf = object->elf ? dwarf_begin_elf(object->elf, DWARF_C_READ, NULL) : NULL;

	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL; info->dwarf && dwarf_get_units(info->dwarf, unit, &unit, NULL,
								   NULL, &die, NULL) == 0;) {
		TRY(add_spans(object, &info->unit_spans, &die, info->units.count));
		TRY(VECTOR_PUSH(&info->units, (struct unit){ 0 }));
	}
	sort_spans(&info->unit_spans);
	return NULL;
}

static struct error *find_unit(struct object *object, uint64_t address, struct span **out)
{
	if (!object->debug_info)
		TRY(open_debug_info(object));
	*out = find_span(&object->debug_info->unit_spans, address);
	return NULL;
}

static enum language language_of(Dwarf_Die *unit)
{
	switch (dwarf_srclang(unit)) {
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
		return LANGUAGE_FORTRAN;
	case DW_LANG_Ada83:
	case DW_LANG_Ada95:
		return LANGUAGE_ADA;
	default:
		return LANGUAGE_OTHER;
	}
}

struct error *debug_info_unit(struct object *object, uint64_t address, struct compile_unit *out)
{
	struct span *unit;
	TRY(find_unit(object, address, &unit));
	*out = (struct compile_unit){ 0 };
	if (unit)
		*out = (struct compile_unit){ dwarf_diename(&unit->die), language_of(&unit->die) };
	return NULL;
}

static struct source_line place_in(Dwarf_Die *unit, const char *file, int line)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	struct source_line place = { file, file, (uint32_t)line, NULL };
	if (file && folder && text_starts_with(file, folder) && file[strlen(folder)] == '/')
		place.relative += strlen(folder) + 1;
	return place;
}

struct error *debug_info_line(struct object *object, uint64_t address, struct source_line *out)
{
	struct span *unit;
	TRY(find_unit(object, address, &unit));
	*out = (struct source_line){ 0 };
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int line;
	if (row && dwarf_lineno(row, &line) == 0 && line > 0)
		*out = place_in(&unit->die, dwarf_linesrc(row, NULL, NULL), line);
	return NULL;
}

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type;
}

// Not `dwarf_getfuncs`, which recurses as deeply as the file says.
static struct error *index_functions(const struct object *object, Dwarf_Die root, struct unit *unit)
{
	SCOPED(vector_deinit) VECTOR(Dwarf_Die) pending = { 0 };
	unit->is_indexed = true;
	TRY(VECTOR_PUSH(&pending, root));
	// A damaged sibling link could make the same DIEs come up without end.
	for (size_t budget = object->file.size * 16; pending.count;) {
		Dwarf_Die die = pending.items[--pending.count];
		for (int more = dwarf_child(&die, &die); more == 0 && budget;
		     more = dwarf_siblingof(&die, &die), budget--) {
			int tag = dwarf_tag(&die);
			if (tag == DW_TAG_subprogram)
				TRY(add_spans(object, &unit->functions, &die, 0));
			if (may_hold_functions(tag) && dwarf_haschildren(&die) > 0)
				TRY(VECTOR_PUSH(&pending, die));
		}
	}
	sort_spans(&unit->functions);
	return NULL;
}

// Not `dwarf_decl_file`, which before elfutils 0.189 refuses DWARF 5's file number 0.
static const char *declaring_file(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Half version;
	Dwarf_Die unit;
	Dwarf_Files *files;
	size_t count;
	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, &count) != 0 || (index == 0 && version < 5))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

struct error *debug_info_declaration(struct object *object, uint64_t address,
				     struct declaration *out)
{
	struct span *owner;
	TRY(find_unit(object, address, &owner));
	*out = (struct declaration){ 0 };
	if (!owner)
		return NULL;
	struct unit *unit = &object->debug_info->units.items[owner->unit];
	if (!unit->is_indexed)
		TRY(index_functions(object, owner->die, unit));

	struct span *function = find_span(&unit->functions, address);
	int line;
	if (function)
		out->name = dwarf_diename(&function->die);
	if (function && dwarf_decl_line(&function->die, &line) == 0 && line > 0)
		out->place = place_in(&owner->die, declaring_file(&function->die), line);
	// Assembly and compiler-made functions have no declaration, but may have lines.
	return out->place.file ? NULL : debug_info_line(object, address, &out->place);
}
