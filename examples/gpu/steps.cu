/*
 * A CUDA loop that copies far more than it has to.
 *
 *     nvcc -O2 -g steps.cu -o steps
 *     lever record --cuda --nvtx -- ./steps [STEPS]
 *     lever gpu trace.lever
 */
#include <cstdio>
#include <cstdlib>
#include <nvtx3/nvToolsExt.h>
#include <vector>

__global__ void advance(float *position, const float *velocity, int count)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < count)
		position[i] += velocity[i];
}

static void check(cudaError_t error)
{
	if (error != cudaSuccess) {
		fprintf(stderr, "steps: %s\n", cudaGetErrorString(error));
		exit(1);
	}
}

int main(int argc, char **argv)
{
	const int count = 1 << 20, steps = argc > 1 ? atoi(argv[1]) : 100;
	const size_t bytes = count * sizeof(float);
	std::vector<float> position(count, 0), velocity(count, 0.5);
	float *device_position, *device_velocity;
	check(cudaMalloc(&device_position, bytes));
	check(cudaMalloc(&device_velocity, bytes));

	for (int step = 0; step < steps; step++) {
		nvtxRangePushA("step");
		check(cudaMemcpy(device_position, position.data(), bytes, cudaMemcpyHostToDevice));
		check(cudaMemcpy(device_velocity, velocity.data(), bytes, cudaMemcpyHostToDevice));
		advance<<<count / 256, 256>>>(device_position, device_velocity, count);
		check(cudaMemcpy(position.data(), device_position, bytes, cudaMemcpyDeviceToHost));
		nvtxRangePop();
	}
	printf("%g\n", position[0]);
	check(cudaFree(device_position));
	check(cudaFree(device_velocity));
	return 0;
}
