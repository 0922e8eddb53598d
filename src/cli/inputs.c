#include "cli/inputs.h"

#include "resolve/attribution.h"
#include "resolve/diagnose.h"
#include "resolve/summable.h"

struct error *program_init(struct program *program, struct object *object,
			   const struct profile *profile)
{
	*program = (struct program){ .object = object };
	TRY(function_table_build(object, &(struct symbol_rules){ .quirks = &quirks_none },
				 &program->table));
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
	return 1U + (object->elf != NULL) + 2U * (program->match.verdict == MATCH_CONFIRMED) +
	       4U * !object_has(object, TRAIT_STRIPPED) +
	       8U * (program->match.verdict != MATCH_REFUTED);
}

static bool same_build(const struct object *a, const struct object *b)
{
	return a->build_id && b->build_id && strcmp(a->build_id, b->build_id) == 0;
}

static struct error *choose_program(struct inputs *inputs, struct warnings *warnings)
{
	const struct object *rival = NULL;
	for (size_t i = 0; i < inputs->files.programs.count; i++) {
		SCOPED(program_deinit) struct program other = { 0 };
		TRY(program_init(&other, inputs->files.programs.items[i], &inputs->profile));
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
static struct error *adopt_candidate(struct inputs *inputs, const char *path)
{
	SCOPED(mapped_file_deinit) struct mapped_file file = { 0 };
	SCOPED(warnings_deinit) struct warnings ignored = { 0 };
	AUTO(object_destroy) struct object *object = NULL;
	if (error_discard(mapped_file_init(&file, path)) ||
	    error_discard(object_open(&file, &ignored, &object)))
		return NULL;

	SCOPED(program_deinit) struct program program = { 0 };
	TRY(program_init(&program, object, &inputs->profile));
	bool may_be_firmware = !object_has(object, TRAIT_HOSTED) &&
			       (!object->elf || object_has(object, TRAIT_FIXED_ADDRESS));
	bool is_bare_metal_fit = may_be_firmware && program.match.verdict == MATCH_PLAUSIBLE;
	if (program.match.verdict != MATCH_CONFIRMED && !is_bare_metal_fit &&
	    !object_has(object, TRAIT_PROFILES))
		return NULL;
	TRY(VECTOR_RESERVE(&inputs->files.programs, 1));
	return VECTOR_PUSH(&inputs->files.programs, TAKE(object));
}

// The program settles what a profile leaves in doubt, but which program it is may take a first
// reading to find out.
static struct error *find_hints(struct inputs *inputs, struct read_options *out)
{
	SCOPED(warnings_deinit) struct warnings ignored = { 0 };
	struct input_files *files = &inputs->files;
	if (files->programs.count == 1 || (!files->programs.count && !files->candidates.count)) {
		*out = input_hints_from(files->programs.count ? files->programs.items[0] : NULL);
		return NULL;
	}
	TRY(input_files_read(files, &(struct read_options){ 0 }, &ignored, &inputs->profile));
	for (size_t i = 0, named = files->programs.count; !named && i < files->candidates.count;
	     i++)
		TRY(adopt_candidate(inputs, files->candidates.items[i]));
	TRY(choose_program(inputs, &ignored));
	*out = input_hints_from(inputs->program.object);
	program_deinit(&inputs->program);
	profile_deinit(&inputs->profile);
	return NULL;
}

static struct error *name_profile(struct inputs *inputs)
{
	uint32_t count = inputs->files.profiles.count;
	inputs->name = inputs->files.profiles.items[0].path;
	if (count == 1)
		return NULL;
	return arena_format(&inputs->files.arena, &inputs->name, "the sum of %u profiles", count);
}

struct error *inputs_load(struct arguments operands, struct warnings *warnings, struct inputs *out)
{
	struct read_options hints;
	TRY(input_files_gather(operands, warnings, &out->files));
	TRY(name_profile(out));
	TRY(find_hints(out, &hints));
	TRY(input_files_read(&out->files, &hints, warnings, &out->profile));
	TRY(choose_program(out, warnings));

	struct program *program = &out->program;
	if (program->object) {
		match_remove_bias(&program->match, &out->profile);
		TRY(match_warn(&program->match, &out->profile, program->object, warnings));
	} else {
		TRY(attribution_address_table(&out->profile, &program->table));
	}
	TRY(summable_check(&out->profile, &quirks_none));

	struct diagnosis diagnosis = { &out->profile, out->name, program->object, warnings };
	TRY(diagnose_names(&diagnosis));
	TRY(diagnose_losses(&diagnosis));
	return diagnose_gaps(&diagnosis);
}

void inputs_deinit(struct inputs *inputs)
{
	program_deinit(&inputs->program);
	profile_deinit(&inputs->profile);
	input_files_deinit(&inputs->files);
}
