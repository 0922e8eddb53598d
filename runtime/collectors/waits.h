// The wall clock's time in threads that wait. A wait that a tick would cut short is timed, with the
// ticks held, and a thread that is blocked elsewhere is woken less often. Signals must be blocked,
// but to begin or end a wait.
#ifndef ARCPROF_RUNTIME_WAITS_H
#define ARCPROF_RUNTIME_WAITS_H

#include "runtime/core/thread.h"

/** A timed wait. A signal handler may begin one inside another. */
struct wait {
	struct thread *thread; // NULL if nothing was begun.
	struct recording_frame *outer_frame;
	bool is_inner;
};

/** @p function is the one in the C library that is about to wait. */
void waits_begin(struct wait *wait, const void *function);
void waits_end(struct wait *wait);

void waits_begin_thread(struct thread *thread);
void waits_end_thread(struct thread *thread);

/** A CPU tick in a timed wait: a signal handler is running, or has left by `longjmp`. */
void waits_tick(struct thread *thread, const siginfo_t *info, const ucontext_t *context);

/** Set the pace of the ticks, now that a sample has found the thread at @p frame, or NULL. */
void waits_slow_if_blocked(struct thread *thread, struct recording_frame *frame);

/** Book the time that slowed ticks did not see to the place where the thread was blocked. */
void waits_book_idle_time(struct thread *thread, uint64_t now, bool has_just_woken);

#endif
