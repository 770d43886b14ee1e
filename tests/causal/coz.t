A program built with coz.h runs unchanged, and Coz's viewer reads the result.

  $ . "$TESTDIR/env.sh"
  $ viewer=/usr/share/coz-profiler/viewer/js/profile.js
  $ need node; need_file /usr/include/coz.h $viewer
  $ cat > old.c <<'END'
  > #include <coz.h>
  > #include <unistd.h>
  > int main(void) {
  >   if (fork()) return pause();
  >   for (;;) {
  >     COZ_BEGIN("request");
  >     for (volatile int i = 0; i < 200000; i++);
  >     COZ_END("request");
  >     COZ_PROGRESS;
  >   }
  > }
  > END
  $ cc -O2 -g old.c -o old
  $ for output in profile.coz profile.jsonl; do
  >   lever causal run -o $output --fixed-line old.c:7 --duration 1.5s --experiment-time 10ms --- ./old 2>/dev/null
  >   node -e "$(cat $viewer)"'
  >     const text = require("fs").readFileSync(process.argv[1], "utf8");
  >     const [line] = new Profile(text, null, null, null, console.log).getSpeedupData(2);
  >     console.log(line.name.replace(/.*\//, ""), line.progress_points.map(p => p.name).sort().join(" "))' $output
  > done
  old.c:7 old.c:9 request
  old.c:7 old.c:9 request
  $ targets '"\(.progress) \(.metric) \(.gain > 0.2)"' | sort
  old.c:9 throughput true
  request latency true
