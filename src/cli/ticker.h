// Shows progress on a terminal, once the work has taken a second.
#ifndef ARCPROF_CLI_TICKER_H
#define ARCPROF_CLI_TICKER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "base/progress.h"

/** All zero is not running. */
struct ticker {
	const struct progress *progress;
	pthread_t thread;
	sem_t stop;
	bool is_running;
};

/** Does nothing unless standard error is a terminal, and we are in its foreground. */
void ticker_start(struct ticker *ticker, const struct progress *progress);

/** Erase the line, and show no more. */
void ticker_stop(struct ticker *ticker);

#endif
