// The handler of the tick's signal, and the thunks that put the program's handlers on their stacks.
#include "runtime/collectors/sampling.h"
#include "runtime/core/lifecycle.h"
#include "runtime/interpose/interpose.h"
#include "runtime/interpose/wrap.h"
#include "runtime/unwind/modules.h"

enum { HAS_RESTORER = 0x04000000 };

static struct thunks thunks = { .code = cpu_signal_thunks };
static struct system_action real_action; // For signals of the tick's number that are no ticks.

void signals_claim(void)
{
	struct system_action ours = {
		.handler = (void *)cpu_signal_thunks,
		.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK |
			 (cpu_signal_return ? HAS_RESTORER : 0),
		.restorer = cpu_signal_return,
		.mask = ~(signal_set)0,
	};
	struct system_action found = ours;
	SYSCALL(rt_sigaction, RECORDING_SIGNAL, NULL, &found, sizeof(signal_set));
	if (found.handler == ours.handler)
		return;
	real_action = found;
	SYSCALL(rt_sigaction, RECORDING_SIGNAL, &ours, NULL, sizeof(signal_set));
}

void signals_swap_action(const struct system_action *action, struct system_action *old)
{
	signal_set mask = system_block_signals();
	struct system_action previous = real_action;
	if (action)
		real_action = *action;
	if (old)
		*old = previous;
	system_mask(SIG_SETMASK, mask);
}

static struct dispatch pass_on(const ucontext_t *context, uint64_t sp)
{
	struct system_action action = real_action;
	if (action.handler == SIG_DFL) {
		SYSCALL(rt_sigaction, RECORDING_SIGNAL, &action, NULL, sizeof(signal_set));
		long pid = SYSCALL(getpid);
		long tid = SYSCALL(gettid);
		SYSCALL(tgkill, pid, tid, RECORDING_SIGNAL);
	}
	if (action.handler == SIG_DFL || action.handler == SIG_IGN)
		return (struct dispatch){ 0 };
	uint64_t distance = signal_stacks_move_frame(sp, context, action.flags & SA_ONSTACK);
	system_mask(SIG_SETMASK, context->uc_sigmask.__val[0] | action.mask |
					 (action.flags & SA_NODEFER ? 0 : TICK_BIT));
	return (struct dispatch){ action.handler, distance };
}

static bool returns_from_signal(const uint8_t *code)
{
	for (size_t i = 0; i < sizeof(cpu_sigreturn_code); i++)
		if (code[i] != cpu_sigreturn_code[i])
			return false;
	return true;
}

struct dispatch signals_dispatch(int signal, siginfo_t *info, ucontext_t *context, unsigned thunk,
				 uint64_t sp, const uint8_t *returns_to)
{
	(void)signal;
	if (!thunk)
		return sampling_tick(info, context) ? (struct dispatch){ 0 } : pass_on(context, sp);
	// A handler may also be called by one that has replaced it.
	context = returns_from_signal(returns_to) ? (ucontext_t *)(sp + CPU_HANDLER_CONTEXT) : NULL;
	bool may_move = context && thread_of_signal_stack(&context->uc_stack);
	return (struct dispatch){ thunks.functions[thunk],
				  may_move ? signal_stacks_move_frame(sp, context, true) : 0 };
}

// Go adopts the signal stack that it finds, behind the C library's back, and then relies on it.
static bool is_go(const struct sigaction *action)
{
	enum { GO_FLAGS = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
	return (action->sa_flags & GO_FLAGS) == GO_FLAGS &&
	       modules_is_go((uint64_t)action->sa_sigaction);
}

WRAPPER(int, sigaction, __sigaction,
	(int signal, const struct sigaction *action, struct sigaction *old))
{
	struct sigaction amended;
	if (process.is_current && action && (action->sa_flags & SA_ONSTACK) &&
	    action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN && !is_go(action)) {
		amended = *action;
		amended.sa_sigaction = thunks_bind(&thunks, action->sa_sigaction);
		action = &amended;
	}
	int result = REAL(sigaction)(signal, action, old);
	if (result == 0 && old)
		old->sa_sigaction = thunks_unbind(&thunks, old->sa_sigaction);
	return result;
}

// These return the handler that they replace.
#define SETTER(name, in_archive)                                            \
	WRAPPER(void *, name, in_archive, (int signal, void *handler))      \
	{                                                                   \
		return thunks_unbind(&thunks, REAL(name)(signal, handler)); \
	}

SETTER(signal, __bsd_signal)

#ifndef RUNTIME_IS_STATIC
SETTER(bsd_signal, )
SETTER(ssignal, )
SETTER(sysv_signal, )
SETTER(__sysv_signal, ) // What `signal` is under a strict -std.
SETTER(sigset, )
#endif
