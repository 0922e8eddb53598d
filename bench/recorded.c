// Work for the recorder's benchmarks. Prints the CPU seconds that it took, over all its threads.
// Usage: recorded calls|spread|compute|libraries|tasks COUNT THREADS
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

enum { MOST_THREADS = 64, DEPTH = 30 };

static long count;

// 512 functions, each called from a place of its own.
// clang-format off
#define EIGHT(X, p) X(p##0) X(p##1) X(p##2) X(p##3) X(p##4) X(p##5) X(p##6) X(p##7)
#define EIGHT_2(X, p) \
	EIGHT(X, p##0) EIGHT(X, p##1) EIGHT(X, p##2) EIGHT(X, p##3) \
	EIGHT(X, p##4) EIGHT(X, p##5) EIGHT(X, p##6) EIGHT(X, p##7)
#define EIGHT_3(X, p) \
	EIGHT_2(X, p##0) EIGHT_2(X, p##1) EIGHT_2(X, p##2) EIGHT_2(X, p##3) \
	EIGHT_2(X, p##4) EIGHT_2(X, p##5) EIGHT_2(X, p##6) EIGHT_2(X, p##7)
#define DEFINE(id) KEEP static long leaf_##id(long value) { OPAQUE(value); return value + (id); }
#define CALL(id) sum = leaf_##id(sum);
// clang-format on

EIGHT_3(DEFINE, 1)

static void *calls(void *unused)
{
	long sum = 0;
	for (long i = count / 8; i > 0; i--) {
		EIGHT(CALL, 100)
	}
	OPAQUE(sum);
	return unused;
}

static void *spread(void *unused)
{
	long sum = 0;
	for (long i = count / 512; i > 0; i--) {
		EIGHT_3(CALL, 1)
	}
	OPAQUE(sum);
	return unused;
}

// NOLINTNEXTLINE(misc-no-recursion): it gives the samplers a stack of usual depth.
KEEP static unsigned long descend(int depth)
{
	unsigned long value = depth ? descend(depth - 1) : 1;
	for (long i = depth ? 0 : count; i > 0; i--) {
		value = value * 0x9e3779b97f4a7c15U + 1;
		OPAQUE(value);
	}
	OPAQUE(value);
	return value;
}

static void *compute(void *unused)
{
	descend(DEPTH);
	return unused;
}

// About a millisecond. This file is also built as the libraries.
void *task(void *unused)
{
	unsigned long value = 1;
	for (long i = 800000; i > 0; i--) {
		value = value * 0x9e3779b97f4a7c15U + 1;
		OPAQUE(value);
	}
	return unused;
}

static void *libraries(void *unused)
{
	for (long i = 0; i < count; i++) {
		char name[64];
		snprintf(name, sizeof(name), "./library%ld.so", i);
		void *library = dlopen(name, RTLD_NOW);
		if (!library)
			exit(1);
		((void *(*)(void *))dlsym(library, "task"))(NULL);
	}
	return unused;
}

static void *tasks(void *unused)
{
	pthread_t thread;
	for (long i = 0; i < count; i++)
		if (pthread_create(&thread, NULL, task, NULL) != 0 ||
		    pthread_join(thread, NULL) != 0)
			exit(1);
	return unused;
}

static double cpu_seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	void *(*work)(void *) = strcmp(argv[1], "calls") == 0	    ? calls
				: strcmp(argv[1], "spread") == 0    ? spread
				: strcmp(argv[1], "libraries") == 0 ? libraries
				: strcmp(argv[1], "tasks") == 0	    ? tasks
								    : compute;
	count = strtol(argv[2], NULL, 10);
	long others = strtol(argv[3], NULL, 10) - 1;
	pthread_t threads[MOST_THREADS];
	double start = cpu_seconds();
	for (long i = 0; i < others && i < MOST_THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	work(NULL);
	for (long i = 0; i < others && i < MOST_THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("took %.9f\n", cpu_seconds() - start);
	return 0;
}
