// Work in a thread, a child process and a library, for other profilers to sample.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "library.h"

static long rounds;
static volatile long sink;

static void spin(long count)
{
	for (long i = 0; i < count; i++)
		sink += i;
}

static void heavy(void)
{
	spin(3 * rounds);
}

static void light(void)
{
	spin(rounds);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is the point.
static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		heavy();
}

static void touch_pages(void)
{
	enum { PAGES = 500 };
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	for (size_t i = 0; i < PAGES && memory != MAP_FAILED; i++)
		memory[i * page] = 1;
}

static void *in_thread(void *unused)
{
	light();
	return unused;
}

static void in_parallel(void)
{
	if (fork() == 0) {
		light();
		_exit(0);
	}
	pthread_t thread;
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	wait(NULL);
}

// work ROUNDS [parallel | deep]
int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	rounds = strtol(argv[1], NULL, 10);
	if (strcmp(mode, "parallel") == 0)
		in_parallel();
	if (strcmp(mode, "deep") == 0)
		descend(300);
	heavy();
	light();
	touch_pages();
	for (int i = 0; i < 7; i++)
		library_outer(rounds / 10);
	return 0;
}
