#include "cli/ticker.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "base/scope.h"
#include "base/text.h"

enum { TICKS_PER_SECOND = 5, NANOSECONDS = 1000000000 };

#define ERASE_LINE "\r\033[K"

static void show(const struct progress *progress, unsigned seconds)
{
	const char *task = progress->task;
	uint64_t done = progress->done;
	uint64_t total = progress->total;
	char amount[NUMBER_SIZE] = "";
	if (total > 1)
		snprintf(amount, sizeof(amount), "%.0f%%",
			 100 * (double)MIN(done, total) / (double)total);
	else if (!total && done)
		number_grouped(amount, done);
	dprintf(STDERR_FILENO, ERASE_LINE "arcprof: %s%s%s (%u s)", task ? task : "working",
		*amount ? ", " : "", amount, seconds);
}

static void *tick(void *context)
{
	struct ticker *ticker = context;
	struct timespec start;
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (unsigned ticks = TICKS_PER_SECOND;; ticks++) {
		long fraction = start.tv_nsec +
				(long)(ticks % TICKS_PER_SECOND) * (NANOSECONDS / TICKS_PER_SECOND);
		struct timespec due = { start.tv_sec + ticks / TICKS_PER_SECOND +
						fraction / NANOSECONDS,
					fraction % NANOSECONDS };
		int result;
		while ((result = sem_clockwait(&ticker->stop, CLOCK_MONOTONIC, &due)) != 0 &&
		       errno == EINTR)
			continue;
		if (result == 0 || errno != ETIMEDOUT) {
			dprintf(STDERR_FILENO, "%s", ticks > TICKS_PER_SECOND ? ERASE_LINE : "");
			return NULL;
		}
		show(ticker->progress, ticks / TICKS_PER_SECOND);
	}
}

void ticker_start(struct ticker *ticker, const struct progress *progress)
{
	if (!isatty(STDERR_FILENO) || text_equal(getenv("TERM"), "dumb"))
		return;
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	if (foreground > 0 && foreground != getpgrp())
		return;
	ticker->progress = progress;
	sem_init(&ticker->stop, 0, 0);
	ticker->is_running = pthread_create(&ticker->thread, NULL, tick, ticker) == 0;
}

void ticker_stop(struct ticker *ticker)
{
	if (!ticker->is_running)
		return;
	sem_post(&ticker->stop);
	pthread_join(ticker->thread, NULL);
	sem_destroy(&ticker->stop);
	ticker->is_running = false;
}
