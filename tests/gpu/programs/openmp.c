/* Steps on an array, which with an argument stays on the device. */
#include <stdio.h>

#define N 16384

static float field[N], weights[N];

static void steps(void)
{
	for (int step = 0; step < 5; step++) {
#pragma omp target map(tofrom : field [0:N]) map(to : weights) // step
		for (int i = 0; i < N; i++)
			field[i] += weights[i];
	}
}

int main(int argc, char **argv)
{
	(void)argv;
	for (int i = 0; i < N; i++)
		weights[i] = (float)i;
	if (argc > 1) {
#pragma omp target enter data map(to : field, weights) // enter
		steps();
#pragma omp target update from(field) // update
#pragma omp target exit data map(delete : field, weights) // exit
		field[0]++;
	} else {
		steps();
	}
	printf("%g\n", field[N - 1]);
	return 0;
}
