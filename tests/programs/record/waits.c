// Waits that a signal would cut short. None is tried again.
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <termios.h>
#include <threads.h>

#include "scenario.h"

enum { MILLISECONDS = 40, MICROSECONDS = MILLISECONDS * 1000 };

static const struct timespec span = { 0, MICROSECONDS * 1000L };
static const struct timeval coarse_span = { 0, MICROSECONDS };
static volatile int alarms;
static sigset_t none, all;
static sem_t semaphore;
static int poller, ends[2];

static struct timespec *deadline(void)
{
	static struct timespec end;
	clock_gettime(CLOCK_REALTIME, &end);
	end.tv_sec += (end.tv_nsec + span.tv_nsec) / 1000000000;
	end.tv_nsec = (end.tv_nsec + span.tv_nsec) % 1000000000;
	return &end;
}

static void count_alarm(int signal)
{
	(void)signal;
	alarms++;
}

static int set_alarm(void (*handler)(int))
{
	alarms = 0;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler }, NULL);
	return setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = coarse_span }, NULL) == 0;
}

static char data[1 << 22];

static void *drain_late(void *unused)
{
	nanosleep(&span, NULL);
	static char sink[sizeof(data)];
	CHECK(recv(ends[1], sink, sizeof(sink), MSG_WAITALL) == sizeof(sink));
	return unused;
}

static int write_whole(void)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, drain_late, NULL) == 0);
	return write(ends[0], data, sizeof(data)) == sizeof(data) &&
	       pthread_join(thread, NULL) == 0;
}

static int read_signalfd(void)
{
	struct signalfd_siginfo info;
	sigprocmask(SIG_SETMASK, &all, NULL);
	int fd = signalfd(-1, &all, 0);
	CHECK(set_alarm(count_alarm) && read(fd, &info, sizeof(info)) == sizeof(info));
	return sigprocmask(SIG_SETMASK, &none, NULL) == 0 && info.ssi_signo == SIGALRM;
}

static int time_out_socket(void)
{
	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &coarse_span, sizeof(coarse_span)) == 0);
	return read(ends[0], data, 1) == -1 && errno == EAGAIN;
}

static int time_out_condition(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
	pthread_mutex_lock(&mutex);
	return pthread_cond_timedwait(&condition, &mutex, deadline()) == ETIMEDOUT;
}

