# Copy this to .github/workflows/. It expects the configs in stencils/, their winners in
# baseline.json, and stenciltune as the submodule third_party/stenciltune.
name: stencils
on: [push, pull_request]

jobs:
  # Wrong results and new spills. It lists the timings that need a GPU.
  without-gpu:
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    steps:
      - run: apt-get update && apt-get install -y git
      - uses: actions/checkout@v4
        with: {submodules: true}
      - run: >
          third_party/stenciltune/scripts/run check --baseline baseline.json stencils/
          --device cpu --markdown "$GITHUB_STEP_SUMMARY"

  on-gpu:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - run: >
          third_party/stenciltune/scripts/run check --baseline baseline.json stencils/
          --markdown "$GITHUB_STEP_SUMMARY" --junit check.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: check, path: check.xml}
