// Adds the arcs and block counts of a gmon.out to a profile.
//
// Runs of one program list their arcs in the same order, though each may lack a few. So the
// records are also kept as a list in that order, and the next few are tried before the hash table.
#ifndef ARCPROF_PROFILE_COUNTS_H
#define ARCPROF_PROFILE_COUNTS_H

#include "profile/profile.h"

enum { COUNTS_LOOK_AHEAD = 4 };

/** Make room for the @p count arcs that an input holds, if it is the first. */
struct error *counts_expect_arcs(struct profile *profile, enum metric_kind kind, size_t count);

/** Both ends of @p arc are in one module. */
struct error *counts_add_arc(struct profile *profile, enum metric_kind kind, const struct arc *arc);

struct error *counts_add_block(struct profile *profile, struct location block, uint64_t count);

/** Call after each input. */
void counts_end_input(struct profile *profile);

/** The quick part of `counts_add_arc`: true if the arc was among the next few, and is now added. */
static inline bool counts_add_expected(struct metric *metric, struct site wanted, uint64_t count)
{
	const struct site *sites = metric->sites.items;
	uint32_t id = metric->last_site;
	for (size_t i = 0; sites && i < COUNTS_LOOK_AHEAD && (id = sites[id].next); i++) {
		if (sites[id].from != wanted.from || sites[id].to != wanted.to ||
		    sites[id].module != wanted.module)
			continue;
		if (metric->total + count < count)
			return false;
		metric->total += count;
		metric->records.items[id - 1].value += count;
		metric->last_site = id;
		return true;
	}
	return false;
}

#endif
