name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Make room for the environment
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - name: Let the tests make their own namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        if: github.event_name == 'push' || github.event_name == 'pull_request'
      - run: ./dev test --all
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
