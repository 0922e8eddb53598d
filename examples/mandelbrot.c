// Draws the Mandelbrot set on four threads and prints it small.
//
//	cc -O2 -g -pg -pthread mandelbrot.c -o mandelbrot
//	arcprof record ./mandelbrot
//	arcprof report --by thread
//
// Each thread takes one band of rows, and the report shows what is wrong with that: the middle
// bands hold nearly all the work.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for pthread_setname_np.
#endif
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define NOT_INLINED __attribute__((noinline))

enum { WIDTH = 1440, HEIGHT = 960, MOST_STEPS = 1000, THREADS = 4, COLUMNS = 72, LINES = 24 };

static int steps[HEIGHT][WIDTH];

NOT_INLINED static int steps_to_escape(double real, double imaginary)
{
	double x = 0;
	double y = 0;
	int step = 0;
	for (; step < MOST_STEPS && x * x + y * y <= 4; step++) {
		double next_x = x * x - y * y + real;
		y = 2 * x * y + imaginary;
		x = next_x;
	}
	return step;
}

NOT_INLINED static void draw_row(int row)
{
	for (int column = 0; column < WIDTH; column++)
		steps[row][column] =
			steps_to_escape(3.0 * column / WIDTH - 2.2, 2.4 * row / HEIGHT - 1.2);
}

static void *draw_band(void *number)
{
	int band = *(int *)number;
	char name[16];
	snprintf(name, sizeof(name), "band %d", band);
	pthread_setname_np(pthread_self(), name);
	for (int row = band * HEIGHT / THREADS; row < (band + 1) * HEIGHT / THREADS; row++)
		draw_row(row);
	return NULL;
}

NOT_INLINED static char shade(int top, int left)
{
	static const char shades[] = " .:-=+*#%@";
	int sum = 0;
	for (int row = top; row < top + HEIGHT / LINES; row++)
		for (int column = left; column < left + WIDTH / COLUMNS; column++)
			sum += steps[row][column];
	size_t level = 0;
	for (int mean = sum / (HEIGHT / LINES * WIDTH / COLUMNS); mean > 2; mean /= 2)
		level++;
	return shades[level];
}

int main(void)
{
	pthread_t threads[THREADS];
	int bands[THREADS];
	for (int i = 0; i < THREADS; i++) {
		bands[i] = i;
		int failure = pthread_create(&threads[i], NULL, draw_band, &bands[i]);
		if (failure) {
			fprintf(stderr, "cannot start a thread: %s\n", strerror(failure));
			return 1;
		}
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int top = 0; top < HEIGHT; top += HEIGHT / LINES) {
		for (int left = 0; left < WIDTH; left += WIDTH / COLUMNS)
			putchar(shade(top, left));
		putchar('\n');
	}
	return 0;
}
