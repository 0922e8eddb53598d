#include "cli/input_defaults.h"

#include <fnmatch.h>
#include <unistd.h>

#include "cli/saving.h"

static const char *const other_tools[] = { "perf.data", "oprofile_data" };

static struct error *warn_if_older(const char *name, struct warnings *warnings)
{
	if (!path_is_newer(DEFAULT_GMON_NAME, name))
		return NULL;
	return warnings_add(warnings,
			    "this is %s; the " DEFAULT_GMON_NAME
			    " beside it is newer, so name that if you meant it",
			    name);
}

static void keep_matching(struct path_list *list, const char *pattern)
{
	uint32_t count = 0;
	for (uint32_t i = 0; i < list->paths.count; i++)
		if (fnmatch(pattern, list->paths.items[i], 0) == 0)
			list->paths.items[count++] = list->paths.items[i];
	list->paths.count = count;
}

static struct error *list_matching(const char *pattern, struct path_list *out)
{
	// A folder may be searchable and not readable.
	if (access(".", R_OK) == 0)
		TRY(path_list_folder(".", out));
	keep_matching(out, pattern);
	return NULL;
}

static const char *newest(const struct path_list *list)
{
	const char *found = list->paths.items[0];
	for (uint32_t i = 1; i < list->paths.count; i++)
		if (path_is_newer(list->paths.items[i], found))
			found = list->paths.items[i];
	return found;
}

struct error *input_defaults_find(struct warnings *warnings, struct path_list *out)
{
	if (path_is_file(SAVED_PROFILE_NAME)) {
		TRY(VECTOR_PUSH(&out->paths, SAVED_PROFILE_NAME));
		return warn_if_older(SAVED_PROFILE_NAME, warnings);
	}
	TRY(list_matching("arcprof.[0-9]*.pb.gz", out)); // The ranks of an MPI job.
	if (out->paths.count)
		return warn_if_older(newest(out), warnings);
	if (path_is_file(DEFAULT_GMON_NAME))
		return VECTOR_PUSH(&out->paths, DEFAULT_GMON_NAME);

	TRY(list_matching("arcprof-*.raw", out));
	if (out->paths.count) {
		out->paths.items[0] = newest(out);
		out->paths.count = 1;
		return warnings_add(
			warnings,
			"this is %s, which a run of 'arcprof record' has left unfinished; "
			"save it with 'arcprof merge'",
			out->paths.items[0]);
	}
	for (size_t i = 0; i < COUNT_OF(other_tools); i++)
		if (access(other_tools[i], F_OK) == 0)
			return VECTOR_PUSH(&out->paths, other_tools[i]);
	return error_new("no profile was named, and there is no " SAVED_PROFILE_NAME
			 " or " DEFAULT_GMON_NAME " here; run 'arcprof record -- PROGRAM', or "
			 "build with -pg and let the program end by exit");
}
