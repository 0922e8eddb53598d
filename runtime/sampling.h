// Books a thread's time to its stacks. A sample weighs what the clock says has passed since the
// last, however late the kernel's timer was. Signals must be blocked, but for the waits.
#ifndef ARCPROF_RUNTIME_SAMPLING_H
#define ARCPROF_RUNTIME_SAMPLING_H

#include "thread.h"

void sampling_begin_thread(struct thread *thread);
void sampling_end_thread(struct thread *thread);

/** Note the calling thread's time and name. */
void sampling_settle(struct thread *thread);

/** Note the CPU time of another thread. */
void sampling_settle_other(struct thread *thread);

void sampling_tick(enum tick tick, const siginfo_t *info, const ucontext_t *context);

/**
 * On the wall clock, a wait that a tick would cut short is timed instead, with the ticks held.
 * A signal handler may start one inside another.
 */
struct wait {
	struct thread *thread; // NULL if nothing was begun.
	struct recording_frame *outer_frame;
	bool is_inner;
};

/** @p function is the one in the C library that is about to wait. */
void sampling_begin_wait(struct wait *wait, const void *function);
void sampling_end_wait(struct wait *wait);

#endif
