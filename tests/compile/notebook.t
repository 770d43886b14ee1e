Not for sanitized builds: it spends its time in Python.

  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"
  $ /usr/bin/python3 -c 'import nbclient, ipykernel' 2>/dev/null || skip 'Python has no nbclient, or no ipykernel'

The example notebook runs in a real kernel, on reports that have been moved since they were written.

  $ printf 'H|0|2000000|/r/a.h\nH|3000000|1000|/r/<b>.h\n' | nvcc_trace now/a.json /r/a.cu; echo 'H|0|500000|/r/a.h' | nvcc_trace old/a.json /r/a.cu
  $ lever build matrix "$TESTDIR/../../examples/compile-time/matrix.yaml" | jq -r '.include[0].slices_json' > slices.json
  $ lever build events now --baseline-dir old --repo-root /r --slices slices.json -o made/event_reports > /dev/null 2>&1
  $ mkdir -p headers/t; printf 'int a;\nint b;\n' > headers/t/a.h.ii; lever build tus --build-dir . --output-csv made/tu_summary.csv; mv made moved
  $ HOME=$PWD COMPILE_TIME=moved PATH=/usr/bin:$PATH /usr/bin/python3 - "$TESTDIR/../../examples/compile-time/reports.ipynb" 2> log <<'EOF' || cat log
  > import sys, nbclient, nbformat
  > notebook = nbclient.execute(nbformat.read(sys.argv[1], 4))
  > outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
  > print("".join(output.text for output in outputs if output.get("name") == "stdout"), end="")
  > charts = [output.data["text/html"] for output in outputs if "data" in output]
  > print(len(charts), "charts;", "&lt;b&gt;.h" in charts[1])
  > EOF
  Whole translation units: led by a.cu, with 3.001000
  Headers, by their own time: led by a.h, with 2.000000
  Change in units: led by a.cu, with 2.501000
  Change in headers: led by a.h, with 1.500000
  Lines: led by a.h, with 2
  5 charts; True
