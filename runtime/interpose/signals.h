// Shares the tick's signal with the program, which sees its own handler, mask and signal stack.
#ifndef ARCPROF_RUNTIME_SIGNALS_H
#define ARCPROF_RUNTIME_SIGNALS_H

#include "runtime/core/thread.h"

void signals_init(void);

/** Give the calling thread a signal stack. Returns @p mask as it should really be. */
signal_set signals_begin_thread(struct thread *thread, signal_set mask);

// Nothing uses SIGSTKFLT, so a set that has it was filled, and the tick in it is incidental.
// A program that names the tick's signal in particular has its way.
#define FILLED_SET (SIGNAL_BIT(SIGSTKFLT) | TICK_BIT)

static inline bool signals_is_filled(signal_set set)
{
	return (set & FILLED_SET) == FILLED_SET;
}

/** Whether the program believes the tick's signal to be blocked, given the true @p mask. */
static inline bool signals_seem_blocked(const struct thread *thread, signal_set mask)
{
	// The mask also changes behind the wrappers, as in `siglongjmp`. Then so does SIGSTKFLT.
	return thread && thread->blocks_ticks && (mask & SIGNAL_BIT(SIGSTKFLT));
}

static inline signal_set *signals_in(sigset_t *set)
{
	return &set->__val[0];
}

/** From now on, no tick may arrive while one of the program's handlers is on its signal stack. */
void signals_spare_small_stack(void);

#endif
