// A tick needs a signal stack, as the one that it interrupts may be a coroutine's last kilobyte.
// But a thread has only one, and the kernel puts every SA_ONSTACK handler on it. So the program is
// shown the stack that it asked for, or none, and its handlers' frames are moved there.
#include <errno.h>

#include "runtime/core/lifecycle.h"
#include "runtime/interpose/interpose.h"
#include "runtime/interpose/wrap.h"

enum {
	ROOMY_STACK = 64 << 10, // Enough for a tick in the middle of a handler.
	FRAME_ALIGNMENT = 64,
};

static const stack_t no_stack = { .ss_flags = SS_DISABLE };

void signal_stacks_begin_thread(struct thread *thread)
{
	stack_t stack = no_stack;
	thread->program_stack = no_stack;
	SYSCALL(sigaltstack, NULL, &stack);
	if (stack.ss_flags & SS_DISABLE) {
		stack = thread_signal_stack(thread);
		SYSCALL(sigaltstack, &stack, NULL);
	}
}

static bool holds(const stack_t *stack, uint64_t sp)
{
	return sp - (uint64_t)stack->ss_sp - 1 < stack->ss_size;
}

static uint64_t top_of(const stack_t *stack)
{
	return (uint64_t)stack->ss_sp + stack->ss_size;
}

uint64_t signal_stacks_move_frame(uint64_t sp, const ucontext_t *context, bool wants_signal_stack)
{
	struct registers interrupted;
	cpu_interrupted(context, &interrupted);
	uint64_t top = interrupted.value[CPU_SP];
	const stack_t *real = &context->uc_stack;
	const struct thread *thread = thread_of_signal_stack(real);
	if (!holds(real, sp) || holds(real, top) || (wants_signal_stack && !thread))
		return 0;

	const stack_t *own = wants_signal_stack ? &thread->program_stack : &no_stack;
	top = own->ss_size && !holds(own, top) ? top_of(own) : top - CPU_RED_ZONE;
	uint64_t distance = (top - top_of(real)) & -(uint64_t)FRAME_ALIGNMENT;
	if (own->ss_size && !holds(own, sp + distance))
		return 0;
	for (uint64_t *word = (uint64_t *)sp; (uint64_t)(word + 1) <= top_of(real); word++)
		*(uint64_t *)((uint64_t)word + distance) = *word;
	cpu_moved_signal_frame((ucontext_t *)((uint64_t)context + distance), distance);
	return distance;
}

static long replace_stack(struct thread *thread, const stack_t *stack)
{
	// The kernel is left to judge the request.
	signal_set mask = system_block_signals();
	long result = SYSCALL(sigaltstack, stack, NULL);
	if (result == 0) {
		bool is_disabled = stack->ss_flags & SS_DISABLE;
		bool disarms_itself = stack->ss_flags & ~(SS_DISABLE | SS_ONSTACK);
		stack_t ours = thread_signal_stack(thread);
		thread->program_stack =
			is_disabled ? no_stack : (stack_t){ stack->ss_sp, 0, stack->ss_size };
		if (is_disabled || (stack->ss_size < ROOMY_STACK && !disarms_itself))
			SYSCALL(sigaltstack, &ours, NULL);
	}
	system_mask(SIG_SETMASK, mask);
	return result;
}

long signal_stacks_change(const stack_t *stack, stack_t *old)
{
	struct thread *thread = thread_current;
	if (!thread)
		return SYSCALL(sigaltstack, stack, old);
	stack_t previous = no_stack;
	long result = SYSCALL(sigaltstack, NULL, &previous);
	if (thread_of_signal_stack(&previous)) {
		previous = thread->program_stack;
		previous.ss_flags |= holds(&previous, (uint64_t)&previous) ? SS_ONSTACK : 0;
	}
	if (stack && (previous.ss_flags & SS_ONSTACK))
		return -EPERM;
	if (stack)
		result = confinement_is_self() ? replace_stack(thread, stack)
					       : SYSCALL(sigaltstack, stack, NULL);
	if (old && result == 0)
		*old = previous;
	return result;
}

WRAPPER(int, sigaltstack, __sigaltstack, (const stack_t *stack, stack_t *old))
{
	return thread_current ? (int)wrap_result(signal_stacks_change(stack, old))
			      : REAL(sigaltstack)(stack, old);
}
