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

// These start again from the beginning, with what is left of any timeout. On AArch64 the result has
// taken the first argument's place, so they cannot.
static bool can_repeat(long number)
{
#ifdef __x86_64__
	return number == SYS_select || number == SYS_pselect6 || number == SYS_ppoll ||
	       number == SYS_pause || number == SYS_rt_sigsuspend || number == SYS_clock_nanosleep;
#else
	(void)number;
	return false;
#endif
}

// The tick may also have fallen into the return from a handler that did interrupt the call. That
// has left its frame, with the same registers, below the stack pointer or else on a signal stack.
static bool may_follow_handler(struct peek *peek, const struct registers *registers)
{
	enum { LARGEST_FRAME = 16 << 10 };
	const signal_set faults =
		SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE);
	uint64_t sp = registers->value[CPU_SP];
	uint64_t above = 0;
	for (uint64_t at = sp & -sizeof(at), word;
	     at > sp - LARGEST_FRAME && peek_word(peek, at, &word); at -= sizeof(at)) {
		if (word == sp && above == registers->pc)
			return true;
		above = word;
	}
	for (int signal = 1; signal < NSIG; signal++) {
		struct system_action action = { 0 };
		// The C library keeps the tick's signal, and the next.
		if (!(SIGNAL_BIT(signal) & (faults | TICK_BIT | TICK_BIT << 1)))
			SYSCALL(rt_sigaction, signal, NULL, &action, sizeof(signal_set));
		if (action.flags & SA_ONSTACK)
			return true;
	}
	return false;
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
	uint64_t into_second = registers.pc - (uint64_t)cpu_resume_unmasked;
	if (into_second <= CPU_LOAD_SIZE) {
		// This tick has come between the two steps, so it takes over the second.
		end_call(context);
		cpu_skip(context, CPU_LOAD_SIZE - (int)into_second);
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
	if (!is_in_kernel || (long)registers.value[CPU_RESULT] != -EINTR ||
	    !peek_is_readable(peek, call - CPU_LOAD_SIZE, CPU_LOAD_SIZE) ||
	    !peek_matches(peek, call, cpu_syscall_code, sizeof(cpu_syscall_code)) ||
	    find_next_handler(context) != HANDLER_NONE)
		return false;
	number = cpu_ended_call(context);
	if (can_resume(number, &registers))
		return true;
	if (can_repeat(number) && !may_follow_handler(peek, &registers)) {
		cpu_set_result(context, number);
		cpu_skip(context, -(int)sizeof(cpu_syscall_code));
	}
	return false;
}

// If a handler of the program's did cut the wait short, it has returned, and this gives EINTR
// again.
void restart_resume(ucontext_t *context)
{
	cpu_set_result(context, cpu_resume_wait(&context->uc_sigmask));
}
