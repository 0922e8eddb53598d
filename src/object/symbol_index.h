// Symbols by their exact address, for the few questions that come without a function table.
#ifndef ARCPROF_OBJECT_SYMBOL_INDEX_H
#define ARCPROF_OBJECT_SYMBOL_INDEX_H

#include "object/object.h"

/** Bring the index up to date. Costs nothing when it is. */
struct error *symbol_index_update(struct object *object);

/** Forget it, because the symbols are about to be replaced. */
void symbol_index_reset(struct object *object);

/** A function that starts at @p address, or NULL. */
const struct symbol *symbol_index_function(const struct object *object, uint64_t address);

/** The letter of Arm's mapping symbol at @p address: 'a', 't' or 'x' for code, 'd' for data; or 0.
 */
char symbol_index_mapping(const struct object *object, uint64_t address);

#endif
