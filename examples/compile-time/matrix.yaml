# Copy this to ci/compile-time.yaml. `lever build matrix` turns each config into a job.
compile_time:
  pull_request:
    - id: headers
      name: Public headers
      # lever only passes these two on. They are for choosing a runner or a container.
      gpu: none
      launch_args: clang
      baseline_ref: origin/main
      preset: dev
      targets: [all]
      args: --repeat 3
      slices:
        - id: units
          title: Whole translation units
          filter: total-compilation
          timing: inclusive
          sort: total
          top: 15
          threshold: 1.0
        - id: headers
          title: Headers, by their own time
          filter: file-processing
          timing: exclusive
          sort: total
          top: 15
          threshold: 0.2
        - id: templates
          title: Templates
          filter: template-instantiation
          scope_filter: ""
          timing: inclusive
          sort: total
          top: 15
          threshold: 0.2
