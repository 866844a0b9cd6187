name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      PYTHON: python
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the shells whose completion is tested
        run: sudo apt-get update && sudo apt-get install --yes fish zsh
      - run: .ci/run

  # The tests alone: `check` has linted the code for all three systems.
  other-systems:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, options: "" }
          - { os: windows-latest, options: "" }
          # A runner may make links. Most users of Windows may not, and get copies.
          - { os: windows-latest, options: --no-links tests/install tests/changes }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install --quiet --editable ".[dev]"
      - run: python -m pytest -n auto -q ${{ matrix.options }}

  lowest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test-lowest
