# Builds the sdist, and from it the wheels, each of which must pass the tests. It publishes nothing.
# What is built, and how it is tested, is under [tool.cibuildwheel] in pyproject.toml.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version

      - name: Install the tools
        run: |
          python -m pip install 'pip>=25.1'
          python -m pip install --group release

      - name: Build the sdist
        run: python -m build --sdist --outdir dist

      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: ls "dist/gramian-${GITHUB_REF_NAME#v}.tar.gz"

      # From the sdist, so that a file which it lacks stops the release.
      - name: Build and test the wheels
        run: python -m cibuildwheel --output-dir dist dist/*.tar.gz

      - uses: actions/upload-artifact@v6
        with:
          name: packages
          path: dist/
          if-no-files-found: error
