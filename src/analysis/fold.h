// Counts the pieces that a compiler made of a function (f.part.0, f.cold, f.isra.0) toward it.
#ifndef ARCPROF_ANALYSIS_FOLD_H
#define ARCPROF_ANALYSIS_FOLD_H

#include "resolve/attribution.h"

/**
 * Move each piece's samples and calls to its function, and mark the piece as folded. Where the
 * function itself is gone, its first piece takes its name. @p attribution must be of @p profile.
 */
struct error *fold_pieces(const struct profile *profile, struct object *object,
			  struct function_table *table, struct attribution *attribution);

#endif