static int time_out_terminal(void)
{
	struct termios modes;
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	CHECK(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
	int fd = open(ptsname(master), O_RDWR | O_NOCTTY);
	CHECK(tcgetattr(fd, &modes) == 0);
	cfmakeraw(&modes);
	modes.c_cc[VMIN] = 0;
	modes.c_cc[VTIME] = 1;
	return tcsetattr(fd, TCSANOW, &modes) == 0 && read(fd, data, 1) == 0;
}

// clang-format off
#define EACH_WAIT(X) \
	X(usleep, usleep(MICROSECONDS) == 0) \
	X(nanosleep, nanosleep(&span, NULL) == 0) \
	X(clock_nanosleep, clock_nanosleep(CLOCK_MONOTONIC, 0, &span, NULL) == 0) \
	X(thrd_sleep, thrd_sleep(&span, NULL) == 0) \
	X(sleep, set_alarm(count_alarm) && sleep(9) > 0 && alarms == 1) \
	X(poll, poll(NULL, 0, MILLISECONDS) == 0) \
	X(ppoll, ppoll(NULL, 0, &span, &none) == 0) \
	X(select, select(0, NULL, NULL, NULL, &(struct timeval){ 0, MICROSECONDS }) == 0) \
	X(pselect, pselect(0, NULL, NULL, NULL, &span, &none) == 0) \
	X(epoll_wait, epoll_wait(poller, (struct epoll_event[1]){ 0 }, 1, MILLISECONDS) == 0) \
	X(epoll_pwait, epoll_pwait(poller, (struct epoll_event[1]){ 0 }, 1, MILLISECONDS, &none) == 0) \
	X(pause, set_alarm(count_alarm) && pause() == -1 && errno == EINTR && alarms == 1) \
	X(sigsuspend, set_alarm(count_alarm) && sigsuspend(&none) == -1 && alarms == 1) \
	X(sigtimedwait, sigtimedwait(&all, NULL, &span) == -1 && errno == EAGAIN) \
	X(sem_timedwait, sem_timedwait(&semaphore, deadline()) == -1 && errno == ETIMEDOUT) \
	X(condition, time_out_condition()) \
	X(write, write_whole()) \
	X(signalfd, read_signalfd()) \
	X(bare, syscall(SYS_ppoll, NULL, 0, &(struct timespec){ 0, span.tv_nsec }, NULL, 8) == 0) \
	X(terminal, time_out_terminal()) \
	X(socket, time_out_socket())
// clang-format on

#define DEFINE(name, result)                                                  \
	KEEP static void wait_in_##name(void)                                 \
	{                                                                     \
		double start = milliseconds(CLOCK_MONOTONIC);                 \
		CHECK(result);                                                \
		printf(#name " %f\n", milliseconds(CLOCK_MONOTONIC) - start); \
	}
#define CALL(name, result) wait_in_##name();

EACH_WAIT(DEFINE)

static void each(void)
{
	sigemptyset(&none);
	sigfillset(&all);
	poller = epoll_create1(0);
	CHECK(sem_init(&semaphore, 0, 0) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	EACH_WAIT(CALL)
}

static jmp_buf escape;

KEEP static void busy_handler(int signal)
{
	(void)signal;
	BURN(60);
	usleep(MICROSECONDS);
	longjmp(escape, 1);
}

KEEP static void after_escape(void)
{
	BURN(60);
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&mutex);
	pthread_mutex_timedlock(&mutex, deadline());
}

static void escaped(void)
{
	if (!setjmp(escape)) {
		set_alarm(busy_handler);
		pause();
	}
	double start = milliseconds(CLOCK_MONOTONIC);
	after_escape();
	printf("%f\n", milliseconds(CLOCK_MONOTONIC) - start);
}

KEEP static void child_waits(void)
{
	pause();
	NO_TAIL_CALL();
}

KEEP static void parent_waits(void)
{
	usleep(400000);
	raise(SIGKILL);
}

static void killed(void)
{
	double start = milliseconds(CLOCK_MONOTONIC);
	pid_t child = fork();
	if (!child)
		child_waits();
	usleep(200000);
	kill(child, SIGKILL);
	printf("%f\n", milliseconds(CLOCK_MONOTONIC) - start);
	fflush(stdout);
	parent_waits();
}

// The runtime does not see this way out.
static void replaced(void)
{
	char *words[] = { "sleep", "0.4", NULL };
	CHECK(syscall(SYS_execve, "/bin/sleep", words, environ) == 0);
}

KEEP static void *idler(void *unused)
{
	CHECK(sem_wait(&semaphore) == 0);
	return unused;
}

KEEP static void long_wait(void)
{
	usleep(80000);
	NO_TAIL_CALL();
}

KEEP static void short_wait(void)
{
	poll(NULL, 0, 20);
	NO_TAIL_CALL();
}

static void crowd(void)
{
	pthread_attr_t small;
	CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 1 << 17) == 0);
	CHECK(sem_init(&semaphore, 0, 0) == 0);
	for (int i = 0; i < 2000; i++)
		CHECK(pthread_create(&(pthread_t){ 0 }, &small, idler, NULL) == 0);
	double waited = 0;
	for (int i = 0; i < 15; i++) {
		long_wait();
		waited -= milliseconds(CLOCK_MONOTONIC);
		short_wait();
		waited += milliseconds(CLOCK_MONOTONIC);
	}
	printf("%f\n", waited);
}

// It leaves return addresses where the next function's frame will be.
KEEP static void litter(void)
{
	char text[64];
	snprintf(text, sizeof(text), "%f %s", 1.5, arguments[0]);
}

KEEP static void grown_frame(size_t size)
{
	char grown[size];
	__asm__ volatile("" : : "r"(grown) : "memory");
	poll(NULL, 0, MILLISECONDS);
	NO_TAIL_CALL();
}

KEEP static void large_frame(void)
{
	char large[200000];
	__asm__ volatile("" : : "r"(large) : "memory");
	poll(NULL, 0, MILLISECONDS);
	NO_TAIL_CALL();
}

KEEP static void aligned_frame(void)
{
	_Alignas(256) char aligned[256];
	char variable[strlen(arguments[0])];
	__asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
	poll(NULL, 0, MILLISECONDS);
	NO_TAIL_CALL();
}

KEEP static void waiting_handler(int signal)
{
	poll(NULL, 0, MILLISECONDS + 0 * signal);
	NO_TAIL_CALL();
}

// Frames that are found by the frame pointer, which the kernel does not tell.
KEEP static void frames(void)
{
	void (*volatile indirect)(void) = large_frame;
	litter();
	grown_frame(3000);
	litter();
	indirect();
	litter();
	aligned_frame();
	signal(SIGUSR1, waiting_handler);
	raise(SIGUSR1);
	NO_TAIL_CALL();
}

KEEP static int stranger(void *unused)
{
	syscall(SYS_ppoll, NULL, 0, NULL, unused, 8);
	return 0;
}

static void bare_thread(void)
{
	static _Alignas(16) char stack[1 << 16];
	enum { FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD };
	CHECK(clone(stranger, stack + sizeof(stack), FLAGS, NULL) > 0);
	usleep(300000);
}

MAIN(SCENARIO(crowd), SCENARIO(each), SCENARIO(escaped), SCENARIO(killed), SCENARIO(replaced),
     SCENARIO(frames), SCENARIO(bare_thread))
