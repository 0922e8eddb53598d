#include "record/clocks.h"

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

void clocks_choose(uint64_t rate, struct recording_header *header)
{
	header->period = NANOSECONDS / (rate ? rate : DEFAULT_RATE);
	header->first_period = NANOSECONDS / (rate ? rate : FIRST_RATE);
	// The coarse clock moves by the kernel's tick.
	struct timespec resolution = { 0 };
	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	header->tick = nanoseconds_of(resolution) ?: header->period;
}
