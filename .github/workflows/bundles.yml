# Untried: this workflow has not run yet, and neither have the Windows and macOS bundles that it builds.
name: Bundles
on:
  workflow_dispatch:
  push:
    tags: ["v*"]
jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Linux needs Qt's libraries, and has CUDA in its default torch
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libegl1 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0
          pip install "torch<2.17" torchvision --index-url https://download.pytorch.org/whl/cpu
      - run: pip install ".[bundle]"
      - run: python packaging/build_bundle.py
      - name: Analyse the sample with the bundle
        run: |
          cp -r resources/sample photos
          dist/fundus-viewer/fundus-viewer analyze photos --csv report.csv
          grep ',retina.jpg,automatic,' report.csv
      - name: Pack it, keeping permissions and links
        run: tar -czf "fundus-viewer-$RUNNER_OS.tar.gz" -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: fundus-viewer-${{ runner.os }}
          path: "*.tar.gz"
