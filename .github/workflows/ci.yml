name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # The workspace's rust-version. The API check reads rustdoc's JSON, which changes with each release.
  RUSTUP_TOOLCHAIN: 1.95.0
  CARGO_INCREMENTAL: 0

jobs:
  linux:
    name: Linux
    runs-on: ubuntu-24.04
    # The tests are kept to Debian 12's software drivers, validation layers and Weston.
    container: rust:1.95.0-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # The API is compared with an earlier commit.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  no-gpu:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Windows, runner: windows-2025 }
          - { name: macOS, runner: macos-15 }
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal --component clippy
      - run: cargo clippy --workspace --all-targets --locked -- --deny warnings
      - name: Build every program and test
        run: cargo test --workspace --locked --no-run
      # These machines have no Vulkan 1.3 driver.
      - name: Run the tests that need no GPU
        run: cargo test --workspace --locked --exclude farfield-vk --exclude farfield-demos
