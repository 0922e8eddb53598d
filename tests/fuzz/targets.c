#include "targets.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/call_tree.h"
#include "analysis/summary_estimate.h"
#include "analysis/summary_named.h"
#include "analysis/symspec.h"
#include "formats/oprofile_abi.h"
#include "formats/oprofile_table.h"
#include "formats/perf_symbols.h"
#include "formats/pprof.h"
#include "object/static_calls.h"
#include "report/report.h"
#include "resolve/lift.h"
#include "resolve/names.h"
#include "resolve/summable.h"
#include "resolve/symbolise.h"

enum { MOST_FUNCTIONS = 64 };

// Names in an input must not lead to the files of the machine that runs the test.
static const char no_folder[] = "/nonexistent";

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "fuzz: not so: %s\n", what);
	abort();
}

static struct error *present(struct summary *summary, struct warnings *warnings)
{
	SCOPED(lines_deinit) struct lines lines = { 0 };
	SCOPED(groups_deinit) struct groups groups = { 0 };
	SCOPED(output_deinit) struct output out = { 0 };
	struct report report = { .summary = summary,
				 .top = NONE,
				 .title = "input",
				 .warnings = warnings,
				 .screen.columns = 80 };
	double sum = 0;
	for (uint32_t i = 0; i < summary->rows.count; i++)
		sum += summary->rows.items[i].self;
	require(isnan(summary->total) || fabs(sum - summary->total) <= 1e-6 * summary->total,
		"self times add up to the total");

	TRY(summary_sort(summary, ORDER_SELF, &report.order));
	TRY(output_init(&out, "/dev/null"));
	TRY(text_report_write(&out, &report));
	TRY(call_tree_require(summary));
	report.tree = &summary->nodes;
	if (summary->roster.profile) {
		TRY(lines_build(summary, &lines));
		TRY(groups_build(summary, GROUP_THREAD, &groups));
		report.lines = &lines;
		report.groups = &groups;
	}
	return json_report_write(&out, &report);
}

static struct error *present_named(struct profile *profile, struct warnings *warnings)
{
	SCOPED(summary_deinit) struct summary summary = { 0 };
	SCOPED(output_deinit) struct output out = { 0 };
	TRY(summary_named(profile, profile_main_event(profile), &(struct summary_options){ 0 },
			  &summary));
	TRY(present(&summary, warnings));
	TRY(names_complete(profile));
	TRY(output_init(&out, "/dev/null"));
	return pprof_write(&out, profile);
}

static struct error *present_gmon(const struct profile *profile, struct warnings *warnings)
{
	SCOPED(function_table_deinit) struct function_table table = { 0 };
	SCOPED(summary_deinit) struct summary summary = { 0 };
	SCOPED(profile_deinit) struct profile named = { 0 };
	TRY(summable_check(profile, &quirks_none));
	TRY(attribution_address_table(profile, &table));
	TRY(lift(&(struct lift_input){ .profile = profile, .name = "input", .table = &table },
		 &named));
	TRY(summary_estimate(profile, NULL, &table, &(struct summary_options){ 0 }, &summary));
	TRY(present(&summary, warnings));
	return present_named(&named, warnings);
}

static struct error *read_profile(const char *name, struct mapped_file *file,
				  struct warnings *warnings)
{
	const struct format *format = format_detect(file);
	if (!format || strcmp(format->name, name) != 0)
		return error_new("%s is in another format", file->path);
	SCOPED(profile_deinit) struct profile profile = { 0 };
	struct read_options options = { .sysroot = no_folder };
	struct reading reading = {
		.file = file, .options = &options, .profile = &profile, .warnings = warnings
	};
	TRY(format_read(format, &reading));
	if (format->is_of_one_program)
		return present_gmon(&profile, warnings);
	TRY(symbolise(&profile, &(struct symbolise_options){ .search.debug.sysroot = no_folder },
		      warnings));
	return present_named(&profile, warnings);
}

static struct error *inspect_function(struct object *object, const struct function *function)
{
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	SCOPED(vector_deinit) debug_frame_list frames = { 0 };
	SCOPED(vector_deinit) line_row_list rows = { 0 };
	SCOPED(vector_deinit) static_call_list calls = { 0 };
	struct declaration declaration;
	const char *name;
	uint64_t end = function->address + function->size;
	TRY(names_of_function(&scratch, object, function, &name));
	TRY(debug_info_declaration(object, function->address, &declaration));
	TRY(debug_info_frames(object, function->address + function->size / 2, &frames));
	TRY(debug_info_rows(object, function->address, end, &rows));
	return static_calls_scan(object, function->address, end, function->is_thumb, &calls);
}

