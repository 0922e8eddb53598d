// What recording must leave as it is.
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include "scenario.h"

KEEP static void hot(void)
{
	BURN(100);
}

#if defined(__AVX__)
typedef double wide __attribute__((vector_size(32)));
#else
typedef double wide __attribute__((vector_size(16)));
#endif

enum { LAST = sizeof(wide) / sizeof(double) - 1 };

KEEP static double take_vectors(wide a, wide b, wide c, wide d, wide e, wide f, wide g, wide h)
{
	wide sum = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
	NO_TAIL_CALL(); // Nor may two calls be merged.
	return sum[0] + sum[LAST];
}

KEEP static double take_variable(int count, ...)
{
	va_list list;
	va_start(list, count);
	double sum = 0;
	while (count--)
		sum += va_arg(list, double);
	va_end(list);
	return sum;
}

// gcc reaches the arguments on the stack through r10 here.
KEEP static long take_integers(long a, long b, long c, long d, long e, long f, long g, long h)
{
	_Alignas(64) char aligned[64];
	char variable[a];
	__asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

KEEP static int chosen(void)
{
	return 7;
}

// Its hook runs before the runtime starts, and in a static program before there is any TLS.
__attribute__((used)) static int (*choose(void))(void)
{
	return chosen;
}

int indirect(void) __attribute__((ifunc("choose")));

// The first round takes the hooks' slow path, and the second their fast one.
static void registers(void)
{
	for (volatile int round = 0; round < 2; round++) {
		wide v = (wide){ 0 } + 1;
		errno = EDOM;
		CHECK(take_vectors(v, 2 * v, 3 * v, 4 * v, 5 * v, 6 * v, 7 * v, 8 * v) == 2 * 204);
		CHECK(take_variable(3, 0.5, 1.5, 4.0) == 6);
		CHECK(take_integers(1, 2, 3, 4, 5, 6, 7, 8) == 204);
		CHECK(indirect() == 7);
#ifndef __clang__
		KEEP int nested(int more)
		{
			return round + more;
		}
		CHECK(nested(5) == round + 5);
#endif
		CHECK(errno == EDOM);
	}
	hot();
	CHECK(errno == EDOM);
}

static volatile int received[NSIG];

static void receive(int signal)
{
	received[signal]++;
}

static void own_timers(void)
{
	signal(SIGPROF, receive);
	signal(SIGVTALRM, receive);
	struct itimerval timer = { { 0, 10000 }, { 0, 10000 } };
	CHECK(setitimer(ITIMER_PROF, &timer, NULL) == 0);
	CHECK(setitimer(ITIMER_VIRTUAL, &timer, NULL) == 0);
	hot();
	int count = received[SIGPROF];
	// That timer's clock counts the kernel's ticks, and in a virtual machine can run fast.
	enum { PROCESS_PROF_CLOCK = -8 };
	CHECK(count >= 2 && count <= milliseconds(PROCESS_PROF_CLOCK) / 10 + 1);
	CHECK(received[SIGVTALRM] >= 1);
}

static bool can_be_handled(int signal)
{
	// Emulators keep the last few for themselves.
	return signal != SIGKILL && signal != SIGSTOP && (signal < 32 || signal >= SIGRTMIN) &&
	       signal < SIGRTMAX - 4;
}

static void every_handler(void)
{
	struct sigaction action = { .sa_handler = receive };
	struct sigaction old;
	sigfillset(&action.sa_mask);
	for (int i = 1; i < NSIG; i++)
		if (can_be_handled(i))
			CHECK(sigaction(i, &action, &old) == 0 &&
			      (old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN));
	hot();
	for (int i = 1; i < NSIG; i++) {
		if (!can_be_handled(i))
			continue;
		CHECK(received[i] == 0 && raise(i) == 0 && received[i] == 1);
		CHECK(sigaction(i, NULL, &old) == 0 && old.sa_handler == receive);
		CHECK(sigismember(&old.sa_mask, SIGURG) && signal(i, SIG_DFL) == receive);
	}
}

static void every_mask(void)
{
	sigset_t all;
	sigset_t before;
	sigset_t now;
	sigfillset(&all);
	signal(SIGURG, receive);
	sigemptyset(&now);
	CHECK(sigprocmask(SIG_SETMASK, &now, NULL) == 0);
	CHECK(sigprocmask(SIG_SETMASK, &all, &before) == 0 && !sigismember(&before, SIGURG));
	hot();
	CHECK(sigprocmask(SIG_BLOCK, NULL, &now) == 0 && sigismember(&now, SIGURG));
	CHECK(sigtimedwait(&all, NULL, &(struct timespec){ 0, 20000000 }) == -1 && errno == EAGAIN);
	CHECK(raise(SIGURG) == 0 && received[SIGURG] == 0);
	CHECK(sigprocmask(SIG_SETMASK, &before, NULL) == 0 && received[SIGURG] == 1);
}

// No tick may swallow a signal that waits under a mask.
static void often_deferred(void)
{
	enum { ROUNDS = 10000 };
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	signal(SIGURG, receive);
	for (int i = 0; i < ROUNDS; i++)
		CHECK(sigprocmask(SIG_SETMASK, &all, &before) == 0 && raise(SIGURG) == 0 &&
		      sigprocmask(SIG_SETMASK, &before, NULL) == 0);
	CHECK(received[SIGURG] == ROUNDS);
	hot();
}

KEEP static void deaf(void)
{
	BURN(150);
}

// As PostgreSQL does.
static void reads_its_signals(void)
{
	sigset_t set;
	struct signalfd_siginfo info;
	sigfillset(&set);
	sigprocmask(SIG_BLOCK, &set, NULL);
	int fd = signalfd(-1, &set, SFD_NONBLOCK);
	hot();
	CHECK(read(fd, &info, sizeof(info)) == -1 && errno == EAGAIN);
	CHECK(raise(SIGURG) == 0 && read(fd, &info, sizeof(info)) > 0 && info.ssi_signo == SIGURG);
}

static void masks_by_syscall(void)
{
	unsigned long all = -1UL;
	unsigned long pending = 1;
	CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof(all)) == 0);
	hot();
	CHECK(syscall(SYS_rt_sigpending, &pending, sizeof(pending)) == 0 && !pending);
}

