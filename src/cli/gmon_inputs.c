#include "cli/gmon_inputs.h"

#include "base/parallel.h"
#include "resolve/attribution.h"
#include "resolve/diagnose.h"
#include "resolve/summable.h"

static struct error *find_functions(void *context)
{
	struct program *program = context;
	return function_table_build(
		program->object, &(struct symbol_rules){ .quirks = &quirks_none }, &program->table);
}

struct error *program_init(struct program *program, struct object *object,
			   const struct profile *profile)
{
	*program = (struct program){ .object = object };
	TRY(find_functions(program));
	return match_judge(profile, object, &program->table, &program->match);
}

void program_deinit(struct program *program)
{
	match_deinit(&program->match);
	function_table_deinit(&program->table);
	program->object = NULL;
}

// A fit comes first, then having symbols, then having code and lines as well.
static unsigned merit(const struct program *program)
{
	const struct object *object = program->object;
	if (!object)
		return 0;
	return 1U + (object->format != OBJECT_LISTING) +
	       2U * (program->match.verdict == MATCH_CONFIRMED) +
	       4U * !object_has(object, TRAIT_STRIPPED) +
	       8U * (program->match.verdict != MATCH_REFUTED);
}

static bool same_build(const struct object *a, const struct object *b)
{
	return a->build_id && b->build_id && strcmp(a->build_id, b->build_id) == 0;
}

static struct error *choose_program(struct gmon_inputs *inputs, struct warnings *warnings)
{
	const struct object *rival = NULL;
	for (size_t i = 0; i < inputs->files->programs.count; i++) {
		SCOPED(program_deinit) struct program other = { 0 };
		TRY(program_init(&other, inputs->files->programs.items[i], &inputs->profile));
		if (merit(&other) > merit(&inputs->program)) {
			struct program loser = inputs->program;
			inputs->program = other;
			other = loser;
			rival = NULL;
		} else if (merit(&other) == merit(&inputs->program) &&
			   other.match.verdict != MATCH_REFUTED &&
			   !same_build(other.object, inputs->program.object)) {
			rival = other.object;
		}
	}
	if (!rival)
		return NULL;
	return warnings_add(warnings,
			    "%s and %s fit %s equally well, and the first is used; name only the "
			    "one that wrote it",
			    inputs->program.object->path, rival->path, inputs->name);
}

// A program that nobody named is taken only on evidence: it fits, or it was built for profiling.
static struct error *adopt_candidate(struct gmon_inputs *inputs, const char *path)
{
	SCOPED(mapped_file_deinit) struct mapped_file file = { 0 };
	SCOPED(warnings_deinit) struct warnings ignored = { 0 };
	AUTO(object_destroy) struct object *object = NULL;
	if (error_discard(mapped_file_init(&file, path)) ||
	    error_discard(object_open(&file, &ignored, &object)))
		return NULL;

	SCOPED(program_deinit) struct program program = { 0 };
	TRY(program_init(&program, object, &inputs->profile));
	bool may_be_firmware =
		!object_has(object, TRAIT_HOSTED) &&
		(object->format == OBJECT_LISTING || object_has(object, TRAIT_FIXED_ADDRESS));
	bool is_bare_metal_fit = may_be_firmware && program.match.verdict == MATCH_PLAUSIBLE;
	if (program.match.verdict != MATCH_CONFIRMED && !is_bare_metal_fit &&
	    !object_has(object, TRAIT_PROFILES))
		return NULL;
	TRY(VECTOR_RESERVE(&inputs->files->programs, 1));
	return VECTOR_PUSH(&inputs->files->programs, TAKE(object));
}

static struct error *read_profiles(struct gmon_inputs *inputs, const struct read_options *options,
				   struct warnings *warnings)
{
	const struct profile_file *files = inputs->files->profiles.items;
	struct reading reading = { .options = options,
				   .profile = &inputs->profile,
				   .warnings = warnings };
	for (size_t i = 0; i < inputs->files->profiles.count; i++)
		if (files[i].format->is_of_one_program)
			TRY(profile_file_read(&files[i], &reading));
	return NULL;
}

// The program settles what a profile leaves in doubt, but which program it is may take a first
// reading to find out.
static struct error *find_hints(struct gmon_inputs *inputs, struct read_options *out)
{
	SCOPED(warnings_deinit) struct warnings ignored = { 0 };
	struct input_files *files = inputs->files;
	if (files->programs.count == 1 || (!files->programs.count && !files->candidates.count)) {
		*out = input_hints_from(files->programs.count ? files->programs.items[0] : NULL);
		return NULL;
	}
	TRY(read_profiles(inputs, &(struct read_options){ 0 }, &ignored));
	for (size_t i = 0, named = files->programs.count; !named && i < files->candidates.count;
	     i++)
		TRY(adopt_candidate(inputs, files->candidates.items[i]));
	TRY(choose_program(inputs, &ignored));
	*out = input_hints_from(inputs->program.object);
	program_deinit(&inputs->program);
	profile_deinit(&inputs->profile);
	return NULL;
}

struct read_job {
	struct gmon_inputs *inputs;
	struct read_options options;
	struct warnings *warnings;
};

static struct error *run_read_job(void *context)
{
	struct read_job *job = context;
	return read_profiles(job->inputs, &job->options, job->warnings);
}

static struct error *read_and_match(struct gmon_inputs *inputs, struct warnings *warnings)
{
	struct read_job job = { .inputs = inputs, .warnings = warnings };
	TRY(find_hints(inputs, &job.options));
	job.options.tick_rate = inputs->tick_rate;
	for (size_t i = 0; i < inputs->files->programs.count; i++)
		TRY(debug_files_attach(inputs->files->programs.items[i], inputs->search, warnings));
	if (inputs->files->programs.count != 1) {
		TRY(run_read_job(&job));
		return choose_program(inputs, warnings);
	}
	struct program *only = &inputs->program;
	only->object = inputs->files->programs.items[0];
	TRY(parallel_both(only->object->symbols.count, (struct task){ run_read_job, &job },
			  (struct task){ find_functions, only }));
	return match_judge(&inputs->profile, only->object, &only->table, &only->match);
}

struct error *gmon_inputs_load(struct gmon_inputs *inputs, struct warnings *warnings)
{
	TRY(read_and_match(inputs, warnings));
	struct program *program = &inputs->program;
	if (program->object) {
		match_remove_bias(&program->match, &inputs->profile);
		TRY(match_warn(&program->match, &inputs->profile, program->object, warnings));
	} else {
		TRY(attribution_address_table(&inputs->profile, &program->table));
	}
	TRY(summable_check(&inputs->profile, &quirks_none));

	struct diagnosis diagnosis = { &inputs->profile, inputs->name, program->object, warnings };
	TRY(diagnose_names(&diagnosis));
	TRY(diagnose_losses(&diagnosis));
	return diagnose_gaps(&diagnosis);
}

void gmon_inputs_deinit(struct gmon_inputs *inputs)
{
	program_deinit(&inputs->program);
	profile_deinit(&inputs->profile);
}
