// Two number puzzles, solved the slow way so that there is something to profile.
#include <stdbool.h>
#include <stdio.h>

#define NOT_INLINED __attribute__((noinline))

enum { LIMIT = 3000000 };

NOT_INLINED static bool is_prime(unsigned number)
{
	for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return number > 1;
}

NOT_INLINED static unsigned collatz_steps(unsigned long long number)
{
	unsigned steps = 0;
	for (; number > 1; steps++)
		number = number % 2 ? 3 * number + 1 : number / 2;
	return steps;
}

NOT_INLINED static unsigned count_twins(void)
{
	unsigned twins = 0;
	for (unsigned number = 3; number < LIMIT; number += 2)
		twins += is_prime(number) && is_prime(number + 2);
	return twins;
}

NOT_INLINED static unsigned longest_chain(void)
{
	unsigned longest = 0;
	for (unsigned number = 1; number < LIMIT / 3; number++) {
		unsigned steps = collatz_steps(number);
		longest = steps > longest ? steps : longest;
	}
	return longest;
}

int main(void)
{
	printf("%u twin primes; the longest Collatz chain has %u steps\n", count_twins(),
	       longest_chain());
	return 0;
}
