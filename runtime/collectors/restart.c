// The timer's tick never interrupts a system call. But if another signal does, both are delivered
// on the way out, and the first decides whether the call starts again. Ours would always say so.
#include <errno.h>
#include <linux/futex.h>

#include "runtime/collectors/sampler.h"

// These start again after any signal.
static bool always_restarts(long number, const struct registers *registers)
{
	int operation = (int)registers->value[CPU_SECOND_ARGUMENT] & FUTEX_CMD_MASK;
	switch (number) {
#ifdef SYS_fork
	case SYS_fork:
	case SYS_vfork:
#endif
	case SYS_clone:
	case SYS_clone3:
	case SYS_execve:
	case SYS_execveat:
	case SYS_ptrace:
		return true;
	case SYS_futex:
		return operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET;
	default:
		return number < 0;
	}
}

// The kernel takes the lowest first.
static bool next_handler_interrupts(const ucontext_t *context)
{
	signal_set pending = 0;
	SYSCALL(rt_sigpending, &pending, sizeof(pending));
	pending &= ~context->uc_sigmask.__val[0] & ~TICK_BIT;
	for (; pending; pending &= pending - 1) {
		struct system_action action = { 0 };
		SYSCALL(rt_sigaction, __builtin_ctzll(pending) + 1, NULL, &action, sizeof(pending));
		if (action.handler != SIG_DFL && action.handler != SIG_IGN)
			return !(action.flags & SA_RESTART);
	}
	return false;
}

void restart_undo(struct thread *thread, ucontext_t *context)
{
	struct registers registers;
	cpu_interrupted(context, &registers);
	if (!always_restarts(cpu_restarted_call(context), &registers) &&
	    peek_matches(thread_peek(thread), registers.pc, cpu_syscall_code,
			 sizeof(cpu_syscall_code)) &&
	    next_handler_interrupts(context))
		cpu_end_call(context, -EINTR);
}
