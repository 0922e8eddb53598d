// Programs that limit what they may do, and so what the runtime may.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "scenario.h"

KEEP static void hot(void)
{
	BURN(100);
}

KEEP static void confined(void)
{
	SPIN(50000000);
}

static void locks_memory(void)
{
	CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 << 20, 8 << 20 }) == 0);
	CHECK(geteuid() != 0 || setuid(65534) == 0);
	CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	hot();
}

static void prints_its_size(void)
{
	char line[64] = "";
	hot();
	FILE *sizes = fopen("/proc/self/statm", "r");
	CHECK(sizes && fgets(line, sizeof(line), sizes));
	printf("%ld\n", strtol(line, NULL, 10) * sysconf(_SC_PAGESIZE));
}

static void strict(void)
{
	hot();
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	confined();
	syscall(SYS_exit, 0);
}

static void forbid(unsigned call, unsigned flags)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { COUNT_OF(filter), filter };
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, NULL) == -1);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0);
}

static void *run_confined(void *unused)
{
	confined();
	confined();
	return unused;
}

// Not even a handler's return is allowed, in any thread.
static void no_signals(void)
{
	pthread_t thread;
	hot();
	CHECK(pthread_create(&thread, NULL, run_confined, NULL) == 0);
	usleep(5000);
	forbid(SYS_rt_sigreturn, SECCOMP_FILTER_FLAG_TSYNC);
	confined();
	CHECK(pthread_join(thread, NULL) == 0);
}

static void run_again(pid_t (*start)(void), unsigned call)
{
	int status;
	// NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	pid_t child = start ? start() : vfork();
	if (child == 0) {
		forbid(call, 0); // NOLINT(clang-analyzer-unix.Vfork): launchers of sandboxes do so.
		execl(arguments[0], arguments[0], "only_hot", NULL);
		_exit(1);
	}
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void only_hot(void)
{
	hot();
}

static void confined_children(void)
{
	run_again(fork, SYS_timer_create);
	run_again(NULL, SYS_flock);
	hot();
}

static void harmless_filter(void)
{
	forbid(SYS_reboot, 0);
	hot();
	run_again(fork, SYS_acct);
}

// Its tracer expects to hear of nothing but the end.
static void traces_its_child(void)
{
	int status;
	pid_t child = fork();
	if (child == 0) {
		CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
		confined();
		execl(arguments[0], arguments[0], "only_hot", NULL);
	}
	CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
	      WSTOPSIG(status) == SIGTRAP);
	CHECK(ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
	CHECK(waitpid(child, &status, 0) == child && status == 0);
	hot();
}

// A tick that cannot be queued comes as SIGIO.
static void fills_signal_queue(void)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 2000, 2000 }) == 0);
	while (sigqueue(getpid(), SIGRTMIN, (union sigval){ 0 }) == 0)
		;
	hot();
}

static uint64_t chance = 88172645463325252U;

// NOLINTBEGIN(misc-no-recursion): each walk is a stack that was never seen before.
KEEP static void right(int depth);

#define WANDER(depth)                                     \
	chance = chance * 6364136223846793005U + 1;       \
	if (!(depth)) {                                   \
		SPIN(3000);                               \
	} else {                                          \
		(chance >> 63 ? left : right)((depth)-1); \
	}                                                 \
	NO_TAIL_CALL()

KEEP static void left(int depth)
{
	WANDER(depth);
}

KEEP static void right(int depth)
{
	WANDER(depth);
}
// NOLINTEND(misc-no-recursion)

KEEP static void *late_thread(void *unused)
{
	usleep(200000);
	hot();
	return unused;
}

// A limit on `record` stands in for a disk that is full for a while.
static void full_for_a_while(void)
{
	struct rlimit old;
	pthread_t threads[2];
	CHECK(prlimit(getppid(), RLIMIT_FSIZE, NULL, &old) == 0);
	CHECK(prlimit(getppid(), RLIMIT_FSIZE, &(struct rlimit){ 0, old.rlim_max }, NULL) == 0);
	for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + 400;
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		left(1000);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		CHECK(pthread_create(&threads[i], NULL, late_thread, NULL) == 0);
	usleep(50000);
	CHECK(prlimit(getppid(), RLIMIT_FSIZE, &old, NULL) == 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		pthread_join(threads[i], NULL);
	hot();
}

MAIN(SCENARIO(locks_memory), SCENARIO(prints_its_size), SCENARIO(strict), SCENARIO(no_signals),
     SCENARIO(only_hot), SCENARIO(confined_children), SCENARIO(harmless_filter),
     SCENARIO(traces_its_child), SCENARIO(fills_signal_queue), SCENARIO(full_for_a_while))
