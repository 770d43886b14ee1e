The progress points of coz.h are counted, on one thread after another.

  $ . "$TESTDIR/env.sh"; need_outside_sampler; need_file /usr/include/coz.h
  $ cat > old.c <<'END'
  > #include <coz.h>
  > #include <pthread.h>
  > #include <unistd.h>
  > static void *serve(void *unused) {
  >   for (int i = 0; i < 100; i++) { usleep(1000); COZ_PROGRESS_NAMED("served"); }
  >   return unused;
  > }
  > int main(void) { pthread_t first; pthread_create(&first, 0, serve, 0); pthread_join(first, 0); serve(0); }
  > END
  $ cc -O1 -pthread old.c -o old; record_waits ./old
  $ query "select name, sum(amount) from syncs where op = 'progress' group by 1"
  served,200
