// If the user's queue of signals is full, a perf event's tick comes as SIGIO, which kills. So the
// events end before a program can fill the queue, or shrink it.
#include <sys/resource.h>

#include "runtime/core/lifecycle.h"
#include "runtime/core/observer.h"
#include "runtime/interpose/interpose.h"
#include "runtime/interpose/wrap.h"

static void warn_observer(enum recording_queue state)
{
	if (!thread_current || !confinement_is_self() || LOAD(store_header->lacks_perf_events))
		return;
	signal_set mask = system_block_signals();
	__atomic_fetch_or(&store_header->signal_queue, state, __ATOMIC_SEQ_CST);
	observer_ask(thread_current->record);
	system_mask(SIG_SETMASK, mask);
}

static void before_queueing(void)
{
	static unsigned calls;
	if (ADD(calls, 1) % (RECORDING_QUEUE_ROOM / 4) == 0)
		warn_observer(QUEUE_IS_IN_USE);
}

static void before_limiting(int resource, const struct rlimit *limit)
{
	if (resource == RLIMIT_SIGPENDING && limit &&
	    limit->rlim_cur < (rlim_t)2 * RECORDING_QUEUE_ROOM)
		warn_observer(QUEUE_IS_SHORT);
}

WRAPPER(int, sigqueue, __sigqueue, (int pid, int signal, union sigval value))
{
	before_queueing();
	return REAL(sigqueue)(pid, signal, value);
}

#define LIMIT_WRAPPER(name, in_archive)                                            \
	WRAPPER(int, name, in_archive, (int resource, const struct rlimit *limit)) \
	{                                                                          \
		before_limiting(resource, limit);                                  \
		return REAL(name)(resource, limit);                                \
	}

LIMIT_WRAPPER(setrlimit, __setrlimit64)
LIMIT_WRAPPER(setrlimit64, __setrlimit64)

// glibc's archive has no second name for the rest.
#ifndef RUNTIME_IS_STATIC

WRAPPER(int, pthread_sigqueue, , (pthread_t handle, int signal, union sigval value))
{
	before_queueing();
	return REAL(pthread_sigqueue)(handle, signal, value);
}

#define PROCESS_LIMIT_WRAPPER(name)                                                          \
	WRAPPER(int, name, , (int pid, int resource, const struct rlimit *limit, void *old)) \
	{                                                                                    \
		before_limiting(resource, limit);                                            \
		return REAL(name)(pid, resource, limit, old);                                \
	}

PROCESS_LIMIT_WRAPPER(prlimit)
PROCESS_LIMIT_WRAPPER(prlimit64)

#endif
