// Small enough to follow by hand: inlining, branches, and the order in which functions first run.
#include <pthread.h>

#include "scenario.h"

static volatile int sink;

static inline __attribute__((always_inline)) void inlined(int value)
{
	sink = value;
}

KEEP static void rare(void)
{
	sink = 0; // runs 8 times
}

KEEP static void holder(int value)
{
	inlined(value);
	if (value % 25 == 0)
		rare();
	sink = 1;
}

KEEP static void *worker(void *unused)
{
	for (int i = 0; i < 100; i++)
		holder(i + 1); // runs 200 times
	return unused;
}

KEEP static void last(void)
{
	exit(0);
}

int main(void)
{
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	last();
}
