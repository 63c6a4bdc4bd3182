# Copy to .github/workflows/, and set the two paths under `env`.
name: opgrid nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      fresh:
        description: Ignore the baseline, and make this run the new one
        type: boolean
        default: false

permissions:
  contents: read

# Each night needs the baseline that the one before leaves.
concurrency: opgrid-nightly

env:
  OPGRID: ./opgrid
  SUITE: examples/nightly.yaml

jobs:
  nightly:
    runs-on: ubuntu-latest
    steps:
      - name: Keep compiled code with the compiler
        run: echo "CCACHE_DIR=$HOME/.cache/opgrid/ccache" >> "$GITHUB_ENV"

      - uses: actions/checkout@v4
        with:
          lfs: true
          submodules: true

      - name: Restore the compiler and the toolchains
        id: tools
        uses: actions/cache/restore@v4
        with:
          path: ~/.cache/opgrid
          key: opgrid-tools-${{ hashFiles('**/environment.yml', '**/*.cc', '**/*.h', env.SUITE) }}
          restore-keys: opgrid-tools-

      - name: Restore the last complete night
        if: ${{ !inputs.fresh }}
        uses: actions/cache/restore@v4
        with:
          path: baseline.json
          key: opgrid-baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: opgrid-baseline-

      - name: Run the suite
        id: suite
        run: |
          baseline=()
          if [[ -f baseline.json ]]; then baseline=(--baseline baseline.json); fi
          status=0
          "$OPGRID" submit --suite "$SUITE" "${baseline[@]}" --recheck 5% \
            --json reports/report.json --html reports/report.html --junit reports/junit.xml \
            --markdown reports/summary.md || status=$?
          if [[ -f reports/summary.md ]]; then cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"; fi
          # A night with regressions is complete too. One with status 2 or 3 is not.
          if ((status <= 1)) && [[ -f reports/report.json ]]; then
            cp reports/report.json baseline.json
            echo complete=true >> "$GITHUB_OUTPUT"
          fi
          exit "$status"

      - name: Keep the reports
        if: ${{ always() }}
        uses: actions/upload-artifact@v4
        with:
          name: opgrid-reports-${{ github.run_attempt }}
          path: reports/
          retention-days: 90

      - name: Make this night the baseline
        if: ${{ !cancelled() && steps.suite.outputs.complete }}
        uses: actions/cache/save@v4
        with:
          path: baseline.json
          key: opgrid-baseline-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Keep the compiler and the toolchains
        if: ${{ !cancelled() && steps.suite.outputs.complete && steps.tools.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/opgrid
          key: ${{ steps.tools.outputs.cache-primary-key }}
