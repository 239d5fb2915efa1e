name: Conformance[[with .Variant]] ([[.]])[[end]]

on: [push, pull_request]

permissions:
  contents: read

jobs:
  gtp-conform:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: true
      - uses: [[.SetupAction]]
        with:
          [[.SetupInput]]
      # Install your verifier's dependencies here.
[[- with .Build]]
      - run: [[.]]
[[- end]]
      - uses: [[.Action]]
        with:
          [[.Kind]]: [[.Command]]
[[- with .NamedSuite]]
          suite: [[.]]
[[- end]]
[[- with .Profile]]
          args: --profile=[[.]]
[[- end]]
          known-failures: [[.KnownFailures]]
          reports: gtp-conform-reports
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: gtp-conform-reports
          path: gtp-conform-reports
