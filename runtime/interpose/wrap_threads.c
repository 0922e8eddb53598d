// Starts recording in each new thread before any of the program's code runs there.
#include <pthread.h>
#include <threads.h>

#include "runtime/core/process.h"
#include "runtime/core/thread.h"
#include "runtime/interpose/wrap.h"

static struct thread *prepare(void *function, void *argument)
{
	struct thread *thread = process_is_recorded() ? thread_acquire() : NULL;
	if (thread) {
		thread->start_function = function;
		thread->start_argument = argument;
	}
	return thread;
}

// Also for C11's threads, whose `int` comes back in the same register. Because the last call is
// a jump, the C library and not the runtime is the function's caller.
static void *run_thread(void *argument)
{
	struct thread *thread = argument;
	void *(*function)(void *) = (void *(*)(void *))thread->start_function;
	argument = thread->start_argument;
	// A signal handler with a hook in it may have come first.
	signal_set mask = system_block_signals();
	if (thread_current)
		thread_release(thread);
	else
		mask = thread_begin(thread, mask);
	system_mask(SIG_SETMASK, mask);
	return function(argument);
}

WRAPPER(int, pthread_create, __pthread_create,
	(pthread_t * id, const pthread_attr_t *attributes, void *(*function)(void *),
	 void *argument))
{
	struct thread *thread = prepare((void *)function, argument);
	if (!thread)
		return REAL(pthread_create)(id, attributes, function, argument);
	int failure = REAL(pthread_create)(id, attributes, run_thread, thread);
	if (failure)
		thread_release(thread);
	return failure;
}

WRAPPER(int, thrd_create, __thrd_create, (thrd_t * id, void *function, void *argument))
{
	struct thread *thread = prepare(function, argument);
	if (!thread)
		return REAL(thrd_create)(id, function, argument);
	int result = REAL(thrd_create)(id, (void *)run_thread, thread);
	if (result != thrd_success)
		thread_release(thread);
	return result;
}
