// Keeps ticks coming to a thread that blocks every signal, and on a stack that has room for them.
#include "runtime/core/process.h"
#include "runtime/interpose/signals.h"
#include "runtime/interpose/wrap.h"

enum {
	KERNEL_LEAST_STACK = 2048,
	USUAL_SIGNAL_FRAME = 5120, // Where the kernel does not say.
	HANDLER_FRAMES = 512,	   // Before it moves to the thread's stack for jobs.
	SMALL_STACK = 64 << 10,
};

signal_set signals_begin_thread(struct thread *thread, signal_set mask)
{
	stack_t stack = { .ss_flags = SS_DISABLE };
	thread->hidden_stack = stack;
	SYSCALL(sigaltstack, NULL, &stack);
	if (stack.ss_flags & SS_DISABLE) {
		stack = thread_signal_stack(thread);
		SYSCALL(sigaltstack, &stack, NULL);
	}
	// The mask is inherited from a thread or process in which the tick was left out of it.
	thread->blocks_ticks = mask & SIGNAL_BIT(SIGSTKFLT);
	return signals_is_filled(mask) ? mask & ~TICK_BIT : mask;
}

static int change_mask(int (*real)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set,
		       sigset_t *old)
{
	struct thread *thread = thread_current;
	if (!thread)
		return real(how, set, old);
	sigset_t amended = set ? *set : (sigset_t){ 0 };
	signal_set asked = *signals_in(&amended);
	bool is_hidden = how != SIG_UNBLOCK && signals_is_filled(asked);
	if (is_hidden)
		*signals_in(&amended) &= ~TICK_BIT;

	// Set first, since a signal that the call unblocks arrives before it returns.
	bool was_blocking = thread->blocks_ticks;
	if (set && (how == SIG_SETMASK || (asked & TICK_BIT)))
		thread->blocks_ticks = is_hidden;
	int result = real(how, set ? &amended : NULL, old);
	if (result != 0)
		thread->blocks_ticks = was_blocking;
	else if (old && was_blocking && (*signals_in(old) & SIGNAL_BIT(SIGSTKFLT)))
		*signals_in(old) |= TICK_BIT;
	return result;
}

WRAPPER(int, sigprocmask, __sigprocmask, (int how, const sigset_t *set, sigset_t *old))
{
	return change_mask(REAL(sigprocmask), how, set, old);
}

WRAPPER(int, pthread_sigmask, __pthread_sigmask, (int how, const sigset_t *set, sigset_t *old))
{
	return change_mask(REAL(pthread_sigmask), how, set, old);
}

// The kernel accepts a stack that is too small for its own frame, and kills at the first signal.
static bool is_unusable(const stack_t *stack)
{
	size_t frame = process.signal_frame ?: USUAL_SIGNAL_FRAME;
	return stack->ss_size >= KERNEL_LEAST_STACK && stack->ss_size < frame + HANDLER_FRAMES;
}

WRAPPER(int, sigaltstack, __sigaltstack, (const stack_t *stack, stack_t *old))
{
	struct thread *thread = thread_current;
	if (!thread)
		return REAL(sigaltstack)(stack, old);
	stack_t ours = thread_signal_stack(thread);
	stack_t asked = stack ? *stack : ours;
	bool keeps_ours = (asked.ss_flags & SS_DISABLE) || is_unusable(&asked);
	if (!keeps_ours && asked.ss_size < SMALL_STACK)
		signals_spare_small_stack();
	stack_t previous;
	if (REAL(sigaltstack)(!stack ? NULL : keeps_ours ? &ours : &asked, &previous) != 0)
		return -1;
	if (old && previous.ss_sp == ours.ss_sp) {
		*old = thread->hidden_stack;
		if (!(old->ss_flags & SS_DISABLE))
			old->ss_flags |= previous.ss_flags & SS_ONSTACK;
	} else if (old) {
		*old = previous;
	}
	if (stack)
		thread->hidden_stack =
			asked.ss_flags & SS_DISABLE ? (stack_t){ .ss_flags = SS_DISABLE } : asked;
	return 0;
}

#ifndef RUNTIME_IS_STATIC

// A reader that is blocked on the descriptor would be handed the wall clock's ticks.
WRAPPER(int, signalfd, , (int fd, const sigset_t *set, int flags))
{
	sigset_t amended = set ? *set : (sigset_t){ 0 };
	if (!process.uses_wall_clock || !signals_is_filled(*signals_in(&amended)))
		return REAL(signalfd)(fd, set, flags);
	*signals_in(&amended) &= ~TICK_BIT;
	return REAL(signalfd)(fd, &amended, flags);
}

#endif
