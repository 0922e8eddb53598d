// Starts recording in each new thread before any of the program's code runs there.
#include <netdb.h>
#include <pthread.h>
#include <threads.h>

#include "runtime/core/lifecycle.h"
#include "runtime/core/text.h"
#include "runtime/interpose/interpose.h"
#include "runtime/interpose/wrap.h"

static struct thread *prepare(void *function, void *argument)
{
	struct thread *thread = lifecycle_prepare_thread();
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
	lifecycle_begin_thread(thread);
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

static void claim_signal(void)
{
	if (confinement_is_self())
		signals_claim();
}

// The first call installs the C library's handler for the tick's signal, which ignores ticks.
WRAPPER(int, pthread_cancel, __pthread_cancel, (pthread_t handle))
{
	int result = REAL(pthread_cancel)(handle);
	claim_signal();
	return result;
}

WRAPPER(int, pthread_setname_np, __pthread_setname_np, (pthread_t handle, const char *name))
{
	int failure = REAL(pthread_setname_np)(handle, name);
	for (struct thread *thread = threads_first(); thread && !failure; thread = thread->next) {
		if (LOAD(thread->state) != THREAD_RUNNING || thread->handle != handle)
			continue;
		if (!thread->shares_record && *process.is_current)
			text_copy(thread->record->name, sizeof(thread->record->name), name);
		break;
	}
	return failure;
}

// For SIGEV_THREAD the C library starts a thread by itself, and only the function is ours to
// choose.
static struct thunks thunks = { .code = cpu_notify_thunks };

void threads_notify(union sigval value, long unused, long also_unused, unsigned thunk)
{
	(void)unused;
	(void)also_unused;
	lifecycle_begin_thread(NULL);
	((void (*)(union sigval))thunks.functions[thunk])(value);
}

static struct sigevent *redirect(struct sigevent *event, struct sigevent *copy)
{
	if (!process.is_current || !event || event->sigev_notify != SIGEV_THREAD)
		return event;
	*copy = *event;
	copy->sigev_notify_function = thunks_bind(&thunks, event->sigev_notify_function);
	return copy;
}

WRAPPER(int, timer_create, ___timer_create, (int clock, struct sigevent *event, void *id))
{
	struct sigevent copy;
	return REAL(timer_create)(clock, redirect(event, &copy), id);
}

// In a static link, each would bring its helper threads' code into every program.
#ifndef RUNTIME_IS_STATIC

WRAPPER(int, mq_notify, , (int queue, struct sigevent *event))
{
	struct sigevent copy;
	return REAL(mq_notify)(queue, redirect(event, &copy));
}

#define LIST_WRAPPER(name)                                                                       \
	WRAPPER(int, name, , (int mode, void *list, int count, struct sigevent *event))          \
	{                                                                                        \
		struct sigevent copy;                                                            \
		bool notifies = mode == 1; /* LIO_NOWAIT and GAI_NOWAIT */                       \
		return REAL(name)(mode, list, count, notifies ? redirect(event, &copy) : event); \
	}

LIST_WRAPPER(getaddrinfo_a)
LIST_WRAPPER(lio_listio)
LIST_WRAPPER(lio_listio64)

#endif
