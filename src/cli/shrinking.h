// Inputs are mapped, so one that shrinks while it is read raises SIGBUS.
#ifndef ARCPROF_CLI_SHRINKING_H
#define ARCPROF_CLI_SHRINKING_H

/** From now on, end with an error that names such a file, and not with a crash. */
void shrinking_catch(void);

#endif
