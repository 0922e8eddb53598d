#include "analysis/fold.h"

#include "base/text.h"
#include "object/debug_info.h"
#include "object/piece.h"

struct folder {
	struct object *object;
	struct function_table *table;
	struct arena scratch;
	struct hash_index owners; // By stem: whole functions, and pieces that stand in for one.
	uint32_t *owner;	  // By function.
	uint8_t *kind;		  // By function: its piece_kind.
};

static void folder_deinit(struct folder *folder)
{
	hash_index_deinit(&folder->owners);
	arena_deinit(&folder->scratch);
}

// Every copy of a C++ inline function or template is the same function, whatever file holds it.
static bool is_one_definition(const char *stem)
{
	return text_starts_with(stem, "_Z") && !text_starts_with(stem, "_ZL") &&
	       !strstr(stem, "_GLOBAL__N");
}

// Two files may each have a function of one name, and a piece stays in its function's file.
static struct error *may_own(struct folder *f, const struct function *owner,
			     const struct function *piece, bool *out)
{
	*out = true;
	if (is_one_definition(owner->stem))
		return NULL;
	if (owner->unit && piece->unit) {
		*out = owner->unit == piece->unit;
		return NULL;
	}

	struct compile_unit first;
	struct compile_unit second;
	TRY(debug_info_unit(f->object, owner->address, &first));
	TRY(debug_info_unit(f->object, piece->address, &second));
	if (first.name && second.name)
		*out = strcmp(first.name, second.name) == 0;
	return NULL;
}

// Lower is likelier: a static function of the piece's own file, then the nearest.
static uint64_t distance(const struct function *owner, const struct function *piece)
{
	uint64_t apart = MAX(owner->address, piece->address) - MIN(owner->address, piece->address);
	bool same_file = owner->unit && owner->unit == piece->unit;
	return (uint64_t)!same_file << 63 | apart >> 1;
}

static struct error *find_owner(struct folder *f, uint32_t id, size_t stem_length)
{
	struct function *functions = f->table->functions;
	struct function *piece = &functions[id];
	uint32_t hash = hash_bytes(piece->symbol, stem_length);
	uint32_t best = NONE;
	HASH_FOR_EACH(&f->owners, hash, other) {
		const struct function *owner = &functions[other];
		if (strncmp(owner->stem, piece->symbol, stem_length) != 0 ||
		    owner->stem[stem_length] ||
		    (best != NONE && distance(owner, piece) >= distance(&functions[best], piece)))
			continue;
		bool fits;
		TRY(may_own(f, owner, piece, &fits));
		if (fits)
			best = other;
	}
	if (best != NONE) {
		f->owner[id] = best;
		piece->is_folded = true;
		return NULL;
	}
	TRY(arena_copy(&f->table->arena, piece->symbol, stem_length, &piece->stem));
	return hash_index_add(&f->owners, hash, id);
}

static struct error *find_owners(struct folder *f, bool *any)
{
	const struct function *functions = f->table->functions;
	for (uint32_t i = 0; i <= f->table->count; i++) {
		f->owner[i] = i;
		if (functions[i].symbol && strchr(functions[i].symbol, '.'))
			f->kind[i] = (uint8_t)piece_parse(functions[i].symbol).kind;
		*any |= f->kind[i] != PIECE_WHOLE;
	}
	for (uint32_t i = 0; *any && i < f->table->count; i++)
		if (f->kind[i] == PIECE_WHOLE)
			TRY(hash_index_add(&f->owners, hash_string(functions[i].symbol), i));
	// Clones first: of all pieces, they are the best stand-ins for a function that is gone.
	for (unsigned kind = PIECE_CLONE; *any && kind <= PIECE_INNER; kind++)
		for (uint32_t i = 0; i < f->table->count; i++)
			if (f->kind[i] == kind)
				TRY(find_owner(f, i,
					       piece_parse(functions[i].symbol).owner_length));
	return NULL;
}

static uint64_t site_of(const struct profile *profile, uint32_t call)
{
	const struct metric *arcs = &profile->metrics[profile_arc_kind(profile)];
	return profile_arc(profile, &arcs->records.items[call]).from.address;
}

// When f jumps to f.part.0, both count a call from f's caller, at one site.
static struct error *drop_tail_jumps(const struct folder *f, const struct profile *profile,
				     struct attribution *attribution)
{
	SCOPED(hash_index_deinit) struct hash_index tail_calls = { 0 };
	struct call *calls = attribution->calls;
	for (uint32_t i = 0; i < attribution->call_count; i++)
		if (f->kind[calls[i].callee] == PIECE_TAIL)
			TRY(hash_index_add(
				&tail_calls,
				hash_pair(site_of(profile, i), f->owner[calls[i].callee]), i));

	for (uint32_t i = 0; tail_calls.count && i < attribution->call_count; i++) {
		if (calls[i].callee == NONE || f->kind[calls[i].callee] >= PIECE_TAIL)
			continue;
		uint32_t owner = f->owner[calls[i].callee];
		HASH_FOR_EACH(&tail_calls, hash_pair(site_of(profile, i), owner), tail)
			if (calls[tail].callee != NONE && f->owner[calls[tail].callee] == owner &&
			    site_of(profile, tail) == site_of(profile, i))
				calls[tail].callee = NONE;
	}
	return NULL;
}

// A clone or tail that calls itself, or any piece that calls the whole, is true recursion.
static bool continues_a_call(const struct folder *f, struct call call)
{
	if (f->kind[call.callee] == PIECE_INNER)
		return true;
	return f->owner[call.caller] == f->owner[call.callee] &&
	       f->kind[call.caller] < f->kind[call.callee];
}

struct error *fold_pieces(const struct profile *profile, struct object *object,
			  struct function_table *table, struct attribution *attribution)
{
	SCOPED(folder_deinit) struct folder f = { .object = object, .table = table };
	TRY(ARENA_NEW(&f.scratch, f.owner, (size_t)table->count + 1));
	TRY(ARENA_NEW(&f.scratch, f.kind, (size_t)table->count + 1));
	bool any = false;
	TRY(find_owners(&f, &any));
	if (!any)
		return NULL;

	for (uint32_t i = 0; i < table->count; i++) {
		if (f.owner[i] == i)
			continue;
		attribution->samples[f.owner[i]] += attribution->samples[i];
		attribution->ticks[f.owner[i]] += attribution->ticks[i];
		attribution->samples[i] = 0;
		attribution->ticks[i] = 0;
	}
	TRY(drop_tail_jumps(&f, profile, attribution));
	for (uint32_t i = 0; i < attribution->call_count; i++) {
		struct call *call = &attribution->calls[i];
		if (call->callee == NONE)
			continue;
		call->callee = continues_a_call(&f, *call) ? NONE : f.owner[call->callee];
		call->caller = f.owner[call->caller];
	}
	return NULL;
}
