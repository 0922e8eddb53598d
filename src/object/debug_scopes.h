// Spells out the scope of a function that has no linkage name to carry it.
#ifndef ARCPROF_OBJECT_DEBUG_SCOPES_H
#define ARCPROF_OBJECT_DEBUG_SCOPES_H

#include "object/debug_origin.h"
#include "object/debug_units.h"

/** The name in @p origin, after those of the namespaces, types and functions around it. */
struct error *debug_scopes_qualify(struct debug_info *info, const struct debug_origin *origin,
				   const char **out);

#endif
