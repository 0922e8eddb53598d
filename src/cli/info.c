// `arcprof info`
#include <inttypes.h>

#include "base/path.h"
#include "cli/gmon_inputs.h"
#include "cli/terminal.h"
#include "object/debug_info.h"
#include "object/elf_file.h"
#include "resolve/diagnose.h"

enum { LABEL_WIDTH = 14, HISTOGRAMS_SHOWN = 8 };

struct inspection {
	struct invocation *invocation;
	struct output out;
	struct input_files files;
	bool has_written;
};

static void inspection_deinit(struct inspection *inspection)
{
	input_files_deinit(&inspection->files);
	output_deinit(&inspection->out);
}

static void write_title(struct inspection *inspection, const char *path, const char *kind)
{
	output_text(&inspection->out, inspection->has_written ? "\n" : "");
	output_visible(&inspection->out, path);
	output_format(&inspection->out, ": %s\n", kind);
	inspection->has_written = true;
}

static struct output *field(struct inspection *inspection, const char *label)
{
	output_spaces(&inspection->out, 2);
	output_left(&inspection->out, label, LABEL_WIDTH);
	return &inspection->out;
}

static void write_abi(struct inspection *inspection, struct abi abi)
{
	if (abi.word_size)
		output_format(field(inspection, "ABI"), "%u-bit %s-endian\n", 8U * abi.word_size,
			      abi.big_endian ? "big" : "little");
}

static void write_problems(struct inspection *inspection, const struct warnings *problems)
{
	for (size_t i = 0; i < problems->messages.count; i++) {
		output_visible(field(inspection, "Problem"), problems->messages.items[i]);
		output_char(&inspection->out, '\n');
	}
}

static const char *profiling_state(const struct object *object)
{
	bool compiled = object_has(object, TRAIT_COUNTS_CALLS);
	bool linked = object_has(object, TRAIT_PROFILES) || object_has(object, TRAIT_RUNTIME);
	if (compiled)
		return linked ? "compiled and linked with -pg" : "compiled with -pg";
	return linked ? "linked with -pg, but shows no sign of being compiled with it"
		      : "no sign of -pg";
}

static struct error *describe_program(struct inspection *inspection, struct object *object,
				      struct warnings *problems)
{
	SCOPED(function_table_deinit) struct function_table table = { 0 };
	TRY(function_table_build(object, &(struct symbol_rules){ .quirks = &quirks_none }, &table));
	TRY(diagnose_names(&(struct diagnosis){ .object = object, .warnings = problems }));

	static const char *const kinds[] = { [OBJECT_LISTING] = "nm listing",
					     [OBJECT_ELF] = "ELF program",
					     [OBJECT_PE] = "PE program" };
	write_title(inspection, object->path, kinds[object->format]);
	if (object->format != OBJECT_LISTING) {
		const char *cpu = elf_file_machine_name(object->machine);
		output_format(field(inspection, "CPU"), "%s\n", cpu ? cpu : "unknown");
		write_abi(inspection, object->abi);
		output_format(field(inspection, "Addresses"), "%s\n",
			      object_has(object, TRAIT_FIXED_ADDRESS) ? "fixed"
								      : "position-independent");
		output_format(field(inspection, "Build ID"), "%s\n",
			      object->build_id ? object->build_id : "none");
		output_format(field(inspection, "Debug info"), "%s\n",
			      debug_info_present(object) ? "DWARF"
							 : "none; build with -g for source files");
	}
	output_format(field(inspection, "Functions"), "%u\n", table.count);
	output_format(field(inspection, "Profiling"), "%s\n", profiling_state(object));
	write_problems(inspection, problems);
	return NULL;
}

