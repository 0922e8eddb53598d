#include "object/known_names.h"

#include "base/text.h"

enum presence { ANY, DEFINED };

// Leading underscores vary with the target, so they are left out here.
static const struct sign {
	const char *name;
	enum presence presence;
	unsigned traits;
} signs[] = {
	{ "GOMP_parallel", ANY, TRAIT_THREADS },
	{ "GOMP_parallel_loop_dynamic", ANY, TRAIT_THREADS },
	{ "GOMP_parallel_loop_nonmonotonic_dynamic", ANY, TRAIT_THREADS },
	{ "GOMP_parallel_loop_nonmonotonic_guided", ANY, TRAIT_THREADS },
	{ "GOMP_parallel_loop_maybe_nonmonotonic_runtime", ANY, TRAIT_THREADS },
	{ "GOMP_parallel_sections", ANY, TRAIT_THREADS },
	{ "GOMP_parallel_start", ANY, TRAIT_THREADS },
	{ "ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE",
	  ANY, TRAIT_THREADS },
	{ "eprol", DEFINED, TRAIT_PROFILES | TRAIT_HOSTED },
	{ "esp_gprof_init", ANY, TRAIT_ESPRESSIF },
	{ "fentry__", ANY, TRAIT_COUNTS_CALLS },
	{ "gmon_start__", DEFINED, TRAIT_PROFILES | TRAIT_HOSTED },
	{ "gnu_mcount_nc", ANY, TRAIT_COUNTS_CALLS },
	{ "kmpc_fork_call", ANY, TRAIT_THREADS },
	{ "mcount", ANY, TRAIT_COUNTS_CALLS },
	{ "mcount_private", DEFINED, TRAIT_WINDOWS },
	{ "monstartup", ANY, TRAIT_RUNTIME },
	{ "pthread_create", ANY, TRAIT_THREADS },
	{ "sanitizer_cov_trace_pc", ANY, TRAIT_BLOCK_HOOK },
	{ "sanitizer_cov_trace_pc", DEFINED, TRAIT_OWN_BLOCK_HOOK },
	{ "system__tasking__stages__create_task", ANY, TRAIT_THREADS },
	{ "thrd_create", ANY, TRAIT_THREADS },
	{ "tmainCRTStartup", DEFINED, TRAIT_WINDOWS },
};

static const char *without_underscores(const char *name)
{
	while (*name == '_')
		name++;
	return name;
}

// An imported name may carry its version: "pthread_create@GLIBC_2.34".
static inline bool is_named(const char *name, const char *wanted)
{
	while (*wanted && *name == *wanted) {
		name++;
		wanted++;
	}
	return !*wanted && (!*name || *name == '@');
}

void known_names_note(struct object *object, const char *name, bool is_defined, uint64_t address)
{
	const char *bare = without_underscores(name);
	// The table is in order of first letter, and this runs for every symbol.
	for (size_t i = 0; i < COUNT_OF(signs) && signs[i].name[0] <= bare[0]; i++)
		if (is_named(bare, signs[i].name) && (signs[i].presence != DEFINED || is_defined))
			object->traits |= signs[i].traits;

	if (is_named(name, "monstartup") && !is_defined)
		object->traits |= TRAIT_OWN_RANGE;
	if (is_defined && is_named(bare, "etext") && (bare == name || !object->etext))
		object->etext = address;
}

bool known_names_is_marker(const char *name)
{
	static const char *const names[] = { "etext", "data_start", "EH_FRAME_BEGIN__",
					     "CTOR_LIST__", "DTOR_LIST__" };
	static const char *const sections[] = { ".text", ".ctors", ".dtors", ".gcc_except_table" };
	for (size_t i = 0; name[0] == '.' && i < COUNT_OF(sections); i++)
		if (text_starts_with(name, sections[i]) && strchr(".$", name[strlen(sections[i])]))
			return true;
	return text_is_one_of(without_underscores(name), names, COUNT_OF(names));
}

bool known_names_is_label(const char *name)
{
	return name[0] == '\0' || name[0] == '$' || text_starts_with(name, ".L") ||
	       text_starts_with(name, ".l_") || text_starts_with(name, ".annobin") ||
	       (name[0] == '_' && (text_starts_with(without_underscores(name), "gnu_compiled") ||
				   strcmp(without_underscores(name), "eprol") == 0)) ||
	       is_named(name, "eprol");
}

bool known_names_is_glue(const char *name)
{
	static const char *const names[] = { "frame_dummy", "register_tm_clones",
					     "deregister_tm_clones", "__do_global_dtors_aux",
					     "__do_global_ctors_aux" };
	return text_is_one_of(name, names, COUNT_OF(names));
}

bool known_names_is_block_hook(const char *name)
{
	return name[0] == '_' && is_named(without_underscores(name), "sanitizer_cov_trace_pc");
}
