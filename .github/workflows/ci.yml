name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ${{ matrix.os }}
    # macOS and Windows are untested so far. Their results are shown, and block nothing.
    continue-on-error: ${{ matrix.os != 'ubuntu-latest' }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PYTHON: python
      PYTHONUTF8: ${{ matrix.os == 'windows-latest' && '1' || '' }} # For the tests' own files.
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest]
        python: ["3.11", "3.12", "3.13", "3.14"]
        include:
          - { os: macos-latest, python: "3.14" }
          - { os: windows-latest, python: "3.14" }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the shells whose completion is tested
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes fish zsh
      - name: Install make
        if: runner.os == 'Windows'
        run: choco install make --no-progress --yes
      - run: .ci/run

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
