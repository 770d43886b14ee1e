Advice does not tell you to drop what the same run needed.

  $ . "$TESTDIR/env.sh"
  $ need gcc
  $ export LD_LIBRARY_PATH=$PROGRAMS/device
  $ cat >steps.c <<'END'
  > static float v[256], w[256];
  > int main(void)
  > {
  > #pragma acc data create(v) copyin(w)
  > 	for (int step = 0; step < 10; step++) {
  > 		v[1] = step % 2 ? 4 : 2;
  > 		v[8] = step % 2 ? 15 : 2;
  > #pragma acc update device(v)
  > #pragma acc parallel loop present(v, w)
  > 		for (int i = 0; i < 256; i++)
  > 			w[i] += v[i] * step;
  > #pragma acc update self(w)
  > 	}
  > }
  > END
  $ build_acc gcc steps steps.c && record --openacc -- ./steps

Only the first download brings nothing new. The two arrays that are uploaded in turn differ in just two values.

  $ rows findings '\(.kind) \(.count) of \(.out_of): \(.fix)' trace.lever
  unchanged_download 1 of 10: Keep this download, as the others are needed; skip it only when no kernel has changed the data

A line's other arrays are not dropped with the needless one. A data region that is there is not asked for again, and
async constructs that lack one are one finding, as blocking ones are.

  $ cat >regions.c <<'END'
  > static float fixed[16384], sum[32768], late[16384], inner[16384], in[16384], out[16384];
  > int main(void)
  > {
  > #pragma acc data copyin(fixed, sum)
  > 	for (int step = 1; step < 4; step++) {
  > #pragma acc parallel loop present(fixed, sum) copy(late) async
  > 		for (int i = 0; i < 16384; i++)
  > 			sum[i] += fixed[i] + ++late[i];
  > #pragma acc parallel loop copy(late) async
  > 		for (int i = 0; i < 16384; i++)
  > 			late[i] *= 2;
  > #pragma acc wait
  > 	}
  > 	for (int step = 1; step < 4; step++) {
  > #pragma acc data copy(inner)
  > #pragma acc parallel loop
  > 		for (int i = 0; i < 16384; i++)
  > 			inner[i]++;
  > 	}
  > #pragma acc parallel loop copy(in, out)
  > 	for (int i = 0; i < 16384; i++)
  > 		out[i] += in[i] + 1;
  > }
  > END
  $ build_acc gcc regions regions.c && record --openacc -- ./regions
  $ rows findings '\(.at) \(.count) of \(.out_of), \(.bytes): \(.fix)' trace.lever | sed 's/, with .*//' | sort
  regions.c:15 4 of null, 262144: Move this data region out of the loop that repeats it
  regions.c:20 1 of 2, 65536: Use copyin instead of copy, if no input makes a kernel change it; but only for this data, as the line copies more
  regions.c:6 10 of null, 655360: Add these arrays to the data region that begins at regions.c:4
