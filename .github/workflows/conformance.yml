name: Newest agents

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  latest:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - name: Allow the user namespaces that keep each agent offline
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Ask the newest releases, and fail if an answer has changed
        shell: bash # Naming it turns on pipefail.
        run: make --silent conformance LATEST=1 | tee changes.txt
      - name: Show the report on the run's page
        if: ${{ !cancelled() }}
        run: sed 's/^/    /' changes.txt >> "$GITHUB_STEP_SUMMARY"
