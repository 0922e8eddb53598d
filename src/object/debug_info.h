// What DWARF says about an address. A compile unit is read only when a question needs it.
// Missing or damaged debug information gives empty answers, not errors.
#ifndef ARCPROF_OBJECT_DEBUG_INFO_H
#define ARCPROF_OBJECT_DEBUG_INFO_H

#include "object/object.h"

enum language { LANGUAGE_OTHER, LANGUAGE_FORTRAN, LANGUAGE_ADA };

/** Strings in these results live as long as the object. */
struct source_line {
	const char *file;     // The whole path. NULL when not known.
	const char *relative; // The same, from the folder where it was compiled.
	uint32_t line;
};

struct compile_unit {
	const char *name; // NULL when not known.
	enum language language;
};

struct declaration {
	const char *name; // As the source spells it, without scope. NULL when not known.
	struct source_line place;
};

bool debug_info_present(const struct object *object);

struct error *debug_info_unit(struct object *object, uint64_t address, struct compile_unit *out);

/** The line table's row for @p address. */
struct error *debug_info_line(struct object *object, uint64_t address, struct source_line *out);

/** Where the function that starts at @p address is defined. */
struct error *debug_info_declaration(struct object *object, uint64_t address,
				     struct declaration *out);

void debug_info_destroy(struct debug_info *info);

#endif
