// What this machine's timers can do.
#ifndef ARCPROF_RECORD_CLOCKS_H
#define ARCPROF_RECORD_CLOCKS_H

#include <time.h>

#include "runtime/layout.h"

enum { NANOSECONDS = 1000000000, FIRST_RATE = 5000, DEFAULT_RATE = 250, HIGHEST_RATE = 10000 };

uint64_t clocks_now(clockid_t clock);

/** Set the periods in @p header for @p rate. With 0, sampling starts fast and slows down. */
void clocks_choose(uint64_t rate, struct recording_header *header);

#endif
