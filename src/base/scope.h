// Let a scope release what it acquired, and other small conveniences.
#ifndef ARCPROF_BASE_SCOPE_H
#define ARCPROF_BASE_SCOPE_H

#include <stdlib.h>

/** Call `deinit(&variable)` when the variable goes out of scope. */
#define SCOPED(deinit) __attribute__((cleanup(deinit)))

/** Call `destroy(pointer)` when the pointer goes out of scope. Needs DEFINE_AUTO. */
#define AUTO(destroy) __attribute__((cleanup(destroy##_at_exit)))

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type.
#define DEFINE_AUTO(destroy, type)                                \
	static inline void destroy##_at_exit(type *const *holder) \
	{                                                         \
		destroy(*holder);                                 \
	}
// NOLINTEND(bugprone-macro-parentheses)

static inline void free_at_exit(const void *holder)
{
	free(*(void *const *)holder);
}

/** Move a pointer out of an AUTO variable. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/** -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
