// Notes, for the wall clock, how long each recorded process lives. One that is killed while all
// its threads wait cannot say so itself.
#ifndef ARCPROF_RECORD_WATCH_H
#define ARCPROF_RECORD_WATCH_H

#include "record/raw_file.h"

/** All zero has seen no process. */
struct watch {
	VECTOR(uint32_t) living; // Ids of records.
	uint32_t newest;
	uint8_t *view;
	size_t view_size;
};

/** @p just_ended is a process known to have lived until now, or 0. A failure costs precision. */
void watch_update(struct watch *watch, const struct raw_file *file, uint32_t just_ended);
void watch_deinit(struct watch *watch);

#endif
