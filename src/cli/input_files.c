#include "cli/input_files.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/input_defaults.h"
#include "cli/saving.h"
#include "formats/oprofile.h"
#include "formats/oprofile_session.h"

static struct error *add_profile(struct input_files *files, struct mapped_file *file,
				 const struct format *format)
{
	struct profile_file added = { .format = format };
	TRY(arena_string(&files->arena, file->path, &added.path));
	TRY(VECTOR_RESERVE(&files->profiles, 1));
	if (!file->is_mapped)
		added.contents = mapped_file_take(file);
	added.contents.path = added.path;
	return VECTOR_PUSH(&files->profiles, added);
}

bool input_files_is_one_profile(const char *folder)
{
	return oprofile_is_folder(folder);
}

struct error *input_files_add(struct input_files *files, const char *path,
			      struct warnings *warnings)
{
	if (oprofile_is_folder(path))
		return add_profile(files, &(struct mapped_file){ .path = path },
				   &oprofile_folder_format);

	SCOPED(mapped_file_deinit) struct mapped_file file = { 0 };
	const struct format *format;
	TRY(mapped_file_init(&file, path));
	TRY(input_kind_of(&file, &format));
	if (format)
		return add_profile(files, &file, format);

	struct object *program;
	TRY(VECTOR_RESERVE(&files->programs, 1));
	TRY(object_open(&file, warnings, &program));
	return VECTOR_PUSH(&files->programs, program);
}

// A folder may hold anything, so only what is named like a profile is worth a warning.
static struct error *pass_over(const char *path, struct error *reason, struct warnings *warnings)
{
	const char *name = path_base_name(path);
	struct error *err = NULL;
	if (warnings && (text_starts_with(name, DEFAULT_GMON_NAME) ||
			 text_ends_with(name, ".gmon") || text_ends_with(name, ".pb.gz")))
		err = warnings_add(warnings, "left out %s", reason->message);
	error_destroy(reason);
	return err;
}

// Profiles are taken only if there are @p warnings to note the ones that are left out.
static struct error *add_found_file(struct input_files *files, const char *path,
				    struct warnings *warnings)
{
	SCOPED(mapped_file_deinit) struct mapped_file file = { 0 };
	const struct format *format = NULL;
	struct error *err = mapped_file_init(&file, path);
	if (!err)
		err = input_kind_of_found(&file, &format);
	if (err)
		return pass_over(path, err, warnings);
	// The run before the last one is not a part of it.
	if (format && text_ends_with(path, SAVED_PROFILE_BACKUP))
		return NULL;
	if (format)
		return warnings ? add_profile(files, &file, format) : NULL;
	TRY(arena_string(&files->arena, path, &path));
	return VECTOR_PUSH(&files->candidates, path);
}

// gmon.sum holds the runs that lie beside it, which would count twice.
static struct error *leave_out_sum(struct input_files *files, uint32_t first,
				   struct warnings *warnings)
{
	for (uint32_t i = first; i < files->profiles.count && files->profiles.count - first > 1;
	     i++) {
		struct profile_file *profile = &files->profiles.items[i];
		const char *path = profile->path;
		if (strcmp(path_base_name(path), "gmon.sum") != 0)
			continue;
		mapped_file_deinit(&profile->contents);
		memmove(profile, profile + 1, (--files->profiles.count - i) * sizeof(*profile));
		return warnings_add(
			warnings,
			"%s is left out, as it is probably the sum of the profiles beside "
			"it; name it to include it",
			path);
	}
	return NULL;
}

static struct error *add_folder(struct input_files *files, const char *folder,
				struct warnings *warnings)
{
	SCOPED(path_list_deinit) struct path_list list = { 0 };
	TRY(path_list_folder(folder, &list));
	uint32_t first = files->profiles.count;
	uint32_t warned = warnings ? warnings->messages.count : 0;
	for (size_t i = 0; i < list.paths.count; i++)
		TRY(add_found_file(files, list.paths.items[i], warnings));
	if (!warnings)
		return NULL;
	if (files->profiles.count == first && warnings->messages.count > warned)
		return error_new("%s: the folder holds no readable profile; %s", folder,
				 warnings->messages.items[warned]);
	if (files->profiles.count == first)
		return error_new("%s: the folder holds no profile; name one that does", folder);
	return leave_out_sum(files, first, warnings);
}

static struct error *add_operand(struct input_files *files, const char *path,
				 struct warnings *warnings)
{
	return path_is_folder(path) && !input_files_is_one_profile(path)
		       ? add_folder(files, path, warnings)
		       : input_files_add(files, path, warnings);
}

static struct error *add_defaults(struct input_files *files, struct warnings *warnings)
{
	SCOPED(path_list_deinit) struct path_list list = { 0 };
	TRY(input_defaults_find(warnings, &list));
	for (uint32_t i = 0; i < list.paths.count; i++) {
		uint32_t known = files->profiles.count;
		TRY(add_operand(files, list.paths.items[i], warnings));
		if (files->profiles.count == known)
			return error_new("%s is a program, not a profile; name the profile",
					 list.paths.items[i]);
	}
	bool needs_program = strcmp(list.paths.items[0], DEFAULT_GMON_NAME) == 0;
	return needs_program && !files->programs.count ? add_folder(files, ".", NULL) : NULL;
}

struct error *input_files_gather(struct arguments operands, struct warnings *warnings,
				 struct input_files *out)
{
	for (uint32_t i = 0; i < operands.count; i++) {
		uint32_t first = out->profiles.count;
		TRY(add_operand(out, operands.values[i], warnings));
		for (; first < out->profiles.count; first++)
			out->profiles.items[first].operand = i;
	}
	return out->profiles.count ? NULL : add_defaults(out, warnings);
}

void input_files_deinit(struct input_files *files)
{
	for (size_t i = 0; i < files->profiles.count; i++)
		mapped_file_deinit(&files->profiles.items[i].contents);
	for (size_t i = 0; i < files->programs.count; i++)
		object_destroy(files->programs.items[i]);
	vector_deinit(&files->profiles);
	vector_deinit(&files->programs);
	vector_deinit(&files->candidates);
	arena_deinit(&files->arena);
}

struct error *profile_file_read(const struct profile_file *input, struct reading *reading)
{
	SCOPED(mapped_file_deinit) struct mapped_file reopened = { 0 };
	bool is_at_hand = input->contents.data || input->format == &oprofile_folder_format;
	if (!is_at_hand)
		TRY(mapped_file_init(&reopened, input->path));
	reading->file = is_at_hand ? &input->contents : &reopened;
	struct error *err = format_read(input->format, reading);
	reading->file = NULL;
	return err;
}

struct error *input_files_protect(const struct input_files *files, const char *path)
{
	bool is_input = false;
	for (size_t i = 0; i < files->profiles.count; i++)
		is_input |= files->profiles.items[i].format == &oprofile_folder_format
				    ? oprofile_folder_owns(files->profiles.items[i].path, path)
				    : path_same_file(path, files->profiles.items[i].path);
	for (size_t i = 0; i < files->programs.count; i++)
		is_input |= path_same_file(path, files->programs.items[i]->path);
	return is_input && path_is_file(path)
		       ? error_usage("%s is an input, and would be overwritten; choose another "
				     "name for -o",
				     path)
		       : NULL;
}
