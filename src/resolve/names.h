// What to call a function.
#ifndef ARCPROF_RESOLVE_NAMES_H
#define ARCPROF_RESOLVE_NAMES_H

#include "object/object.h"
#include "profile/frames.h"

/** The name as the programmer would write it. @p object may be NULL for a nameless function. */
struct error *names_of_function(struct arena *arena, struct object *object,
				const struct function *function, const char **out);

#endif
