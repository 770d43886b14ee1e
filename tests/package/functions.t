  $ . "$TESTDIR/../env.sh"
  $ cat > app.cpp <<'EOF'
  > #include <csetjmp>
  > #include <dlfcn.h>
  > namespace app {
  > int leaf(int x) { return x + 1; }
  > int leaf(double x) { return (int)x; }
  > int middle(int x) { return leaf(x) + leaf(x) + leaf(1.0); }
  > void thrower() { throw 1; }
  > void passes() { thrower(); }
  > jmp_buf back;
  > void jumper() { longjmp(back, 1); }
  > }
  > int main(int argc, char **argv) {
  >   for (int i = 0; i < 2; i++)
  >     try { app::passes(); } catch (int) {}
  >   if (!setjmp(app::back)) app::jumper();
  >   for (int i = 1; i < argc; i++) {
  >     void *library = dlopen(argv[i], RTLD_NOW);
  >     ((void (*)())dlsym(library, "run"))();
  >     dlclose(library);
  >   }
  >   return app::middle(1) - 5;
  > }
  > EOF

A program that knows nothing of lever is traced by function, with names and lines. gcc reports
leaving a function by an exception; clang does not, so there it shows as unfinished.

  $ g++ -O2 -g -finstrument-functions app.cpp -o app; record --functions -- ./app; tree trace.lever
  main x1
  | app::jumper() x1 (1 unfinished)
  | app::middle(int) x1
  | | app::leaf(double) x1
  | | app::leaf(int) x2
  | app::passes() x2
  | | app::thrower() x2
  $ columns 1,11,12 --filter 'leaf|main' trace.lever | sed "s|$PWD/||"
  app::leaf(double),app.cpp,5
  app::leaf(int),app.cpp,4
  main,app.cpp,12
  $ clang++ -g -no-pie -finstrument-functions app.cpp -o app-clang
  $ record --functions -- sh -c ./app-clang; tree trace.lever
  main x1
  | app::jumper() x1 (1 unfinished)
  | app::middle(int) x1
  | | app::leaf(double) x1
  | | app::leaf(int) x2
  | app::passes() x2 (2 unfinished)
  | | app::thrower() x2 (2 unfinished)
  $ columns 11,12 --filter middle trace.lever | sed "s|$PWD/||"
  app.cpp,6

Depth and filters apply while recording, so what they leave out takes no space.

  $ record --functions --depth 1 -- ./app; tree trace.lever
  main x1
  $ record --functions --filter 'leaf|main' --exclude double -- ./app; tree trace.lever
  main x1
  | app::leaf(int) x2
  $ record --functions --exclude '^main|passes|jumper' --depth 1 -- sh -c './app & ./app; wait'; tree trace.lever
  app::middle(int) x2
  app::thrower() x4

A library that takes the place of an unloaded one keeps its own names.

  $ for name in one two; do
  >   echo "static void $name(void) {} void run(void) { $name(); }" > $name.c
  >   gcc -g -shared -fPIC -finstrument-functions $name.c -o $name.so
  > done
  $ record --functions --filter 'one|two' -- ./app ./one.so ./two.so ./one.so; tree trace.lever
  one x2
  two x1

Names are in the trace, so it outlasts the program. If the recorder did not live to store them,
they are looked up when it is read, but never in another build.

  $ cp app kept; record --functions -- ./kept; rm kept; counts --filter main trace.lever
  main,1,0
  $ quietly record --functions -- sh -c './app; kill -KILL $PPID'; counts --filter main trace.lever
  main,1,0
  $ cp app-clang app; counts trace.lever | head -n 1
  lever: warning: trace.lever: found no name for 7 functions; the program was stripped, rebuilt or removed
  app+0x*,*,* (glob)

Functions and zones nest with each other, with either library, and in a static program.

  $ printf '#include <lever/lever.h>\nvoid f(void) {}\nint main(void) { LEVER_ZONE("zone"); f(); }\n' > mixed.c
  $ for link in "-llever -Wl,-rpath,$BUILD/lib" -l:liblever.a '-static -llever'; do
  >   gcc -finstrument-functions -I"$SOURCE/include" mixed.c -L"$BUILD/lib" $link -o mixed
  >   record --functions -- ./mixed; tree trace.lever | xargs
  > done | uniq -c
        3 main x1 | zone x1 | | f x1

Without the compiler's flag, lever says what is missing.

  $ lever record --functions -- true
  lever: recorded no zones in trace.lever
  lever: next: compile the program with -finstrument-functions; a static one also has to link liblever.a
  $ gcc -I"$SOURCE/include" mixed.c -L"$BUILD/lib" -l:liblever.a -o mixed; record --functions -- ./mixed
  lever: warning: no functions: compile the program with -finstrument-functions; * (glob)
