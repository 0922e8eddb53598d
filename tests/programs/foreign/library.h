#ifndef FOREIGN_LIBRARY_H
#define FOREIGN_LIBRARY_H

void library_inner(long rounds);

/** Calls `library_inner` three times. */
void library_outer(long rounds);

#endif
