// How far the work has come. The work sets it, and another thread may show it.
#ifndef ARCPROF_BASE_PROGRESS_H
#define ARCPROF_BASE_PROGRESS_H

#include <stdatomic.h>
#include <stdint.h>

/** All zero says nothing. */
struct progress {
	const char *_Atomic task; // Static text.
	_Atomic uint64_t done, total;
};

/** @p total is 0 if it is not known. */
static inline void progress_begin(struct progress *progress, const char *task, uint64_t total)
{
	progress->done = 0;
	progress->total = total;
	progress->task = task;
}

static inline void progress_advance(struct progress *progress, uint64_t amount)
{
	atomic_fetch_add_explicit(&progress->done, amount, memory_order_relaxed);
}

#endif
