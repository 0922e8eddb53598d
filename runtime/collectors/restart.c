// A tick never interrupts a system call. But if something else does, the tick is
// delivered on the way out, and as the first handler to run it decides what becomes of the call.
// This makes the outcome what it would have been without it.
#include <errno.h>
#include <linux/futex.h>
#include <time.h>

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

enum next_handler { HANDLER_NONE, HANDLER_RESTARTS, HANDLER_INTERRUPTS };

// The kernel takes the lowest first.
static enum next_handler find_next_handler(const ucontext_t *context)
{
	signal_set pending = 0;
	SYSCALL(rt_sigpending, &pending, sizeof(pending));
	pending &= ~context->uc_sigmask.__val[0] & ~TICK_BIT;
	for (; pending; pending &= pending - 1) {
		struct system_action action = { 0 };
		SYSCALL(rt_sigaction, __builtin_ctzll(pending) + 1, NULL, &action, sizeof(pending));
		if (action.handler != SIG_DFL && action.handler != SIG_IGN)
			return action.flags & SA_RESTART ? HANDLER_RESTARTS : HANDLER_INTERRUPTS;
	}
	return HANDLER_NONE;
}

// For these the kernel keeps what is left of the wait, until a handler returns.
static bool can_resume(long number, const struct registers *registers)
{
	switch (number) {
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_nanosleep:
	case SYS_restart_syscall:
		return true;
	case SYS_clock_nanosleep:
		return !(registers->value[CPU_SECOND_ARGUMENT] & TIMER_ABSTIME);
	case SYS_futex:
		return !always_restarts(number, registers) && registers->value[CPU_FOURTH_ARGUMENT];
	default:
		return false;
	}
}

static void end_call(ucontext_t *context)
{
	cpu_set_result(context, -EINTR);
	cpu_skip(context, sizeof(cpu_syscall_code));
}

bool restart_mend(struct peek *peek, ucontext_t *context, bool is_in_kernel)
{
	struct registers registers;
	cpu_interrupted(context, &registers);
	if (registers.pc == (uint64_t)cpu_resume_unmasked) {
		// This tick has come between the two steps, so it takes over the second.
		end_call(context);
		cpu_skip(context, CPU_LOAD_SIZE);
		return find_next_handler(context) == HANDLER_NONE;
	}
	long number = cpu_restarted_call(context);
	// Any tick can fall between the kernel's plan to resume a wait and the call that does.
	bool resumes = number == SYS_restart_syscall;
	if ((resumes || (is_in_kernel && !always_restarts(number, &registers))) &&
	    peek_matches(peek, registers.pc, cpu_syscall_code, sizeof(cpu_syscall_code))) {
		enum next_handler next = find_next_handler(context);
		if (resumes || next == HANDLER_INTERRUPTS)
			end_call(context);
		return resumes && next == HANDLER_NONE;
	}
	uint64_t call = registers.pc - sizeof(cpu_syscall_code);
	return is_in_kernel && (long)registers.value[CPU_RESULT] == -EINTR &&
	       peek_is_readable(peek, call - CPU_CALL_SIZE, CPU_CALL_SIZE) &&
	       peek_matches(peek, call, cpu_syscall_code, sizeof(cpu_syscall_code)) &&
	       can_resume(cpu_ended_call(context), &registers) &&
	       find_next_handler(context) == HANDLER_NONE;
}

// If a handler of the program's did cut the wait short, it has returned, and this gives EINTR
// again.
void restart_resume(ucontext_t *context)
{
	cpu_set_result(context, cpu_resume_wait(&context->uc_sigmask));
}
