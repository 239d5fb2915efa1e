version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        reference:
          list-mode: lax
          files: ["**/reference/**", "!$test"]
          allow: [github.com/gtp-conform/gtp-conform/reference]
          deny:
            - pkg: github.com/gtp-conform/gtp-conform
              desc: the reference stands alone
        verifiers:
          files:
            - "**/reference/{canon,gtp,httpsig,receipt,replay,webbotauth}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/gomodule/redigo
              desc: Redis belongs in a leaf package
            - pkg: github.com/jackc
              desc: Postgres belongs in a leaf package
            - pkg: github.com/modelcontextprotocol
              desc: the MCP SDK belongs in a leaf package
        data:
          list-mode: lax
          files: ["**/features/*.go", "**/vectors/*.go", "**/runner/core/*.go", "**/internal/text/**", "!$test"]
          allow: [github.com/gtp-conform/gtp-conform/reference, github.com/gtp-conform/gtp-conform/internal/text]
          deny:
            - pkg: github.com/gtp-conform/gtp-conform
              desc: embedded data, the core types and the text helpers are leaves
        reports:
          list-mode: lax
          files: ["**/reports/**", "!$test"]
          allow: [github.com/gtp-conform/gtp-conform/runner/core, github.com/gtp-conform/gtp-conform/internal/text]
          deny:
            - pkg: github.com/gtp-conform/gtp-conform
              desc: renderers know only the core types
        runner:
          files: ["**/runner/**", "!$test"]
          deny:
            - pkg: github.com/gtp-conform/gtp-conform/fuzz
              desc: the fuzzer stands on the runner, not the other way round
        machinery:
          list-mode: lax
          files:
            - "**/internal/{carrier,engine,forge,target}/**"
            - "**/internal/suite/*.go"
            - "**/internal/suite/{casefile,fixtures,grammar,scenario}/**"
            - "**/{fuzz,reports}/*.go"
            - "!$test"
          allow:
            - github.com/gtp-conform/gtp-conform/internal/suite/casefile
            - github.com/gtp-conform/gtp-conform/internal/suite/grammar
          deny:
            - pkg: github.com/gtp-conform/gtp-conform/internal/suite/
              desc: only a protocol's folder and the list of suites know that protocol
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: github.com/gtp-conform/gtp-conform/internal/target
              desc: the engine knows targets only by the core interfaces
        targets:
          files: ["**/internal/target/**", "**/internal/suite/**", "!$test"]
          deny:
            - pkg: github.com/gtp-conform/gtp-conform/internal/engine
              desc: the engine calls suites and targets, not the other way round
        gtp-check:
          list-mode: strict
          files: ["**/cmd/gtp-check/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/gtp-conform/gtp-conform/reference/gtp
            - github.com/gtp-conform/gtp-conform/reference/replay

formatters:
  enable: [gofmt, goimports]
