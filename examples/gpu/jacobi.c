/*
 * Heat spreading over a plate, as a first port to OpenACC often is: right, but slow.
 *
 *     gcc -g -O2 -fopenacc jacobi.c -o jacobi -lm
 *     lever record --openacc -- ./jacobi [SIZE [STEPS]]
 *     lever gpu trace.lever
 *
 * -DFIXED applies the fix that lever suggests.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double relax(const double *restrict grid, double *restrict next, long n)
{
	double change = 0;
#pragma acc parallel loop collapse(2) reduction(max                              \
						: change) copyin(grid [0:n * n]) \
	copy(next [0:n * n])
	for (long y = 1; y < n - 1; y++) {
		for (long x = 1; x < n - 1; x++) {
			long at = y * n + x;
			next[at] = (grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n]) / 4;
			double difference = fabs(next[at] - grid[at]);
			change = difference > change ? difference : change;
		}
	}
	return change;
}

static void accept(double *restrict grid, const double *restrict next, long n)
{
#pragma acc parallel loop collapse(2) copy(grid [0:n * n]) copyin(next [0:n * n])
	for (long y = 1; y < n - 1; y++) {
		for (long x = 1; x < n - 1; x++)
			grid[y * n + x] = next[y * n + x];
	}
}

int main(int argc, char **argv)
{
	long n = argc > 1 ? strtol(argv[1], NULL, 10) : 512;
	long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 100;
	if (n < 3 || n > 20000) {
		fprintf(stderr, "usage: jacobi [SIZE from 3 to 20000 [STEPS]]\n");
		return 2;
	}
	double *grid = calloc((size_t)(n * n), sizeof(*grid));
	double *next = calloc((size_t)(n * n), sizeof(*next));
	double change = 0;
	for (long x = 0; grid && next && x < n; x++)
		grid[x] = 100;

#ifdef FIXED
#pragma acc data copy(grid [0:n * n]) copyin(next [0:n * n])
#endif
	for (long step = 0; grid && next && step < steps; step++) {
		change = relax(grid, next, n);
		accept(grid, next, n);
	}
	if (grid && next)
		printf("the last step changed it by %.6f; near the edge it is %.6f\n", change,
		       grid[n + n / 2]);
	free(grid);
	free(next);
	return 0;
}