static void write_histograms(struct inspection *inspection, const struct profile *profile)
{
	for (size_t i = 0; i < MIN(profile->histograms.count, HISTOGRAMS_SHOWN); i++) {
		const struct histogram *histogram = &profile->histograms.items[i];
		const struct histogram_shape *shape = &histogram->shape;
		output_format(field(inspection, "Histogram"),
			      "0x%" PRIx64 "-0x%" PRIx64
			      " in %u bins of %.4g bytes, rate %u, unit %s\n",
			      shape->low, shape->high, shape->bin_count,
			      histogram_bin_width(histogram), shape->rate, shape->unit);
	}
	if (profile->histograms.count > HISTOGRAMS_SHOWN)
		output_format(field(inspection, "Histogram"), "and %u more\n",
			      profile->histograms.count - HISTOGRAMS_SHOWN);
}

static void write_records(struct inspection *inspection, const struct profile *profile,
			  const struct file_facts *facts)
{
	output_format(field(inspection, "Records"),
		      "%" PRIu64 " histogram, %" PRIu64 " arc, %" PRIu64 " block count\n",
		      facts->histogram_records, facts->arc_records, facts->block_records);
	write_histograms(inspection, profile);
	output_format(field(inspection, "Samples"), "%" PRIu64 "\n",
		      profile_histogram_samples(profile));
	enum metric_kind kind = profile_arc_kind(profile);
	output_format(field(inspection, kind == METRIC_CALLS ? "Calls" : "Arc samples"),
		      "%" PRIu64 "\n", profile->metrics[kind].total);
}

static void write_event(struct inspection *inspection, const struct event *event)
{
	struct output *out = field(inspection, "Event");
	output_visible(out, event->type.name);
	output_format(out, ": %" PRIu64 " samples %s stacks, %" PRIu64 " ", event->count,
		      event->type.has_stacks ? "with" : "without", event->weight);
	output_visible(out, event->type.unit);
	if (event->arcs.records.count)
		output_format(out, ", %" PRIu64 " arc samples", event->arcs.total);
	output_char(out, '\n');
}

static void write_contents(struct inspection *inspection, const struct profile *profile)
{
	if (profile->command) {
		output_visible(field(inspection, "Command"), profile->command);
		output_char(&inspection->out, '\n');
	}
	for (uint32_t i = 0; i < profile->events.count; i++)
		write_event(inspection, &profile->events.items[i]);
	const struct metric *metrics = profile->metrics;
	if (metrics[METRIC_CALLS].records.count)
		output_format(field(inspection, "Calls"), "%" PRIu64 "\n",
			      metrics[METRIC_CALLS].total);
	if (metrics[METRIC_BLOCKS].records.count)
		output_format(field(inspection, "Blocks"), "%u records\n",
			      metrics[METRIC_BLOCKS].records.count);
	if (profile->contexts.count)
		output_format(field(inspection, "Threads"), "%u\n", profile->contexts.count);
	for (uint32_t i = 0; i < profile->modules.count; i++) {
		const struct module *module = &profile->modules.items[i];
		if (!module->path)
			continue;
		output_visible(field(inspection, module->is_program ? "Program" : "Module"),
			       module->path);
		output_text(&inspection->out, module->build_id ? ", build ID " : "");
		output_visible(&inspection->out, module->build_id ? module->build_id : "");
		output_char(&inspection->out, '\n');
	}
}

static struct error *write_match(struct inspection *inspection, const struct profile *profile,
				 struct object *object, struct warnings *problems)
{
	SCOPED(program_deinit) struct program program = { 0 };
	TRY(program_init(&program, object, profile));
	if (program.match.verdict == MATCH_REFUTED)
		return match_warn(&program.match, profile, object, problems);

	struct output *out = field(inspection, "Program");
	output_text(out, program.match.verdict == MATCH_CONFIRMED ? "matches "
								  : "nothing speaks against ");
	output_visible(out, object->path);
	if (profile->modules.count && program.match.modules[0].bias)
		output_format(out, ", loaded 0x%" PRIx64 " higher", program.match.modules[0].bias);
	output_char(out, '\n');
	return NULL;
}

