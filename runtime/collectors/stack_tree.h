// A thread's stacks in the recording, each once. These are for the thread's own jobs.
#ifndef ARCPROF_RUNTIME_STACK_TREE_H
#define ARCPROF_RUNTIME_STACK_TREE_H

#include "runtime/core/table.h"
#include "runtime/core/thread.h"
#include "runtime/unwind/unwind.h"

struct walked {
	uint32_t leaf; // 0 if there was no room.
	uint32_t depth;
};

/** The calling thread's stack, from @p registers outward. */
struct walked stack_tree_add(struct thread *thread, struct index *frames,
			     struct stack_bounds *bounds, const struct registers *registers);

/** Book one sample to the stack that ends in @p leaf. False if that is 0, or there is no room. */
bool stack_tree_add_time(struct thread *thread, struct index *frames, uint32_t leaf,
			 enum recording_source source, uint64_t weight);

#endif
