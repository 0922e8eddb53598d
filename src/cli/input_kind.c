#include "cli/input_kind.h"

struct error *input_kind_of(const struct mapped_file *file, const struct format **out)
{
	*out = NULL;
	if (file->size == 0)
		return mapped_file_error(
			file, 0,
			"the file is empty; if a program wrote it, check that the disk "
			"has room and run the program again");
	if (object_probe(file))
		return NULL;
	*out = format_detect(file);
	if (*out)
		return NULL;
	TRY(format_refusal(file));
	TRY(object_refusal(file));
	return mapped_file_error(
		file, 0,
		"this is not a profile, an executable or an nm listing, or its start is "
		"cut or damaged; name the gmon.out that a program built with -pg wrote");
}

struct read_options input_hints_from(const struct object *object)
{
	if (!object)
		return (struct read_options){ 0 };
	enum writer_hint writer = object->elf ? WRITER_ELF : WRITER_UNKNOWN;
	if (object_has(object, TRAIT_WINDOWS))
		writer = WRITER_WINDOWS;
	else if (object_has(object, TRAIT_ESPRESSIF))
		writer = WRITER_ESPRESSIF;
	else if (object_has(object, TRAIT_FREEBSD))
		writer = WRITER_FREEBSD;
	return (struct read_options){ .abi = object->abi, .writer = writer };
}
