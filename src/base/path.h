// File names and folders.
#ifndef ARCPROF_BASE_PATH_H
#define ARCPROF_BASE_PATH_H

#include <stdbool.h>

#include "base/arena.h"

struct path_list {
	struct arena arena;
	VECTOR(const char *) paths;
};

/** The part after the last slash, inside @p path. */
const char *path_base_name(const char *path);

bool path_is_folder(const char *path);
bool path_is_file(const char *path);

/** Whether both exist and are one file, under whatever names. */
bool path_same_file(const char *first, const char *second);

/** Whether both exist, and @p first was changed later. */
bool path_is_newer(const char *first, const char *second);

/** The regular files in @p folder that are not hidden, in name order. */
struct error *path_list_folder(const char *folder, struct path_list *out);
void path_list_deinit(struct path_list *list);

#endif
