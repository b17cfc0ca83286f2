# Runs ci/nightly on a self-hosted runner with a GPU. It never runs for a pull request, since that
# would run strangers' code on the machine.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs on one GPU would spoil each other's times.
concurrency: plumbline-gpu

jobs:
  nightly:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # The records stay on the runner, outside the checkout, which is cleaned every night.
      - name: Check and time
        run: ci/nightly --report "$RUNNER_TEMP/report"

      - name: Show the summary
        if: ${{ !cancelled() }}
        run: |
          summary=$RUNNER_TEMP/report/summary.md
          if [ -f "$summary" ]; then cat "$summary" >>"$GITHUB_STEP_SUMMARY"; fi

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: ${{ runner.temp }}/report
