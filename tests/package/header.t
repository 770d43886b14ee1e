  $ . "$TESTDIR/../env.sh"
  $ cat > all.c <<'EOF'
  > #include <lever/lever.h>
  > int main(int argc, char **argv) {
  >   const char *name = argv[0];
  >   int only_for_lever = argc;
  >   lever_session_begin("all", "all.lever");
  >   LEVER_FUNCTION();
  >   LEVER_ZONE("one"); LEVER_ZONE("same line");
  >   LEVER_ZONE_DYNAMIC(name);
  >   LEVER_TIMER("timer");
  >   LEVER_TIMER_AS(early, name);
  >   if (argc) LEVER_BEGIN("explicit"); else LEVER_MARK("mark");
  >   LEVER_COUNTER("counter", only_for_lever);
  >   LEVER_FLOW_BEGIN(1); LEVER_FLOW_END(1);
  >   LEVER_THREAD_NAME(name);
  >   LEVER_END();
  >   LEVER_TIMER_STOP(early);
  >   return LEVER_TIMER_STOP(early) != 0;
  > }
  > EOF
  $ strict="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror -I$SOURCE/include"
  $ link="-L$BUILD/lib -Wl,-rpath,$BUILD/lib -llever"

The header is clean C99 and C++11. Disabled, it needs no library and leaves no trace of itself.

  $ for compiler in 'gcc -std=c99' 'clang -std=c99' 'g++ -xc++ -std=c++11 -Wold-style-cast' \
  >     'clang++ -xc++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant'; do
  >   $compiler $strict all.c $link -o on && ./on 2>/dev/null && counts all.lever | wc -l
  >   rm all.lever; $compiler $strict -DLEVER_DISABLE all.c -o off && ./off && nm off | grep -c lever
  >   test ! -e all.lever || echo recorded while disabled
  > done | xargs
  5 0 5 0 5 0 5 0

A name that is no literal is refused, since only its first value would be kept.

  $ for name in '"literal"' s; do
  >   printf '#include <lever/lever.h>\nvoid f(const char *s) { LEVER_ZONE(%s); }\n' $name |
  >     g++ -xc++ -I"$SOURCE/include" -fsyntax-only - 2>/dev/null; echo $?
  > done
  0
  1

The libraries define nothing outside lever's prefixes, and need libc alone.

  $ nm -g --defined-only "$BUILD/lib/liblever.a" | awk 'NF == 3 && $3 !~ /^(lever|lvr)_/ { print $3 }'
  __cyg_profile_func_enter
  __cyg_profile_func_exit
  $ nm -D --defined-only "$BUILD/lib/liblever.so" | awk 'tolower($3) !~ /^lever_/'
  $ readelf -d "$BUILD/lib/liblever.so" | grep -o 'NEEDED.*' | grep -o '\[.*' | grep -v ld-linux
  [libc.so.6]

Fortran has begin and end.

  $ cat > main.f90 <<'EOF'
  > program main
  >   use lever
  >   character(len=20) :: name = "padded"
  >   call lever_begin("outer")
  >   call lever_begin(name)
  >   call lever_end()
  >   call lever_end()
  > end program
  > EOF
  $ gfortran -std=f2008 -Wall -Werror "$SOURCE/include/lever/lever.f90" main.f90 $link -o fortran
  $ record -- ./fortran; tree trace.lever
  outer x1
  | padded x1
