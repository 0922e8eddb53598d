// The whole sequence of a thread's entries to, and returns from, the program's own functions.
#ifndef ARCPROF_RUNTIME_TRACE_H
#define ARCPROF_RUNTIME_TRACE_H

#include "runtime/core/thread.h"

/** @p is_paired says that the function's return will be traced too. */
void trace_entry(struct thread *thread, uint64_t address, bool is_paired);
void trace_return(struct thread *thread, uint64_t function, uint64_t return_address);

#endif
