# Copy this to .github/workflows/compile-time.yml, and set the variable LEVER_REPOSITORY to where
# lever's source is, as OWNER/NAME. The report informs, and never blocks a merge.
name: Compile times
on: pull_request

permissions:
  contents: read

concurrency:
  group: compile-time-${{ github.ref }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: project
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.LEVER_REPOSITORY }}
          path: lever
      - name: Build lever
        run: lever/dev deb
      - uses: actions/upload-artifact@v4
        with:
          name: lever
          path: lever/build/dev/*.deb
          retention-days: 1
      - name: Make the matrix
        id: matrix
        run: |
          matrix=$(lever/build/dev/bin/lever build matrix project/ci/compile-time.yaml)
          if [[ $(git -C project log -1 --format=%B) == *'[skip-compile-time-bench]'* ]]; then
            matrix='{"include": []}'
          fi
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  bench:
    name: ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.matrix).include[0] != null
    runs-on: ubuntu-latest
    continue-on-error: true
    permissions:
      contents: read
      pull-requests: write
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    env:
      CONFIG: ${{ toJSON(matrix) }}
      OUT: build/bench/compile_time
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The baseline has to be here too.
      - uses: actions/download-artifact@v4
        with:
          name: lever
          path: ${{ runner.temp }}
      - name: Install lever
        run: sudo apt-get update && sudo apt-get install -y ninja-build "$RUNNER_TEMP"/*.deb
      - name: Build both sides
        run: |
          field() { jq -r ".$1" <<<"$CONFIG"; }
          field slices_json >"$RUNNER_TEMP/slices.json"
          mapfile -t targets < <(field targets_json | jq -r '"--target=" + .[]')
          read -ra args <<<"$(field args)"
          lever build run --preset "$(field preset)" --build-dir build/bench "${targets[@]}" \
            --baseline-ref "$(field baseline_ref)" "${args[@]}" -- --slices "$RUNNER_TEMP/slices.json"
      - name: Write the comment
        env:
          URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        run: |
          lever build comment --summary "$OUT/event_reports/summary.json" --config "$CONFIG" \
            --artifacts-url "$URL" --output "$OUT/comment.md"
          lever build diff "$OUT/baseline_raw_traces" "$OUT/raw_traces" --format md >>"$GITHUB_STEP_SUMMARY"
      - name: Upload the reports, both sides' traces and the comment
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: compile-time-${{ matrix.id }}
          path: ${{ env.OUT }}
          retention-days: ${{ matrix.artifact_retention_days }}
      - name: Post it, and mark this config's earlier comments outdated
        # A fork's token cannot comment.
        if: matrix.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          MARKER: <!-- ${{ matrix.comment_header }} -->
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          earlier=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --jq \
            '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .node_id')
          gh pr comment "$NUMBER" --body-file "$OUT/comment.md"
          for id in $earlier; do
            gh api graphql --silent -f query="mutation {
              minimizeComment(input: {subjectId: \"$id\", classifier: OUTDATED}) { clientMutationId } }"
          done
