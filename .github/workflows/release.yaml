name: Release

on:
  push:
    tags: ["v*"]
  # Builds and checks, but publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      # Each binary is built where it can also be run.
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, file: flowgate-linux-x64 }
          - {
              runner: ubuntu-24.04-arm,
              target: aarch64-unknown-linux-gnu,
              file: flowgate-linux-arm64,
            }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, file: flowgate-macos-x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, file: flowgate-macos-arm64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, file: flowgate-windows-x64.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    env:
      TARGET: ${{ matrix.target }}
      BINARY: dist/${{ matrix.file }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno task compile --target "$TARGET" --output "$BINARY"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" version | cut -d " " -f 2)" = "${GITHUB_REF_NAME#v}"
      - name: Call a tool in the worker
        run: |
          echo "servers: {home: {builtins: {echo_tool: {}}}}" > flowgate.yaml
          test "$("$BINARY" call echo_tool '{"message": "hello"}')" = HELLO
      - name: Run the main job against Node-RED
        # It sends SIGHUP, which Windows lacks.
        if: runner.os != 'Windows'
        run: FLOWGATE_BINARY="$BINARY" deno task test:binary
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.file }}
          path: ${{ env.BINARY }}
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum flowgate-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes flowgate-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
