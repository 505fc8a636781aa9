# The README's test command, on each system. This workflow has not run yet.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      HF_HOME: ${{ github.workspace }}/build/huggingface
    steps:
      - name: Keep the line endings of the test data
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: build/huggingface
          key: models-${{ runner.os }}
      - run: python3 run.py pytest
        shell: bash
