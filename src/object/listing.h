// Reads the output of `nm`, in any order and however it was saved:
//
//	[FILE:]ADDRESS [SIZE] TYPE NAME    a symbol, with numbers in hex
//	TYPE NAME                          an undefined symbol
#ifndef ARCPROF_OBJECT_LISTING_H
#define ARCPROF_OBJECT_LISTING_H

#include "object/object.h"

bool listing_probe(const struct mapped_file *file);

/** Add the symbols in @p file to @p object, which keeps no pointer into the file. */
struct error *listing_read(struct object *object, const struct mapped_file *file,
			   struct warnings *warnings);

#endif
