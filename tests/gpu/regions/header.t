Not for sanitized builds: it compiles its programs without a sanitizer.

  $ . "$TESTDIR/env.sh"
  $ cat > all.c <<'EOF'
  > #include <lever/device.h>
  > enum { A, B, C };
  > static uint32_t memory[1000];
  > int main(int argc, char **argv) {
  >   struct lever_launch launch = lever_launch_of(argv[0], "a,b,c");
  >   double x = argc;
  >   lever_launch_begin(&launch, memory, lever_buffer_size(10));
  >   LEVER_KERNEL(memory);
  >   LEVER_REGION_BEGIN(A); LEVER_LOOP_BEGIN(B); LEVER_SUM(C);
  >   for (int i = 0; i < 3; i++) { LEVER_LOOP_STEP(B); LEVER_SUM_BEGIN(C); x *= 2; LEVER_KEEP(x); LEVER_SUM_END(C); }
  >   LEVER_SUM_SAVE(C); LEVER_LOOP_END(B); LEVER_REGION_END(A);
  >   lever_launch_end(&launch, memory);
  >   return x < 8 || x > 8;
  > }
  > EOF
  $ strict="-O1 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror -I$SOURCE/include"

The header is clean C99 and C++11. Disabled, it needs no library and leaves no trace of itself.

  $ for compiler in 'gcc -std=c99' 'clang -std=c99' 'g++ -xc++ -std=c++11 -Wold-style-cast' \
  >     'clang++ -xc++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant'; do
  >   $compiler $strict all.c -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -llever -o on && record -- ./on
  >   ask '[.regions[].count] | add'
  >   $compiler $strict -DLEVER_DISABLE all.c -o off && ./off && objdump -d off | grep -c -e lever -e rdtsc -e cntvct
  > done | xargs
  5 0 5 0 5 0 5 0
