// A program with a `malloc` and string functions of its own, which must never be entered twice.
// It prints how often it called each, and that is what the profile must say.
#include <pthread.h>

#include "scenario.h"

static _Alignas(16) char heap[1 << 22];
static size_t used;
static volatile int inside;
static long allocations, measures;

KEEP void *malloc(size_t size)
{
	CHECK(!inside++ && size < sizeof(heap) - used);
	SPIN(20000);
	allocations++;
	void *block = heap + used;
	used += (size + 15) / 16 * 16;
	inside--;
	return block;
}

void *calloc(size_t nmemb, size_t size)
{
	return malloc(nmemb * size);
}

void free(void *ptr)
{
	(void)ptr;
}

KEEP size_t strlen(const char *s)
{
	const volatile char *end = s;
	measures++;
	while (*end)
		end++;
	return (size_t)(end - s);
}

static void *allocate(void *unused)
{
	for (int i = 0; i < 4000; i++)
		free(malloc(strlen(arguments[0]) % 16 + 1));
	return unused;
}

static void run(void)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, allocate, NULL) == 0);
	pthread_join(thread, NULL);
	char line[64];
	int length = snprintf(line, sizeof(line), "%ld %ld\n", allocations, measures);
	CHECK(write(1, line, (size_t)length) == length);
}

MAIN(SCENARIO(run))
