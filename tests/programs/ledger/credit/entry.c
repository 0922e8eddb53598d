#include "../ledger.h"

__attribute__((noinline)) static void post(unsigned amount, unsigned fee)
{
	spin(amount + fee);
	balance += fee;
}

void credit(unsigned amount)
{
	post(amount, 2);
	balance += amount;
}