static struct error *describe_profile(struct inspection *inspection,
				      const struct profile_file *input)
{
	struct object *only =
		inspection->files.programs.count == 1 ? inspection->files.programs.items[0] : NULL;
	struct read_options hints = input_hints_from(only);
	SCOPED(profile_deinit) struct profile profile = { 0 };
	SCOPED(warnings_deinit) struct warnings problems = { 0 };
	struct reading reading = { .options = &hints, .profile = &profile, .warnings = &problems };
	TRY(profile_file_read(input, &reading));

	const struct file_facts *facts = &reading.facts;
	write_title(inspection, input->path, facts->format);
	if (facts->version)
		output_format(field(inspection, "Version"), "%u\n", facts->version);
	write_abi(inspection, facts->abi);
	if (!input->format->is_of_one_program) {
		write_contents(inspection, &profile);
		TRY(diagnose_caveats(&profile, input->path, &problems));
		write_problems(inspection, &problems);
		return NULL;
	}
	write_records(inspection, &profile, facts);
	for (size_t i = 0; i < inspection->files.programs.count; i++)
		TRY(write_match(inspection, &profile, inspection->files.programs.items[i],
				&problems));

	struct diagnosis diagnosis = { &profile, input->path, only, &problems };
	TRY(diagnose_losses(&diagnosis));
	TRY(diagnose_gaps(&diagnosis));
	write_problems(inspection, &problems);
	return NULL;
}

// Programs are described at once. Profiles wait, so that each can be checked against them all.
static struct error *open_file(struct inspection *inspection, const char *path)
{
	SCOPED(warnings_deinit) struct warnings problems = { 0 };
	uint32_t known = inspection->files.programs.count;
	TRY(input_files_add(&inspection->files, path, &problems));
	if (inspection->files.programs.count == known)
		return NULL;
	return describe_program(inspection, VECTOR_LAST(&inspection->files.programs), &problems);
}

// One bad file does not stop the others from being described.
static void note_failure(struct inspection *inspection, struct error *err)
{
	if (!err)
		return;
	ticker_stop(&inspection->invocation->ticker);
	terminal_diagnostic("", err->message);
	error_destroy(err);
	inspection->invocation->status = EXIT_BAD_INPUT;
}

static struct error *open_folder(struct inspection *inspection, const char *folder)
{
	SCOPED(path_list_deinit) struct path_list list = { 0 };
	TRY(path_list_folder(folder, &list));
	for (size_t i = 0; i < list.paths.count; i++)
		note_failure(inspection, open_file(inspection, list.paths.items[i]));
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	struct arguments operands;
	TRY(command_parse(invocation, NULL, NULL, &operands));
	if (invocation->is_done)
		return NULL;
	if (!operands.count)
		return error_usage("name a file to describe");

	SCOPED(inspection_deinit) struct inspection inspection = { .invocation = invocation };
	TRY(command_output(invocation, &inspection.out, NULL));
	for (size_t i = 0; i < operands.count; i++) {
		const char *path = operands.values[i];
		bool has_many = path_is_folder(path) && !input_files_is_one_profile(path);
		note_failure(&inspection, has_many ? open_folder(&inspection, path)
						   : open_file(&inspection, path));
	}
	for (size_t i = 0; i < inspection.files.profiles.count; i++)
		note_failure(&inspection,
			     describe_profile(&inspection, &inspection.files.profiles.items[i]));
	return output_commit(&inspection.out);
}

const struct command info_command = {
	.name = "info",
	.summary = "say what a file is, and what is wrong with it",
	.operands = "FILE...",
	.description =
		"Says what each file is: its format, ABI and records, and what is wrong with it.\n"
		"Each profile is also checked against each program that is named.\n",
	.examples = "  arcprof info gmon.out         what is in this profile?\n"
		    "  arcprof info prog             was it built with -pg and -g?\n"
		    "  arcprof info prog gmon.out    do they belong together?\n",
	.run = run,
};
