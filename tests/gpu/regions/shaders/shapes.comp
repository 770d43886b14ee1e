// Control flow of many shapes, in a workgroup whose width the pipeline sets.
#version 450
layout(local_size_x_id = 7, local_size_x = 4, local_size_y = 2) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Arguments { uint n; };
shared uint table[64];

// It is called within a loop, so its own is not outermost.
uint inner(uint x)
{
	for (uint i = 0; i < x % 3; i++)
		x = x * 5 + 3;
	return x;
}

uint search(uint x)
{
	for (uint i = 0; i < n; i++) {
		x = x * (2 * x + 1) + i;
		if (x % 16 == 0)
			return x + i;
	}
	return ~x;
}

void main()
{
	uint index = gl_WorkGroupID.x * 64 + gl_LocalInvocationIndex, x = data[index];
	for (uint i = 0; i < 4; i++) {
		table[gl_LocalInvocationIndex] = x;
		barrier();
		for (uint k = 0; k < n; k++)
			x += inner(table[(gl_LocalInvocationIndex + k) % (gl_WorkGroupSize.x * 2)]);
		barrier();
	}
	x = search(x);
	do {
		if (n == 0)
			break;
		uint left = n;
		while (true) {
			if (--left == 0)
				break;
			if (x % 2 == 0)
				continue;
			x = x * 3 + left;
		}
	} while (false);
	switch (index % 4) {
	case 0:
		do
			x = x * 7 + 1;
		while (x % 8 != 0 && x % 5 != 0);
		break;
	case 1:
		data[index] = x;
		return;
	}
	if (n > 100000)
		for (uint i = 0; i < n; i++)
			x ^= x << i;
	data[index] = x + 1;
}
