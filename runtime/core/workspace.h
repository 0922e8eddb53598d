// The stack and scratch memory on which the runtime works. A thread borrows one for a moment, so
// there are only as many as were ever needed at once.
#ifndef ARCPROF_RUNTIME_WORKSPACE_H
#define ARCPROF_RUNTIME_WORKSPACE_H

#include "runtime/core/peek.h"

struct workspace {
	struct workspace *next;
	bool is_taken;
	struct peek peek;
	struct unwinder *unwinder; // NULL until a stack is walked.
} __attribute__((aligned(64)));

/** Its stack ends where it begins. NULL if there is no memory. @p hint may be NULL. */
struct workspace *workspace_take(struct workspace *hint);

static inline void workspace_release(struct workspace *workspace)
{
	__atomic_store_n(&workspace->is_taken, false, __ATOMIC_RELEASE);
}

/** In the child of a `fork`. */
void workspaces_release_all(void);

/** Give the jobs that are under way in other threads the time to end. */
void workspaces_wait(void);

#endif
