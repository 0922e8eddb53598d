// Books a thread's CPU time to its stacks.
#ifndef ARCPROF_RUNTIME_SAMPLING_H
#define ARCPROF_RUNTIME_SAMPLING_H

#include "runtime/core/thread.h"

/** Take a sample if this signal is a tick, and say whether it is. Signals must be blocked. */
bool sampling_tick(const siginfo_t *info, ucontext_t *context);

#endif
