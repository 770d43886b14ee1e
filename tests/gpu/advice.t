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
