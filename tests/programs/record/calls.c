// Calls whose number is known, in threads and processes.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>

#include "../../../runtime/arcprof.h"
#include "scenario.h"

void moncontrol(int is_on);

KEEP static void leaf(void)
{
	NO_TAIL_CALL();
}

KEEP static void repeat(long times)
{
	while (times--)
		leaf();
	NO_TAIL_CALL();
}

KEEP static void hot(void)
{
	BURN(100);
}

KEEP static void *counting_thread(void *unused)
{
	repeat(250000);
	return unused;
}

static void run_threads(void *(*body)(void *), int count, int rounds)
{
	pthread_t threads[count];
	while (rounds--) {
		for (int i = 0; i < count; i++)
			CHECK(pthread_create(&threads[i], NULL, body, threads) == 0);
		for (int i = 0; i < count; i++)
			pthread_join(threads[i], NULL);
	}
}

KEEP static void threads(void)
{
	run_threads(counting_thread, 4, 1);
	NO_TAIL_CALL();
}

static pthread_key_t key;

KEEP static void key_destructor(void *value)
{
	(void)value;
	repeat(1);
	NO_TAIL_CALL();
}

KEEP static void *short_thread(void *value)
{
	pthread_setspecific(key, value);
	repeat(2);
	SPIN(50000);
	return NULL;
}

static void short_threads(void)
{
	CHECK(pthread_key_create(&key, key_destructor) == 0);
	run_threads(short_thread, 10, 300);
}

KEEP static void *deaf_thread(void *unused)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	pthread_setname_np(pthread_self(), "deaf");
	hot();
	return unused;
}

KEEP static int c11_thread(void *unused)
{
	(void)unused;
	hot();
	return -7;
}

static sem_t finished;

KEEP static void notified(union sigval unused)
{
	(void)unused;
	hot();
	sem_post(&finished);
	pause();
}

// The last is started inside the C library, and is still alive at exit.
static void odd_threads(void)
{
	run_threads(deaf_thread, 1, 1);
	thrd_t thread;
	int result;
	CHECK(thrd_create(&thread, c11_thread, NULL) == thrd_success);
	CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
	timer_t timer;
	struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified };
	CHECK(sem_init(&finished, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL);
	CHECK(sem_wait(&finished) == 0);
}

static volatile long handled;

KEEP static void on_alarm(int signal)
{
	(void)signal;
	repeat(3);
	handled++;
}

// The handler counts the same arc as the code that it interrupts.
static void interrupted(void)
{
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	long rounds = 0;
	for (; handled < 300; rounds++)
		repeat(1000);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", 1000 * rounds + 3 * handled);
}

static void in_child(pid_t child, long times)
{
	if (child == 0) {
		repeat(times);
		_exit(0);
	}
	repeat(times);
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void forks(void)
{
	repeat(1);
	in_child(fork(), 100000);
	in_child(_Fork(), 200000); // It runs no handler of `pthread_atfork`.
}

KEEP static void *hot_thread(void *unused)
{
	hot();
	return unused;
}

static void endless_threads(void)
{
	CHECK(pthread_key_create(&key, key_destructor) == 0);
	run_threads(short_thread, 2, (int)strtol(arguments[2], NULL, 10) / 2);
	run_threads(hot_thread, 1, 2);
	forks();
}

static void last_image(void)
{
	repeat(100);
	hot();
}

static void programs(void)
{
	char command[4096];
	repeat(1);
	snprintf(command, sizeof(command), "'%s' last_image", arguments[0]);
	CHECK(system(command) == 0);
	CHECK(execl("/no/such/program", "program", NULL) == -1 && errno == ENOENT);
	repeat(10);
	execlp(arguments[0], arguments[0], "last_image", NULL);
	abort();
}

KEEP static void unseen(void)
{
	repeat(1000);
	BURN(100);
}

static void *paused_thread(void *unused)
{
	for (int i = 0; i < 3; i++) {
		sem_wait(&finished);
		repeat(1);
		sem_post(unused);
	}
	return unused;
}

static void step_other_thread(sem_t *done)
{
	sem_post(&finished);
	sem_wait(done);
}

static void pauses(void)
{
	sem_t done;
	pthread_t thread;
	CHECK(sem_init(&finished, 0, 0) == 0 && sem_init(&done, 0, 0) == 0);
	CHECK(pthread_create(&thread, NULL, paused_thread, &done) == 0);
	repeat(10);
	step_other_thread(&done);
	arcprof_pause();
	step_other_thread(&done);
	unseen();
	arcprof_resume();
	step_other_thread(&done);
	pthread_join(thread, NULL);
	hot();
	if (getenv("ARCPROF_RECORDING"))
		moncontrol(0);
	unseen();
}

KEEP static void hot_later(void)
{
	BURN(100);
}

// The last thing in the pause is one long system call.
static void pauses_in_kernel(void)
{
	static char zeros[200 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	arcprof_pause();
	CHECK(read(fd, zeros, sizeof(zeros)) == sizeof(zeros));
	arcprof_resume();
	hot();
	arcprof_pause();
}

// Says when it has done its work, and then ends as its second argument says.
static void ending(void)
{
	const char *how = arguments[2];
	repeat(1000);
	hot();
	puts("ready");
	fflush(stdout);
	if (strcmp(how, "_exit") == 0)
		_exit(3);
	if (strcmp(how, "abort") == 0)
		abort();
	if (strcmp(how, "crash") == 0)
		*(volatile char *)"read only" = 0;
	if (strcmp(how, "kill") == 0)
		raise(SIGKILL);
	CHECK(getchar() == EOF);
	repeat(1000);
	hot_later();
}

static void many(void)
{
	repeat(strtol(arguments[2], NULL, 10));
}

MAIN(SCENARIO(threads), SCENARIO(short_threads), SCENARIO(odd_threads), SCENARIO(interrupted),
     SCENARIO(forks), SCENARIO(programs), SCENARIO(last_image), SCENARIO(pauses), SCENARIO(ending),
     SCENARIO(pauses_in_kernel), SCENARIO(many), SCENARIO(endless_threads))
