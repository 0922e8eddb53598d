#include "profile/profile.h"

#include <string.h>

// Runs of one program list their arcs in the same order, but each may lack a few.
enum { LOOK_AHEAD = 4 };

static void metric_deinit(struct metric *metric)
{
	vector_deinit(&metric->records);
	hash_index_deinit(&metric->index);
}

static void indexes_deinit(struct profile_indexes *indexes)
{
	struct hash_index *all[] = { &indexes->histograms, &indexes->modules,  &indexes->locations,
				     &indexes->stacks,	   &indexes->contexts, &indexes->frames,
				     &indexes->functions,  &indexes->files,    &indexes->caveats };
	for (size_t i = 0; i < COUNT_OF(all); i++)
		hash_index_deinit(all[i]);
}

void profile_deinit(struct profile *profile)
{
	for (size_t i = 0; i < METRIC_KINDS; i++)
		metric_deinit(&profile->metrics[i]);
	for (size_t i = 0; i < profile->events.count; i++) {
		struct event *event = &profile->events.items[i];
		vector_deinit(&event->samples);
		hash_index_deinit(&event->index);
		metric_deinit(&event->arcs);
	}
	void *vectors[] = { &profile->modules,	       &profile->locations, &profile->stacks,
			    &profile->histograms,      &profile->events,    &profile->contexts,
			    &profile->location_frames, &profile->frames,    &profile->functions,
			    &profile->files,	       &profile->caveats };
	for (size_t i = 0; i < COUNT_OF(vectors); i++)
		vector_deinit(vectors[i]);
	indexes_deinit(&profile->indexes);
	arena_deinit(&profile->arena);
	*profile = (struct profile){ 0 };
}

struct error *profile_add_module(struct profile *profile, struct module module, uint32_t *out)
{
	TRY(arena_string(&profile->arena, module.source, &module.source));
	TRY(arena_string(&profile->arena, module.path, &module.path));
	TRY(arena_string(&profile->arena, module.build_id, &module.build_id));
	*out = profile->modules.count;
	return VECTOR_PUSH(&profile->modules, module);
}

static uint32_t hash_shape(const struct histogram_shape *shape)
{
	uint32_t counts = hash_pair(shape->bin_count, shape->rate) ^ hash_string(shape->unit);
	return hash_pair(shape->low, shape->high) ^ counts;
}

struct histogram *profile_find_histogram(const struct profile *profile,
					 const struct histogram_shape *shape)
{
	HASH_FOR_EACH(&profile->indexes.histograms, hash_shape(shape), id) {
		struct histogram *known = &profile->histograms.items[id];
		if (histogram_same_range(&known->shape, shape) &&
		    known->shape.rate == shape->rate &&
		    strcmp(known->shape.unit, shape->unit) == 0 &&
		    known->shape.abbreviation == shape->abbreviation)
			return known;
	}
	return NULL;
}

struct error *profile_intern_histogram(struct profile *profile, const struct histogram *wanted,
				       struct histogram **out)
{
	*out = profile_find_histogram(profile, &wanted->shape);
	if (*out)
		return NULL;

	struct histogram added = *wanted;
	TRY(histogram_init_bins(&added, &profile->arena));
	TRY(VECTOR_PUSH(&profile->histograms, added));
	*out = &VECTOR_LAST(&profile->histograms);
	return hash_index_add(&profile->indexes.histograms, hash_shape(&added.shape),
			      profile->histograms.count - 1);
}

struct error *profile_expect_arcs(struct profile *profile, enum metric_kind kind, size_t count)
{
	if (profile->metrics[kind].settled)
		return NULL;
	TRY(VECTOR_RESERVE(&profile->locations, 2 * count));
	TRY(VECTOR_RESERVE(&profile->stacks, 2 * count));
	return VECTOR_RESERVE(&profile->metrics[kind].records, count);
}

static bool same_place(const struct location *a, const struct location *b)
{
	return a->address == b->address && a->module == b->module;
}

// A stack of one or two frames. `caller` is NULL in the first case.
struct short_stack {
	const struct location *leaf, *caller;
};

static struct short_stack short_stack_of(const struct profile *profile, const struct record *record)
{
	uint32_t caller = profile->stacks.items[record->stack].caller;
	return (struct short_stack){ profile_leaf(profile, record->stack),
				     caller == NONE ? NULL : profile_leaf(profile, caller) };
}

static inline bool record_is_for(const struct profile *profile, const struct record *record,
				 struct short_stack wanted)
{
	struct short_stack known = short_stack_of(profile, record);
	return same_place(known.leaf, wanted.leaf) &&
	       (!wanted.caller || (known.caller && same_place(known.caller, wanted.caller)));
}

