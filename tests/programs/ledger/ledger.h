// A program with known call counts: static functions, a function in a header, recursion, a cycle,
// a call through a pointer, and two source files of one base name.
#ifndef LEDGER_H
#define LEDGER_H

#ifndef WORK
#define WORK 20000
#endif

extern volatile unsigned balance;

__attribute__((noinline, unused)) static void spin(unsigned rounds)
{
	for (unsigned i = 0; i < rounds * WORK; i++)
		balance = balance * 3 + i;
}

void debit(unsigned amount);
void credit(unsigned amount);

#endif
