# Copy this to .github/workflows/ in your server's repository. Set the repository variable
# RESPCHECK_GIT to respcheck's git URL, and change the two lines that build and start your server.
name: respcheck

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$RESPCHECK_GIT" respcheck
        env:
          RESPCHECK_GIT: ${{ vars.RESPCHECK_GIT }}
      - run: make
      - run: respcheck check --spawn './my-server --port {port} --dir {dir}' --time 2m --known known.toml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: respcheck
          path: respcheck-out
