#include "object/demangle.h"

#include <errno.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/text.h"

enum { USUAL_NAME = 256, LONGEST_NAME = 1 << 20 };

static const struct {
	const char *name;
	int flags;
} styles[] = {
	[DEMANGLE_AUTO] = { "auto", DMGL_AUTO },    [DEMANGLE_NONE] = { "none", 0 },
	[DEMANGLE_CXX] = { "gnu-v3", DMGL_GNU_V3 }, [DEMANGLE_JAVA] = { "java", DMGL_JAVA },
	[DEMANGLE_ADA] = { "gnat", DMGL_GNAT },	    [DEMANGLE_D] = { "dlang", DMGL_DLANG },
	[DEMANGLE_RUST] = { "rust", DMGL_RUST },
};

bool demangle_style_named(const char *name, enum demangle_style *out)
{
	for (size_t i = 0; i < COUNT_OF(styles); i++) {
		if (strcmp(name, styles[i].name) == 0) {
			*out = (enum demangle_style)i;
			return true;
		}
	}
	return false;
}

struct name_buffer {
	VECTOR(char) text;
	bool lacks_memory;
	jmp_buf escape; // A callback has no other way to stop a demangler.
};

static void buffer_deinit(struct name_buffer *buffer)
{
	vector_deinit(&buffer->text);
}

// Each back reference can double a name, so a short symbol may stand for terabytes.
static bool try_append(struct name_buffer *buffer, const char *piece, size_t length)
{
	if (buffer->text.count + length > LONGEST_NAME)
		return false;
	buffer->lacks_memory =
		error_discard(VECTOR_RESERVE(&buffer->text, MAX(length, USUAL_NAME)));
	if (buffer->lacks_memory)
		return false;
	memcpy(buffer->text.items + buffer->text.count, piece, length);
	buffer->text.count += (uint32_t)length;
	return true;
}

static void append(const char *piece, size_t length, void *context)
{
	struct name_buffer *buffer = context;
	if (!try_append(buffer, piece, length))
		longjmp(buffer->escape, 1);
}

// With callbacks where there are any: otherwise a lack of memory looks like a plain name.
static bool decode_in_pieces(const char *mangled, enum demangle_style style, int flags,
			     struct name_buffer *buffer)
{
	// Rust's older names are valid C++ ones too.
	if (style != DEMANGLE_CXX && rust_demangle_callback(mangled, flags, append, buffer))
		return true;
	buffer->text.count = 0;
	return style != DEMANGLE_RUST && cplus_demangle_v3_callback(mangled, flags, append, buffer);
}

static bool decode(const char *mangled, enum demangle_style style, struct name_buffer *buffer)
{
	int flags = DMGL_ANSI | DMGL_PARAMS | styles[style].flags;
	if (style == DEMANGLE_AUTO || style == DEMANGLE_CXX || style == DEMANGLE_RUST) {
		if (setjmp(buffer->escape))
			return false;
		return decode_in_pieces(mangled, style, flags, buffer);
	}
	errno = 0;
	AUTO(free) char *name = cplus_demangle(mangled, flags);
	buffer->lacks_memory = !name && errno == ENOMEM;
	return name && try_append(buffer, name, strlen(name));
}

struct error *demangle(struct arena *arena, const char *symbol, enum demangle_style style,
		       const char **out)
{
	*out = symbol;
	// PowerPC's leading dot and a trailing "@VERSION" are not part of the mangled name.
	const char *mangled = symbol;
	while (*mangled == '.' || *mangled == '$')
		mangled++;
	if (style == DEMANGLE_NONE || (style != DEMANGLE_ADA && mangled[0] != '_'))
		return NULL;

	int prefix_length = (int)(mangled - symbol);
	const char *suffix = strchrnul(mangled, '@');
	if (*suffix)
		TRY(arena_copy(arena, mangled, (size_t)(suffix - mangled), &mangled));
	SCOPED(buffer_deinit) struct name_buffer name = { 0 };
	bool is_mangled = decode(mangled, style, &name);
	if (name.lacks_memory)
		return error_no_memory();
	if (!is_mangled || !name.text.count)
		return NULL;
	if (!prefix_length && !*suffix)
		return arena_copy(arena, name.text.items, name.text.count, out);
	return arena_format(arena, out, "%.*s%.*s%s", prefix_length, symbol, (int)name.text.count,
			    name.text.items, suffix);
}

struct error *demangle_fortran(struct arena *arena, const char *symbol, const char **out)
{
	// Both compilers write Fortran's own names in lower case, so a capital is theirs.
	static const struct {
		const char *prefix, *separator;
	} schemes[] = { { "__", "_MOD_" }, { "_QM", "P" } };

	*out = symbol;
	for (size_t i = 0; i < COUNT_OF(schemes); i++) {
		if (!text_starts_with(symbol, schemes[i].prefix))
			continue;
		const char *module = symbol + strlen(schemes[i].prefix);
		const char *separator = strstr(module, schemes[i].separator);
		if (separator && separator > module)
			return arena_format(arena, out, "%.*s::%s", (int)(separator - module),
					    module, separator + strlen(schemes[i].separator));
	}
	return NULL;
}
