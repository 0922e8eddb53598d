// The user's terminal: its size and abilities, and diagnostics.
#ifndef ARCPROF_CLI_TERMINAL_H
#define ARCPROF_CLI_TERMINAL_H

#include "report/report.h"

/** What suits the reader of file descriptor @p fd. */
struct screen terminal_screen(int fd);

/** Write "arcprof: LABEL MESSAGE" to standard error. */
void terminal_diagnostic(const char *label, const char *message);

#endif
