// Calls `walk` 31 times, `twice` 16 times and `leaf` 32 times, and as often again in each thread.
#include <pthread.h>
#include <stddef.h>

static volatile int sum;

static void leaf(void)
{
	sum++;
}

static void twice(void)
{
	leaf();
	leaf();
}

static void walk(int depth) // NOLINT(misc-no-recursion)
{
	if (!depth) {
		twice();
		return;
	}
	walk(depth - 1);
	walk(depth - 1);
}

#ifdef THREADS
static void *work(void *unused)
{
	walk(4);
	return unused;
}
#endif

int main(void)
{
#ifdef THREADS
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
#endif
	walk(4);
	return 0;
}
