#include "record/clocks.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t nanoseconds_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

uint64_t clocks_now(clockid_t clock)
{
	struct timespec now = { 0 };
	clock_gettime(clock, &now);
	return nanoseconds_of(now);
}

static bool has_perf_events(uint64_t period)
{
	struct perf_event_attr wanted = { .type = PERF_TYPE_SOFTWARE,
					  .size = PERF_ATTR_SIZE_VER0,
					  .config = PERF_COUNT_SW_TASK_CLOCK,
					  .sample_period = period,
					  .disabled = 1,
					  .exclude_kernel = 1,
					  .exclude_hv = 1 };
	long fd = syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd >= 0 && close((int)fd) == 0;
}

void clocks_choose(uint64_t rate, struct recording_header *header)
{
	header->period = NANOSECONDS / (rate ? rate : DEFAULT_RATE);
	if (header->options & RECORDING_WALL_CLOCK)
		return;
	// A CPU timer is looked at only on the kernel's tick, by which the coarse clock moves.
	struct timespec resolution = { 0 };
	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	uint64_t tick = nanoseconds_of(resolution);
	if (header->period >= tick - tick / 100)
		return;
	if (rate && has_perf_events(header->period)) {
		header->options |= RECORDING_PERF_EVENTS;
		return;
	}
	header->period = tick;
	if (rate)
		header->troubles |= TROUBLE_RATE_REFUSED;
}
