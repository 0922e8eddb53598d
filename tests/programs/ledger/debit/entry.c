#include "../ledger.h"

__attribute__((noinline)) static void check(unsigned amount)
{
	spin(amount);
	balance++;
}

void debit(unsigned amount)
{
	check(amount);
	check(amount + 1);
	balance -= amount;
}
