// A thread's stacks in the recording, each once. Signals must be blocked. Each function returns
// the leaf, or NULL if the recording has no room.
#ifndef ARCPROF_RUNTIME_STACK_TREE_H
#define ARCPROF_RUNTIME_STACK_TREE_H

#include "runtime/core/thread.h"

/** @p caller is NULL for a root. */
struct recording_frame *stack_tree_add_frame(struct thread *thread, struct recording_frame *caller,
					     struct frame frame);

/** The calling thread's stack, from @p registers outward. */
struct recording_frame *stack_tree_add(struct thread *thread, const struct registers *registers);

/** Book @p weight to the stack that a signal interrupted. */
struct recording_frame *stack_tree_add_sample(struct thread *thread, const ucontext_t *context,
					      uint64_t weight);

#endif
