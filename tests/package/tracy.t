  $ . "$TESTDIR/env.sh"
  $ cat > game.cpp <<'EOF'
  > #include <tracy/Tracy.hpp>
  > #include <mutex>
  > struct World { TracyLockable(std::mutex, lock); void update(); };
  > void World::update() {
  >   ZoneScoped;
  >   std::lock_guard<LockableBase(std::mutex)> held(lock);
  >   LockMark(lock);
  >   { ZoneScopedNC("physics", tracy::Color::Red); ZoneValue(3); ZoneName("bodies", 4); }
  > }
  > int main(int argc, char **argv) {
  >   tracy::SetThreadName("loop");
  >   World world;
  >   for (int frame = 0; frame < 3; frame++) {
  >     ZoneNamedN(never, "inactive", argc > 5);
  >     ZoneTransientN(made, argv[1], true);
  >     world.update();
  >     TracyPlot("frame number", int64_t(frame));
  >     FrameMark;
  >   }
  >   TracyMessage("done here", 4);
  >   return argc > 5 && argv[0];
  > }
  > EOF
  $ cat > game.c <<'EOF'
  > #include <tracy/TracyC.h>
  > int main(void) {
  >   TracyCZone(whole, 1)
  >   TracyCZoneN(part, "part", 1);
  >   TracyCZoneText(part, "x", 1);
  >   TracyCZoneEnd(part);
  >   TracyCPlotI("items", 7);
  >   TracyCFrameMarkNamed("tick")
  >   TracyCZoneEnd(whole)
  >   return 0;
  > }
  > EOF
  $ cmake --install "$BUILD" --prefix "$PWD/prefix" >/dev/null; export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
  $ strict='-Wall -Wextra -Wshadow -Wconversion -Werror'

Programs that are marked up for Tracy build with no edits. A frame mark is a progress point.

  $ g++ -std=c++11 $strict -Wold-style-cast game.cpp $(pkg-config --cflags --libs lever-tracy) -o game
  $ lever profile -o trace.lever -- ./game level 2>/dev/null; tree trace.lever
  level x3
  | void World::update() x3
  | | physics x3
  | | | bodi x3
  $ lever summary --format json trace.lever | jq -c '[.tables.counters[] | .name, .last], [.tables.marks[] | .name, .count]'
  ["frame number",2]
  ["frame",3,"done",1]
  $ lever sql --format csv trace.lever "select name, sum(amount) as visits from syncs where op = 'progress'"
  name,visits
  frame,3

A project's own find_package(Tracy) can be led to lever.

  $ printf 'cmake_minimum_required(VERSION 3.16)\nproject(game C)\nfind_package(Tracy REQUIRED)\nadd_executable(game game.c)\ntarget_link_libraries(game Tracy::TracyClient)\n' > CMakeLists.txt
  $ cmake -B out -DTracy_DIR="$PWD/prefix/lib/cmake/lever/tracy" -DCMAKE_C_FLAGS="-std=c99 $strict" >/dev/null && cmake --build out >/dev/null
  $ record -- out/game; tree trace.lever
  main x1
  | part x1

Without TRACY_ENABLE, as with Tracy, nothing is left and no library is needed.

  $ clang $strict -Iprefix/include/lever/compat game.c -o off && nm off | grep -c lever
  0
  [1]
  $ for define in -DTRACY_ENABLE -UTRACY_ENABLE; do clang++ $strict $define -Iprefix/include/lever/compat -fsyntax-only game.cpp; done
