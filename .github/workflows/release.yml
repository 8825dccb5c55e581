name: Release

on:
  push:
    tags: ["v*.*.*"]

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: astral-sh/setup-uv@v7
      - name: Check that the tag matches pyproject.toml
        run: |
          version="v$(uv version --short)"
          if [ "$GITHUB_REF_NAME" != "$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but pyproject.toml says $version."
            exit 1
          fi
      - run: uv build
      - uses: actions/upload-artifact@v7
        with:
          name: package
          path: dist/popup_mcp-*

  test:
    needs: package
    uses: ./.github/workflows/test.yml

  executable:
    needs: package
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    strategy:
      matrix:
        include:
          - { platform: macos-x64, runner: macos-15-intel }
          - { platform: macos-arm64, runner: macos-15 }
          - { platform: windows-x86_64, runner: windows-latest }
          # An older system in a container, because the executable needs a glibc as new as the one it was built with.
          - { platform: linux-x86_64, runner: ubuntu-24.04, container: "ubuntu:22.04" }
    steps:
      - name: Install what the bare container lacks
        if: matrix.container
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.12"
          activate-environment: true
      - name: Install the libraries that the executable carries
        if: runner.os == 'Linux'
        run: python scripts/setup.py release
      - run: uv pip install -c constraints.txt -e . --group release
      - run: python -m scripts.release ${{ matrix.platform }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist/popup-mcp-v*

  publish:
    needs: [test, executable]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
