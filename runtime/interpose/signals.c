// The handler of the tick's signal, and the wrappers that set handlers.
#include "runtime/interpose/signals.h"

#include "runtime/collectors/sampling.h"
#include "runtime/core/process.h"
#include "runtime/interpose/wrap.h"

// Unlike `sigaction`, sanitisers leave this name alone.
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

static struct sigaction program_action; // For the tick's signal.
static bool has_small_stack;
static bool was_mask_changed[NSIG]; // Whether a handler's mask has the tick's bit flipped.

static void send_to_process(siginfo_t *info)
{
	long pid = SYSCALL(getpid);
	if (SYSCALL(rt_sigqueueinfo, pid, TICK_SIGNAL, info) < 0)
		SYSCALL(kill, pid, TICK_SIGNAL);
}

// The next tick stands for the time of those that are dropped.
static void drop_pending_ticks(void)
{
	static const signal_set ticks = TICK_BIT;
	static const struct timespec at_once;
	siginfo_t info = { 0 };
	while (SYSCALL(rt_sigtimedwait, &ticks, &info, &at_once, sizeof(ticks)) > 0) {
		// The thread's own signals come first, and two of those are one in any case.
		if (timers_classify(&info) == TICK_NOT_OURS && info.si_code != SI_TKILL) {
			send_to_process(&info);
			return;
		}
	}
}

static void send_to_thread(siginfo_t *info)
{
	long pid = SYSCALL(getpid);
	SYSCALL(rt_tgsigqueueinfo, pid, thread_current->tid, TICK_SIGNAL, info);
}

// The kernel drops a signal for a thread that has one of that number pending, even a tick.
static void send_ahead_of_ticks(void *info)
{
	struct thread *thread = thread_current;
	struct timers_left left = timers_suspend(&thread->timers);
	drop_pending_ticks();
	send_to_thread(info);
	timers_resume(&thread->timers, thread->tid, &left);
}

// Put it back, to wait until the program unblocks it.
static void defer(siginfo_t *info, ucontext_t *context)
{
	*signals_in(&context->uc_sigmask) |= TICK_BIT;
	struct thread *thread = thread_current;
	if (info->si_code != SI_TKILL)
		send_to_process(info);
	else if (thread->state == THREAD_RUNNING && !thread->is_busy && process_is_self())
		thread_run_blocked(thread, send_ahead_of_ticks, info);
	else
		send_to_thread(info);
}

__attribute__((noinline)) static void forward(siginfo_t *info, ucontext_t *context)
{
	signal_set mask = *signals_in(&context->uc_sigmask);
	if (signals_seem_blocked(thread_current, mask)) {
		defer(info, context);
		return;
	}
	struct sigaction action = program_action;
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
		return;
	if ((unsigned)action.sa_flags & SA_RESETHAND)
		program_action.sa_handler = SIG_DFL;
	system_mask(SIG_SETMASK, mask | *signals_in(&action.sa_mask) |
					 (action.sa_flags & SA_NODEFER ? 0 : TICK_BIT));
	action.sa_sigaction(TICK_SIGNAL, info, context);
}

static void handle(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	enum tick tick = timers_classify(info);
	if (tick == TICK_NOT_OURS)
		forward(info, context);
	else
		sampling_tick(tick, info, context);
}

void signals_init(void)
{
	struct sigaction action = { .sa_sigaction = handle,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
	*signals_in(&action.sa_mask) = ~(signal_set)0;
	__sigaction(TICK_SIGNAL, &action, &program_action);
}

// Returns whether it flipped the tick's bit.
static bool amend_mask(struct sigaction *action)
{
	signal_set *mask = signals_in(&action->sa_mask);
	signal_set asked = *mask;
	if ((action->sa_flags & SA_ONSTACK) && LOAD(has_small_stack))
		*mask |= TICK_BIT;
	else if (signals_is_filled(asked))
		*mask &= ~TICK_BIT;
	return *mask != asked;
}

void signals_spare_small_stack(void)
{
	if (LOAD(has_small_stack))
		return;
	STORE(has_small_stack, true);
	for (int signal = 1; signal < NSIG; signal++) {
		struct sigaction action;
		bool is_reserved = signal >= __SIGRTMIN && signal < SIGRTMIN;
		if (signal == TICK_SIGNAL || is_reserved ||
		    __sigaction(signal, NULL, &action) != 0 || !(action.sa_flags & SA_ONSTACK) ||
		    !amend_mask(&action))
			continue;
		was_mask_changed[signal] = !was_mask_changed[signal];
		__sigaction(signal, &action, NULL);
	}
}

static void swap_program_action(const struct sigaction *action, struct sigaction *old)
{
	signal_set mask = system_block_signals();
	struct sigaction previous = program_action;
	if (action && process_is_self())
		program_action = *action;
	if (old)
		*old = previous;
	system_mask(SIG_SETMASK, mask);
}

WRAPPER(int, sigaction, __sigaction,
	(int signal, const struct sigaction *action, struct sigaction *old))
{
	if (!process_is_recorded() || signal < 1 || signal >= NSIG)
		return REAL(sigaction)(signal, action, old);
	if (signal == TICK_SIGNAL) {
		swap_program_action(action, old);
		return 0;
	}
	struct sigaction amended = action ? *action : (struct sigaction){ 0 };
	bool is_changed = amend_mask(&amended);
	if (REAL(sigaction)(signal, action ? &amended : NULL, old) != 0)
		return -1;
	if (old && was_mask_changed[signal] && old->sa_handler != SIG_DFL)
		*signals_in(&old->sa_mask) ^= TICK_BIT;
	if (action && is_changed != was_mask_changed[signal] && process_is_self())
		was_mask_changed[signal] = is_changed;
	return 0;
}

static sighandler_t set_handler(sighandler_t (*real)(int, sighandler_t), int signal,
				sighandler_t handler, unsigned flags)
{
	if (signal > 0 && signal < NSIG && was_mask_changed[signal] && process_is_self())
		was_mask_changed[signal] = false;
	if (signal != TICK_SIGNAL || handler == SIG_ERR || !process_is_recorded())
		return real(signal, handler);
	struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags };
	swap_program_action(&action, &action);
	return action.sa_handler;
}

WRAPPER(sighandler_t, signal, __bsd_signal, (int signal, sighandler_t handler))
{
	return set_handler(REAL(signal), signal, handler, SA_RESTART);
}

#ifndef RUNTIME_IS_STATIC

WRAPPER(sighandler_t, bsd_signal, , (int signal, sighandler_t handler))
{
	return wrap_signal(signal, handler);
}

// What `signal` is under a strict -std.
WRAPPER(sighandler_t, __sysv_signal, , (int signal, sighandler_t handler))
{
	return set_handler(REAL(__sysv_signal), signal, handler, SA_RESETHAND | SA_NODEFER);
}

WRAPPER(sighandler_t, sysv_signal, , (int signal, sighandler_t handler))
{
	return wrap___sysv_signal(signal, handler);
}

#endif
