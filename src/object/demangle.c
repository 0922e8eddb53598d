#include "object/demangle.h"

#include <libiberty/demangle.h>

#include "base/text.h"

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
	AUTO(free)
	char *name = cplus_demangle(mangled, DMGL_ANSI | DMGL_PARAMS | styles[style].flags);
	if (!name)
		return NULL;
	if (!prefix_length && !*suffix)
		return arena_string(arena, name, out);
	return arena_format(arena, out, "%.*s%s%s", prefix_length, symbol, name, suffix);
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
