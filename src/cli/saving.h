// Makes a saved profile of other inputs.
#ifndef ARCPROF_CLI_SAVING_H
#define ARCPROF_CLI_SAVING_H

#include "base/warnings.h"

#define SAVED_PROFILE_NAME "arcprof.pb.gz"

/**
 * Name the addresses in @p recording, a raw recording's file or folder, and write it to @p path
 * atomically. An earlier profile there is kept as PATH.old. Unless @p is_quiet, print a short
 * summary on standard error. The recording is left in place.
 */
struct error *saving_from_recording(const char *recording, const char *path, bool is_quiet,
				    struct warnings *warnings);

#endif