static uint32_t hash_short_stack(struct short_stack stack)
{
	return hash_pair(stack.leaf->address ^ (uint64_t)stack.leaf->module << 48,
			 stack.caller ? stack.caller->address : 0);
}

static uint32_t find_indexed(const struct profile *profile, const struct metric *metric,
			     struct short_stack wanted)
{
	HASH_FOR_EACH(&metric->index, hash_short_stack(wanted), id)
		if (record_is_for(profile, &metric->records.items[id], wanted))
			return id;
	return NONE;
}

// A single input never pays for an index: it is built when a second one needs it.
static struct error *index_settled(const struct profile *profile, struct metric *metric)
{
	for (; metric->indexed < metric->settled; metric->indexed++) {
		struct short_stack stack =
			short_stack_of(profile, &metric->records.items[metric->indexed]);
		if (find_indexed(profile, metric, stack) == NONE)
			TRY(hash_index_add(&metric->index, hash_short_stack(stack),
					   metric->indexed));
	}
	return NULL;
}

static struct error *find_record(const struct profile *profile, struct metric *metric,
				 struct short_stack wanted, uint32_t *out)
{
	uint32_t end = metric->expected + MIN(LOOK_AHEAD, metric->settled - metric->expected);
	for (uint32_t id = metric->expected; id < end; id++) {
		if (record_is_for(profile, &metric->records.items[id], wanted)) {
			metric->expected = id + 1;
			*out = id;
			return NULL;
		}
	}
	TRY(index_settled(profile, metric));
	*out = find_indexed(profile, metric, wanted);
	// A record far ahead is one that the first input lacked: the order goes on where it was.
	if (*out != NONE && (*out < metric->expected || *out - metric->expected < LOOK_AHEAD * 16))
		metric->expected = *out + 1;
	return NULL;
}

static struct error *push_frame(struct profile *profile, const struct location *location,
				uint32_t *stack)
{
	TRY(VECTOR_PUSH(&profile->locations, *location));
	TRY(VECTOR_PUSH(&profile->stacks, (struct stack){ profile->locations.count - 1, *stack }));
	*stack = profile->stacks.count - 1;
	return NULL;
}

static inline struct error *add_short_stack(struct profile *profile, struct metric *metric,
					    struct short_stack frames, uint64_t value)
{
	TRY(profile_sum(&metric->total, value));
	uint32_t id = NONE;
	if (metric->settled)
		TRY(find_record(profile, metric, frames, &id));
	if (id != NONE) {
		metric->records.items[id].value += value;
		return NULL;
	}
	uint32_t stack = NONE;
	if (frames.caller)
		TRY(push_frame(profile, frames.caller, &stack));
	TRY(push_frame(profile, frames.leaf, &stack));
	return VECTOR_PUSH(&metric->records, (struct record){ stack, NONE, value });
}

struct error *profile_add_arc(struct profile *profile, enum metric_kind kind, const struct arc *arc)
{
	struct short_stack frames = { .leaf = &arc->to, .caller = &arc->from };
	return add_short_stack(profile, &profile->metrics[kind], frames, arc->count);
}

struct error *profile_add_block(struct profile *profile, struct location block, uint64_t count)
{
	struct short_stack frames = { .leaf = &block };
	return add_short_stack(profile, &profile->metrics[METRIC_BLOCKS], frames, count);
}

void profile_end_input(struct profile *profile)
{
	for (size_t i = 0; i < METRIC_KINDS; i++) {
		profile->metrics[i].settled = profile->metrics[i].records.count;
		profile->metrics[i].expected = 0;
	}
}

enum metric_kind profile_arc_kind(const struct profile *profile)
{
	bool only_sampled = profile->metrics[METRIC_SAMPLED_ARCS].records.count &&
			    !profile->metrics[METRIC_CALLS].records.count;
	return only_sampled ? METRIC_SAMPLED_ARCS : METRIC_CALLS;
}

static bool outranks(const struct event *a, const struct event *b)
{
	if (a->type.is_preferred != b->type.is_preferred)
		return a->type.is_preferred;
	return a->count != b->count ? a->count > b->count : strcmp(a->type.name, b->type.name) < 0;
}

const struct event *profile_main_event(const struct profile *profile)
{
	const struct event *best = NULL;
	for (size_t i = 0; i < profile->events.count; i++)
		if (!best || outranks(&profile->events.items[i], best))
			best = &profile->events.items[i];
	return best;
}

uint64_t profile_histogram_samples(const struct profile *profile)
{
	uint64_t total = 0;
	for (size_t i = 0; i < profile->histograms.count; i++)
		total += profile->histograms.items[i].total;
	return total;
}
