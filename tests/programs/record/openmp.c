// Threads that a library starts.
#include "scenario.h"

KEEP static void share(void)
{
	BURN(40);
}

int main(void)
{
#pragma omp parallel for num_threads(3)
	for (int i = 0; i < 6; i++)
		share();
	return 0;
}