// The C library takes no signal out of a context's mask.
static void mask_everything(void)
{
	static ucontext_t context;
	volatile bool is_masked = false;
	CHECK(getcontext(&context) == 0);
	if (is_masked)
		return;
	is_masked = true;
	memset(&context.uc_sigmask, 0xff, sizeof(context.uc_sigmask));
	setcontext(&context);
}

static void masks_everything(void)
{
	sigset_t none;
	sigemptyset(&none);
	mask_everything();
	deaf();
	sigprocmask(SIG_SETMASK, &none, NULL);
	hot();
}

// Ticks that waited would kill a program that has no handler for them.
static void execs_under_a_mask(void)
{
	mask_everything();
	BURN(30);
	execle(arguments[0], arguments[0], "every_mask", NULL, (char *[]){ NULL });
	abort();
}

static char *signal_stack;
static size_t signal_stack_size;

// It leaves less room than a second signal would need.
static void fill_signal_stack(int signal)
{
	char here;
	CHECK(&here > signal_stack && &here < signal_stack + signal_stack_size);
	volatile unsigned char filler[&here - signal_stack - 768];
	filler[0] = (unsigned char)signal;
	BURN(20);
	received[signal] = filler[0];
}

static void small_signal_stacks(void)
{
	stack_t old;
	milliseconds(CLOCK_THREAD_CPUTIME_ID); // Binding it lazily would need more stack.
	CHECK(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE);
	signal_stack_size = 32768;
	signal_stack =
		mmap(NULL, 4 * signal_stack_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	signal_stack += 2 * signal_stack_size;
	CHECK(mprotect(signal_stack, signal_stack_size, PROT_READ | PROT_WRITE) == 0);
	struct sigaction action = { .sa_handler = fill_signal_stack, .sa_flags = SA_ONSTACK };
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	CHECK(sigaltstack(&(stack_t){ signal_stack, 0, signal_stack_size }, NULL) == 0);
	CHECK(raise(SIGUSR1) == 0 && received[SIGUSR1] == SIGUSR1);
	CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && !sigismember(&action.sa_mask, SIGURG));

	// On x86-64 the kernel takes this one, though its own frame does not fit.
	if (sigaltstack(&(stack_t){ signal_stack, 0, 2048 }, NULL) == 0)
		CHECK(sigaltstack(NULL, &old) == 0 && old.ss_sp == signal_stack &&
		      old.ss_size == 2048);
	hot();
	CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
	CHECK(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE);
}

static void never_interrupted(void)
{
	for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + 50;
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;) {
		SPIN(20000);
		CHECK(ppoll(NULL, 0, &(struct timespec){ 0, 1000 }, NULL) == 0);
		CHECK(nanosleep(&(struct timespec){ 0, 1000 }, NULL) == 0);
	}
	hot();
}

static void *hot_thread(void *unused)
{
	hot();
	return unused;
}

static volatile bool is_done;

static void *nothing(void *unused)
{
	return unused;
}

static void *start_threads(void *unused)
{
	for (pthread_t thread; !is_done;)
		CHECK(pthread_create(&thread, NULL, nothing, NULL) == 0 &&
		      pthread_join(thread, NULL) == 0);
	return unused;
}

// Any descriptor that the runtime opened, however briefly, would be the lowest free one.
static void uses_descriptors(void)
{
	pthread_t thread;
	int lowest = dup(1);
	CHECK(pthread_create(&thread, NULL, start_threads, NULL) == 0);
	for (double end = milliseconds(CLOCK_MONOTONIC) + 200; milliseconds(CLOCK_MONOTONIC) < end;)
		CHECK(close(lowest) == 0 && dup(1) == lowest);
	is_done = true;
	pthread_join(thread, NULL);
	hot();
}

// As a daemon does, but it also uses up its descriptors and, if it can, gives up being root.
static void daemon_like(void)
{
	for (int fd = 3; fd < 1024; fd++)
		CHECK(close(fd) == -1);
	CHECK(chdir("/") == 0 && close(0) == 0 && close(1) == 0);
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }) == 0);
	CHECK(getuid() != 0 || setuid(65534) == 0);
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, hot_thread, NULL) == 0);
	pthread_join(thread, NULL);
}

MAIN(SCENARIO(registers), SCENARIO(own_timers), SCENARIO(every_handler), SCENARIO(every_mask),
     SCENARIO(often_deferred), SCENARIO(reads_its_signals), SCENARIO(masks_by_syscall),
     SCENARIO(masks_everything), SCENARIO(execs_under_a_mask), SCENARIO(uses_descriptors),
     SCENARIO(small_signal_stacks), SCENARIO(never_interrupted), SCENARIO(daemon_like))
