// A thread of `record` that does from outside what the program must not notice: it holds the perf
// events, grows the recording, and samples the threads that are asleep.
#ifndef ARCPROF_RECORD_OBSERVER_OBSERVER_H
#define ARCPROF_RECORD_OBSERVER_OBSERVER_H

#include <pthread.h>

#include "record/observer/watch.h"

/** All zero is one that has not been started. */
struct observer {
	struct watch watch;
	pid_t program;
	pthread_t thread;
	bool is_running, is_to_stop;
	struct error *failure;
};

/** It has @p file to itself until it is stopped. Call this after `fork`: it raises limits. */
void observer_start(struct observer *observer, struct raw_file *file);

/** The program has only just ended. Gives the error that made the observer give up early, if any.
 */
struct error *observer_stop(struct observer *observer);

#endif
