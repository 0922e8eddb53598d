// A process's place in a parallel job, from its environment. `record` needs it to name its output,
// and the runtime because `arcprof record -- mpirun` starts many ranks.
#ifndef ARCPROF_RUNTIME_RANKS_H
#define ARCPROF_RUNTIME_RANKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** All zero is a process that is no rank. */
struct rank {
	uint32_t plus_one;
	uint32_t job_size; // 0 if the launcher does not say.
};

static inline bool rank_number(char *const *environment, const char *name, uint32_t *out)
{
	for (; name && environment && *environment; environment++) {
		size_t i = 0;
		while (name[i] && (*environment)[i] == name[i])
			i++;
		if (name[i] || (*environment)[i] != '=')
			continue;
		const char *first = *environment + i + 1;
		const char *digit = first;
		for (*out = 0; *digit >= '0' && *digit <= '9'; digit++)
			*out = *out * 10 + (uint32_t)(*digit - '0');
		return digit > first;
	}
	return false;
}

// A batch script is in no step, and the shell of `salloc` in one with a number from the very top.
static inline bool rank_is_in_slurm_step(char *const *environment)
{
	uint32_t step;
	return rank_number(environment, "SLURM_STEP_ID", &step) && step < UINT32_MAX - 15;
}

static inline struct rank rank_find(char *const *environment)
{
	// A launcher's ranks inherit the variables of one that it runs under. So those that run
	// under others come first, and those that schedulers set come last.
	static const struct {
		const char *rank, *size;
	} launchers[] = {
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
		{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE" },
		{ "PMI_ID", NULL }, // Hydra's, under -pmi-port.
		{ "PMI_RANK", "PMI_SIZE" },
		{ "PALS_RANKID", NULL },
		{ "PMIX_RANK", NULL },
	};
	struct rank rank = { 0 };
	uint32_t number;
	for (size_t i = 0; i < sizeof(launchers) / sizeof(*launchers); i++) {
		if (rank_number(environment, launchers[i].rank, &number)) {
			rank_number(environment, launchers[i].size, &rank.job_size);
			rank.plus_one = number + 1;
			return rank;
		}
	}
	if (rank_is_in_slurm_step(environment) &&
	    rank_number(environment, "SLURM_PROCID", &number)) {
		if (!rank_number(environment, "SLURM_STEP_NUM_TASKS", &rank.job_size))
			rank_number(environment, "SLURM_NTASKS", &rank.job_size);
		rank.plus_one = number + 1;
	}
	return rank;
}

#endif
