#include "runtime/collectors/timers.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "runtime/core/process.h"

enum { NO_TIMER = -1 };

// A tick bears the address of one of these, which no other signal can.
static char cpu_mark, wall_mark;

static struct timespec timespec_of(uint64_t time)
{
	return (struct timespec){ (time_t)(time / NANOSECONDS), (long)(time % NANOSECONDS) };
}

// At a round rate, each of the kernel's ticks could fall into the delivery of ours, and book the
// whole run as system time. Samples are weighed by the clock, so a longer period skews none.
static uint64_t drifting_period(void)
{
	enum { DRIFT = 161 };
	return process.period + process.period / DRIFT;
}

static int start_timer(clockid_t clock, int tid, void *mark, uint64_t first, uint64_t period)
{
	struct sigevent event = { .sigev_value.sival_ptr = mark,
				  .sigev_signo = TICK_SIGNAL,
				  .sigev_notify = SIGEV_THREAD_ID,
				  ._sigev_un._tid = tid };
	int id = NO_TIMER;
	if (SYSCALL(timer_create, clock, &event, &id) < 0) {
		store_trouble(TROUBLE_NO_TIMER);
		return NO_TIMER;
	}
	struct itimerspec times = { timespec_of(period), timespec_of(first) };
	SYSCALL(timer_settime, id, 0, &times, NULL);
	return id;
}

// In user mode only: a signal raised inside a system call would interrupt it.
static void *start_perf_event(int tid)
{
	struct perf_event_attr wanted = { .type = PERF_TYPE_SOFTWARE,
					  .size = PERF_ATTR_SIZE_VER0,
					  .config = PERF_COUNT_SW_TASK_CLOCK,
					  .sample_period = drifting_period(),
					  .exclude_kernel = 1,
					  .exclude_hv = 1 };
	long fd = SYSCALL(perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return NULL;
	struct f_owner_ex owner = { F_OWNER_TID, tid };
	void *mapping = NULL;
	if (SYSCALL(fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
	    SYSCALL(fcntl, fd, F_SETSIG, TICK_SIGNAL) == 0 &&
	    SYSCALL(fcntl, fd, F_SETFL, O_ASYNC) == 0)
		mapping = system_pointer(SYSCALL(mmap, NULL, 1, PROT_READ, MAP_SHARED, fd, 0));
	SYSCALL(close, fd);
	return mapping;
}

// A thread that is shorter than a period then still has its chance of a sample.
static uint64_t some_part_of_period(int tid)
{
	uint64_t random = ((uint64_t)tid * 0x9e3779b97f4a7c15U) >> 32;
	return 1 + random % process.period;
}

void timers_start(struct timers *timers, int tid)
{
	*timers = (struct timers){ .cpu = NO_TIMER, .wall = NO_TIMER };
	if (process.uses_perf_events) {
		timers->perf_event = start_perf_event(tid);
		if (timers->perf_event)
			return;
		store_trouble(TROUBLE_NO_PERF_EVENT);
	}
	if (process.uses_wall_clock)
		timers->wall = start_timer(CLOCK_MONOTONIC, tid, &wall_mark,
					   some_part_of_period(tid), drifting_period());
	// A CPU timer waits for the kernel's next tick, which is random enough. Any sooner than
	// this, and it would fire as it is set.
	enum { SOON = 50000 };
	timers->cpu = start_timer(CLOCK_THREAD_CPUTIME_ID, tid, &cpu_mark,
				  process.uses_wall_clock ? process.period : SOON, process.period);
}

void timers_stop(struct timers *timers)
{
	if (timers->cpu != NO_TIMER)
		SYSCALL(timer_delete, timers->cpu);
	if (timers->wall != NO_TIMER)
		SYSCALL(timer_delete, timers->wall);
	if (timers->perf_event)
		SYSCALL(munmap, timers->perf_event, 1);
	*timers = (struct timers){ .cpu = NO_TIMER, .wall = NO_TIMER };
}

static struct itimerspec disarm(int timer)
{
	static const struct itimerspec never;
	struct itimerspec left = never;
	if (timer != NO_TIMER)
		SYSCALL(timer_settime, timer, 0, &never, &left);
	return left;
}

// One that had just run out has no time left, which would leave it stopped.
static void rearm(int timer, struct itimerspec times)
{
	if (!times.it_value.tv_sec && !times.it_value.tv_nsec)
		times.it_value = times.it_interval;
	if (timer != NO_TIMER)
		SYSCALL(timer_settime, timer, 0, &times, NULL);
}

void timers_hold(struct timers *timers)
{
	timers->held = disarm(timers->wall);
}

void timers_release(struct timers *timers)
{
	rearm(timers->wall,
	      (struct itimerspec){ timespec_of(drifting_period()), timers->held.it_value });
}

struct timers_left timers_suspend(struct timers *timers)
{
	if (!timers->perf_event)
		return (struct timers_left){ disarm(timers->cpu), disarm(timers->wall), false };
	// Without its descriptor, an event can only be ended.
	timers_stop(timers);
	return (struct timers_left){ .had_perf_event = true };
}

void timers_resume(struct timers *timers, int tid, const struct timers_left *left)
{
	if (left->had_perf_event) {
		timers_start(timers, tid);
		return;
	}
	rearm(timers->cpu, left->cpu);
	rearm(timers->wall, left->wall);
}

void timers_pace(struct timers *timers, uint64_t periods)
{
	struct timespec interval = timespec_of(periods * drifting_period());
	struct itimerspec times = { interval, interval };
	SYSCALL(timer_settime, timers->wall, 0, &times, NULL);
}

enum tick timers_classify(const siginfo_t *info)
{
	if (info->si_signo != TICK_SIGNAL)
		return TICK_NOT_OURS;
	if (info->si_code == POLL_IN && process.uses_perf_events)
		return TICK_PERF;
	if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &cpu_mark)
		return TICK_CPU;
	if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &wall_mark)
		return TICK_WALL;
	return TICK_NOT_OURS;
}
