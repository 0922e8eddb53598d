// Books a thread's time to its stacks. A sample weighs what the clock says has passed since the
// last, however late the kernel's timer was. Signals must be blocked.
#ifndef ARCPROF_RUNTIME_SAMPLING_H
#define ARCPROF_RUNTIME_SAMPLING_H

#include "runtime/core/thread.h"

void sampling_begin_thread(struct thread *thread);
void sampling_end_thread(struct thread *thread);

void sampling_tick(enum tick tick, const siginfo_t *info, const ucontext_t *context);

#endif
