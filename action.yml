name: gtp-conform
description: Check a verifier or signer of signed agent requests against its protocol.
branding:
  icon: check-circle
  color: green

inputs:
  adapter:
    description: A command that speaks for a library, in JSON lines. Give one of adapter, hook, gate, mcp, mcp-http and client.
  hook:
    description: A gtp-check style command, run once for each turn.
  gate:
    description: An HTTP gate, as a command or a URL.
  mcp:
    description: An MCP server, as a stdio command or a URL.
  mcp-http:
    description: A command that serves MCP on streamable HTTP, at /mcp on the port in PORT.
  client:
    description: A command that signs a request and sends it, run once for each case.
  suite:
    description: The suites to run, separated by commas. By default, those that the target can carry.
  known-failures:
    description: The file of failures that are accepted for now.
  strict:
    description: Whether warnings fail the job too, true or false.
    default: "false"
  quick:
    description: Whether to send only a small set of cases, which misses many ways in, true or false.
    default: "false"
  thorough:
    description: Whether to add the cases that take minutes, as for a nightly job, true or false.
    default: "false"
  reports:
    description: A folder to write report.json, junit.xml and report.html to.
  args:
    description: More arguments for `gtp-conform run`, one on each line, such as --with=body.
  working-directory:
    description: Where the target runs, and what paths are relative to.
    default: .

outputs:
  binary:
    description: The path of the gtp-conform that was built, for later steps.
    value: ${{ steps.build.outputs.binary }}

# Inputs reach the scripts only as variables, so that no input is ever read as shell code.
runs:
  using: composite
  steps:
    # A Go that the job has set up stays on its PATH: any recent one fetches the toolchain that go.mod needs.
    - id: go
      shell: bash
      run: command -v go >/dev/null || echo "missing=true" >>"$GITHUB_OUTPUT"
    - if: steps.go.outputs.missing == 'true'
      uses: actions/setup-go@v7
      with:
        go-version: stable
        cache: false

    - id: build
      name: Build gtp-conform
      shell: bash
      env:
        GOTOOLCHAIN: auto
        GOWORK: "off"
      run: |
        unset GOOS GOARCH
        binary="$RUNNER_TEMP/gtp-conform/gtp-conform$(go env GOEXE)"
        go build -C "$GITHUB_ACTION_PATH" -mod=readonly -o "$binary" ./cmd/gtp-conform
        echo "binary=$binary" >>"$GITHUB_OUTPUT"

    - id: run
      name: Run gtp-conform
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BINARY: ${{ steps.build.outputs.binary }}
        INPUT_ADAPTER: ${{ inputs.adapter }}
        INPUT_HOOK: ${{ inputs.hook }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_MCP: ${{ inputs.mcp }}
        INPUT_MCP_HTTP: ${{ inputs.mcp-http }}
        INPUT_CLIENT: ${{ inputs.client }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_KNOWN_FAILURES: ${{ inputs.known-failures }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_QUICK: ${{ inputs.quick }}
        INPUT_THOROUGH: ${{ inputs.thorough }}
        INPUT_REPORTS: ${{ inputs.reports }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        # With no target, run would test the built-in reference, and the job would be green by accident.
        if [ -z "$INPUT_ADAPTER$INPUT_HOOK$INPUT_GATE$INPUT_MCP$INPUT_MCP_HTTP$INPUT_CLIENT" ]; then
          echo "::error::gtp-conform needs one of the inputs adapter, hook, gate, mcp, mcp-http and client"
          exit 2
        fi
        args=()
        add() { if [ -n "$2" ]; then args+=("$1$2$3"); fi; }
        if [ "$INPUT_STRICT" != false ]; then add --strict= "$INPUT_STRICT"; fi
        if [ "$INPUT_QUICK" != false ]; then add --quick= "$INPUT_QUICK"; fi
        if [ "$INPUT_THOROUGH" != false ]; then add --thorough= "$INPUT_THOROUGH"; fi
        add --adapter= "$INPUT_ADAPTER"
        add --hook= "$INPUT_HOOK"
        add --gate= "$INPUT_GATE"
        add --mcp= "$INPUT_MCP"
        add --mcp-http= "$INPUT_MCP_HTTP"
        add --client= "$INPUT_CLIENT"
        add --suite= "$INPUT_SUITE"
        add --known-failures= "$INPUT_KNOWN_FAILURES"
        add --report=json: "$INPUT_REPORTS" /report.json
        add --report=junit: "$INPUT_REPORTS" /junit.xml
        add --report=html: "$INPUT_REPORTS" /report.html
        while read -r line; do add "" "${line%$'\r'}"; done <<<"$INPUT_ARGS"
        exec "$BINARY" run "${args[@]}"
