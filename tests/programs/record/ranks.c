// An MPI job in which rank R does R + 1 parts of the work. The library's few functions are
// declared here, so that linting needs no MPI.
#include "scenario.h"

int MPI_Init(int *count, char ***values);
int MPI_Finalize(void);

KEEP static void solve(void)
{
	BURN(60);
}

int main(int count, char **values)
{
	CHECK(MPI_Init(&count, &values) == 0);
	const char *rank = getenv("PMI_RANK");
	CHECK(rank);
	for (long i = strtol(rank, NULL, 10); i >= 0; i--)
		solve();
	return MPI_Finalize();
}
