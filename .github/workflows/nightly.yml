name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  campaign:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target: [engine, sim, redis-8.8.0, valkey-9.1.0]
        shard: [0, 1, 2, 3]
    env:
      TARGET: ${{ matrix.target }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
      - name: Run one shard
        run: |
          case $TARGET in
            engine) job=(check) ;;
            sim) job=(sim) ;;
            *) job=(check --spawn "$(scripts/install-peer "$TARGET")/${TARGET%-*}-server --port {port} --bind 127.0.0.1 --save ''") ;;
          esac
          cargo run --release --locked -- "${job[@]}" --seed "$GITHUB_RUN_ID" --shard "$SHARD/4" --time 30m
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.target }}-${{ matrix.shard }}
          path: respcheck-out

  report:
    needs: campaign
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: [engine, sim, redis-8.8.0, valkey-9.1.0]
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-${{ matrix.target }}-*
          path: shards
      - run: cargo run --locked -- report shards/*
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.target }}
          path: respcheck-out

  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target: [glob, hyperloglog, log, plans, reply_parser, request_parser, script_parser, structures]
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install nightly --profile minimal
      - run: cargo install cargo-fuzz --locked
      - run: RUSTUP_TOOLCHAIN=nightly scripts/fuzz 1800 "$TARGET"
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: fuzz-${{ matrix.target }}
          path: fuzz/artifacts
