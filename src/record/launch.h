// Runs the program to its end.
#ifndef ARCPROF_RECORD_LAUNCH_H
#define ARCPROF_RECORD_LAUNCH_H

#include "base/warnings.h"
#include "record/raw_file.h"

struct outcome {
	int status;	     // As a shell gives it.
	int start_errno;     // Why the program could not be started, or 0.
	bool is_interrupted; // It died of a SIGINT that `record` got too.
};

/**
 * Run @p command, which ends with NULL, and finish @p file after it. Signals
 * are passed on, and stay blocked afterwards so that the profile can be saved.
 */
struct error *launch_run(char *const *command, char *const *environment, struct raw_file *file,
			 struct warnings *warnings, struct outcome *out);

#endif
