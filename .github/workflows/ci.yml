name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # All that needs no public suite. .ci/run adds those, which are not in this repository.
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo codegen --check
      - run: cargo test --locked
      - run: pip install -r .ci/tools/requirements.txt && npm ci --prefix .ci/tools
      - run: PATH="$PWD/.ci/tools/node_modules/.bin:$PATH" cargo test --locked --test end_to_end -- --ignored
      - run: cargo test --locked --manifest-path examples/templates/Cargo.toml
      - run: .ci/installations
        env:
          CARGO_TARGET_DIR: ${{ github.workspace }}/target