static struct error *read_program(const char *name, struct mapped_file *file,
				  struct warnings *warnings)
{
	static const char *const names[] = {
		[OBJECT_LISTING] = "nm", [OBJECT_ELF] = "elf", [OBJECT_PE] = "pe"
	};
	AUTO(object_destroy) struct object *object = NULL;
	SCOPED(function_table_deinit) struct function_table table = { 0 };
	SCOPED(function_table_deinit) struct function_table quirky = { 0 };
	if (!object_probe(file))
		return error_new("%s is no program", file->path);
	TRY(object_open(file, warnings, &object));
	if (strcmp(names[object->format], name) != 0)
		return error_new("%s is in another format", object->path);
	TRY(function_table_build(object, &(struct symbol_rules){ .quirks = &quirks_of_gprof },
				 &quirky));
	TRY(function_table_build(object, &(struct symbol_rules){ .quirks = &quirks_none }, &table));
	for (uint32_t i = 0; i < MIN(table.count, MOST_FUNCTIONS); i++)
		TRY(inspect_function(object, &table.functions[i]));
	return debug_info_warn(object, warnings);
}

static struct error *read_symspec(const char *name, struct mapped_file *file,
				  struct warnings *warnings)
{
	(void)name;
	struct symspec spec;
	const char *text;
	TRY(arena_copy(&warnings->arena, (const char *)file->data, file->size, &text));
	return symspec_parse(&warnings->arena, text, &spec);
}

static struct error *read_oprofile(const char *name, struct mapped_file *file,
				   struct warnings *warnings)
{
	SCOPED(output_deinit) struct output out = { 0 };
	struct oprofile_table table;
	TRY(read_profile(name, file, warnings));
	TRY(oprofile_table_open(file, NULL, &table));
	TRY(output_init(&out, "/dev/null"));
	return oprofile_table_write(&table, &out);
}

/** For the parsers that open their own file. */
struct copy {
	char folder[sizeof("/tmp/arcprof-fuzz-XXXXXX")];
	char path[sizeof("/tmp/arcprof-fuzz-XXXXXX/perf-1.map")];
};

static void copy_init(struct copy *copy, const struct mapped_file *file)
{
	*copy = (struct copy){ .folder = "/tmp/arcprof-fuzz-XXXXXX" };
	require(mkdtemp(copy->folder) != NULL, "a folder can be made");
	snprintf(copy->path, sizeof(copy->path), "%s/perf-1.map", copy->folder);
	FILE *stream = fopen(copy->path, "w");
	require(stream && fwrite(file->data, 1, file->size, stream) == file->size &&
			fclose(stream) == 0,
		"a file can be written");
}

static void copy_deinit(struct copy *copy)
{
	unlink(copy->path);
	rmdir(copy->folder);
}

static struct error *read_abi(const char *name, struct mapped_file *file, struct warnings *warnings)
{
	(void)name;
	SCOPED(copy_deinit) struct copy copy;
	struct oprofile_layout layout;
	copy_init(&copy, file);
	return oprofile_abi_read(copy.path, warnings, &layout);
}

static struct error *read_jit_map(const char *name, struct mapped_file *file,
				  struct warnings *warnings)
{
	(void)name;
	SCOPED(copy_deinit) struct copy copy;
	SCOPED(perf_symbols_deinit) struct perf_symbols symbols = { 0 };
	copy_init(&copy, file);
	const char *path = copy.path;
	struct read_options options = { .input_paths = &path, .input_count = 1 };
	TRY(perf_symbols_of_process(
		&(struct reading){ .file = file, .options = &options, .warnings = warnings }, 1,
		&symbols));
	for (uint32_t i = 0; i < symbols.symbols.count; i++)
		perf_symbols_find(&symbols, symbols.symbols.items[i].start);
	return symbols.symbols.count ? NULL : error_new("%s names nothing", file->path);
}

static const struct target {
	const char *name;
	struct error *(*read)(const char *name, struct mapped_file *file,
			      struct warnings *warnings);
} targets[] = {
	{ "gmon", read_profile },	{ "bsd", read_profile },       { "solaris", read_profile },
	{ "ld_profile", read_profile }, { "oprofile", read_oprofile }, { "perf", read_profile },
	{ "gperftools", read_profile }, { "pprof", read_profile },     { "folded", read_profile },
	{ "recording", read_profile },	{ "elf", read_program },       { "pe", read_program },
	{ "nm", read_program },		{ "symspec", read_symspec },   { "abi", read_abi },
	{ "jit_map", read_jit_map },
};

static enum fuzz_outcome run_target(const struct target *target, const uint8_t *data, size_t size)
{
	// A copy of the exact size, so that the sanitiser sees a read past its end.
	SCOPED(mapped_file_deinit)
	struct mapped_file file = { .path = "/nonexistent/input",
				    .data = malloc(MAX(size, 1)),
				    .size = size };
	SCOPED(warnings_deinit) struct warnings warnings = { 0 };
	require(file.data != NULL, "there is memory");
	memcpy(file.data, data, size);
	struct error *err = target->read(target->name, &file, &warnings);
	require(!err || !strstr(err->message, error_out_of_memory.message),
		"a small input needs little memory");
	return error_discard(err) ? FUZZ_REFUSED : FUZZ_READ;
}

enum fuzz_outcome fuzz_run(const char *target, const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < COUNT_OF(targets); i++)
		if (strcmp(target, targets[i].name) == 0)
			return run_target(&targets[i], data, size);
	return FUZZ_NO_SUCH_TARGET;
}
