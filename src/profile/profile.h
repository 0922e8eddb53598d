// The one model that every format is read into. Reading a second input into a profile sums it.
#ifndef ARCPROF_PROFILE_PROFILE_H
#define ARCPROF_PROFILE_PROFILE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/hash_index.h"
#include "profile/histogram.h"

/** An executable or library at one load address. */
struct module {
	const char *source; // The first profile that mentioned it; for messages.
	struct abi abi;
	bool calls_by_glibc; // Its calls were counted by glibc's `mcount`, with that one's faults.
};

struct location {
	uint64_t address;
	uint32_t module;
	uint8_t length; // The writer rounded: the true address is one of this many.
	bool is_return; // The address follows the call instruction that it stands for.
};

struct stack {
	uint32_t location;
	uint32_t caller; // A stack, or NONE.
};

struct record {
	uint32_t stack;
	uint64_t value;
};

enum metric_kind {
	METRIC_CALLS,	     // Two-frame stacks that count calls.
	METRIC_SAMPLED_ARCS, // Two-frame stacks that count samples; never to be shown as calls.
	METRIC_BLOCKS,	     // One-frame stacks that count runs of a basic block.
	METRIC_KINDS,
};

/** Records keep the order in which they were first read. Several may have equal stacks. */
struct metric {
	VECTOR(struct record) records;
	uint64_t total; // Never overflows, so no sum of values can.

	struct hash_index index; // Of the first `indexed` records.
	uint32_t indexed;
	uint32_t settled;  // Records that earlier inputs made; later inputs add to these.
	uint32_t expected; // Where the next record probably is.
};

/** All zero is an empty profile. */
struct profile {
	struct arena arena;
	VECTOR(struct module) modules;
	VECTOR(struct location) locations;
	VECTOR(struct stack) stacks;
	VECTOR(struct histogram) histograms;
	struct metric metrics[METRIC_KINDS];
	struct hash_index histogram_index;
};

/** A record of a two-frame metric, spelled out. */
struct arc {
	struct location from, to;
	uint64_t count;
};

void profile_deinit(struct profile *profile);

/** Copies the strings of @p module. */
struct error *profile_add_module(struct profile *profile, struct module module, uint32_t *out);

/** The histogram of this shape, or NULL. Valid until another is added. */
struct histogram *profile_find_histogram(const struct profile *profile,
					 const struct histogram_shape *shape);

/** Find the histogram with the shape of @p wanted, or add @p wanted with empty bins. */
struct error *profile_intern_histogram(struct profile *profile, const struct histogram *wanted,
				       struct histogram **out);

/** Make room for the @p count arcs that an input holds, if it is the first. */
struct error *profile_expect_arcs(struct profile *profile, enum metric_kind kind, size_t count);

struct error *profile_add_arc(struct profile *profile, enum metric_kind kind,
			      const struct arc *arc);
struct error *profile_add_block(struct profile *profile, struct location block, uint64_t count);

/** Call after each input. */
void profile_end_input(struct profile *profile);

/** The metric that links callers to callees: calls if there are any, else sampled arcs. */
enum metric_kind profile_arc_kind(const struct profile *profile);

uint64_t profile_histogram_samples(const struct profile *profile);

static inline const struct location *profile_leaf(const struct profile *profile, uint32_t stack)
{
	return &profile->locations.items[profile->stacks.items[stack].location];
}

static inline struct arc profile_arc(const struct profile *profile, const struct record *record)
{
	return (struct arc){
		.from = *profile_leaf(profile, profile->stacks.items[record->stack].caller),
		.to = *profile_leaf(profile, record->stack),
		.count = record->value,
	};
}

#endif
