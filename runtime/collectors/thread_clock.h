// A thread's time, on the clock of the recording. Signals must be blocked.
#ifndef ARCPROF_RUNTIME_THREAD_CLOCK_H
#define ARCPROF_RUNTIME_THREAD_CLOCK_H

#include "runtime/core/thread.h"

/** Start the calling thread's clock, where its record's last thread stopped. */
void thread_clock_start(struct thread *thread);

/** Note the calling thread's time in its record, and return it. */
uint64_t thread_clock_read(struct thread *thread);

/** Note the calling thread's time and name. */
void thread_clock_settle(struct thread *thread);

/** The same for another thread of this process. */
void thread_clock_settle_other(struct thread *thread);

#endif
