// Everything at once, until it is killed: a thousand threads, forks, loading and unloading,
// exceptions and allocation. It keeps its own counts in a shared file, before and after each call.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "scenario.h"

enum { WORK, CAUGHT, FORKED, FIRST, OTHER, KINDS };

struct tally {
	std::atomic<long> begun, done;
};

static tally *tallies;

#define COUNTED(kind, calls, call)              \
	do {                                    \
		tallies[kind].begun += (calls); \
		call;                           \
		tallies[kind].done += (calls);  \
	} while (0)

extern "C" {

KEEP void work(void)
{
	std::vector<std::string> strings(20, std::string(100, 'x'));
	SPIN(2000);
}

// NOLINTNEXTLINE(misc-no-recursion)
KEEP void thrower(int depth)
{
	std::string cleaned(100, 'x');
	if (!depth)
		throw std::runtime_error(cleaned);
	thrower(depth - 1);
}

KEEP void caught(void)
{
	try {
		thrower(10);
	} catch (const std::exception &) {
		return;
	}
	abort();
}

KEEP void forked(void)
{
	SPIN(100000);
}
}

static void load_forever(const char *path, int kind)
{
	for (;;) {
		void *library = dlopen(path, RTLD_NOW);
		CHECK(library);
		auto run = reinterpret_cast<void (*)(int, int)>(dlsym(library, "plugin_run"));
		COUNTED(kind, 50, run(50, 0));
		CHECK(dlclose(library) == 0);
	}
}

static void fork_forever()
{
	for (int status;;) {
		pid_t child = fork();
		if (child == 0) {
			COUNTED(FORKED, 1, forked());
			_exit(0);
		}
		CHECK(waitpid(child, &status, 0) == child && (status == 0 || status == SIGKILL));
	}
}

// They all live at once, and go on when the caller joins them at the barrier.
static std::vector<std::thread> gather(pthread_barrier_t *barrier, unsigned count)
{
	std::vector<std::thread> crowd;
	pthread_barrier_init(barrier, nullptr, count + 1);
	while (count--)
		crowd.emplace_back([=] {
			COUNTED(WORK, 1, work());
			pthread_barrier_wait(barrier);
			COUNTED(WORK, 1, work());
		});
	return crowd;
}

static void throw_forever()
{
	for (;;)
		COUNTED(CAUGHT, 1, caught());
}

static void exceptions()
{
	for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + 200;
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 20; i++)
			caught();
}

static void everything()
{
	int fd = open("tallies", O_RDWR | O_CREAT | O_TRUNC, 0600);
	CHECK(ftruncate(fd, KINDS * sizeof(tally)) == 0 && setpgid(0, 0) == 0);
	tallies = static_cast<tally *>(
		mmap(nullptr, KINDS * sizeof(tally), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	printf("%d\n", getpid());
	fflush(stdout);
	alarm(100); // In case the test that should kill it is killed first.
	pthread_barrier_t barrier;
	std::vector<std::thread> crowd = gather(&barrier, 1000);
	for (int i = 0; i < 2; i++) {
		std::thread(load_forever, "./first.so", FIRST).detach();
		std::thread(load_forever, "./other.so", OTHER).detach();
		std::thread(fork_forever).detach();
	}
	std::thread(throw_forever).detach();

	for (;; crowd = gather(&barrier, 20)) {
		pthread_barrier_wait(&barrier);
		for (std::thread &thread : crowd)
			thread.join();
	}
}

MAIN(SCENARIO(exceptions), SCENARIO(everything))
