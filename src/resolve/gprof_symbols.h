// Which symbols GNU gprof keeps, and what it calls them.
#ifndef ARCPROF_RESOLVE_GPROF_SYMBOLS_H
#define ARCPROF_RESOLVE_GPROF_SYMBOLS_H

#include "base/sort.h"
#include "resolve/function_table.h"

/** All zero to begin with. Remembers the last run of dotted names, so that none is read twice. */
struct gprof_name_memo {
	const char *start, *end;
	bool passes;
};

bool gprof_keeps_symbol(const struct object *object, const struct symbol *symbol,
			const struct symbol_rules *rules, struct gprof_name_memo *memo);

/**
 * Of the @p count symbols at one address, the descriptor's that gprof knows the entry point by.
 * NONE if it uses no descriptor's.
 */
uint32_t gprof_choose_descriptor(const struct object *object, const struct keyed *group,
				 size_t count);

struct error *gprof_symbol_name(struct arena *arena, const struct object *object,
				const struct symbol *symbol, const char **out);

#endif
