# `make test` needs only Go. Tests that need Node or a server skip when it is missing.
GOTESTFLAGS ?=
PACKAGES ?= ./...
MUTANTS ?=
FUZZTIME ?= 10s
# Empty, the fuzz targets are built without coverage guidance, which saves compiling everything again.
FUZZBUILD ?= -fuzz .
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# What an archive holds beside the programs: the manual, and all that it links to.
DIST_FILES = LICENSE NOTICE README.md CHANGELOG.md docs reports/interop.md vectors/schema vectors/rfc9421/LICENSE \
	features interop/adapters interop/clients interop/express interop/gtp-node interop/servers interop/package.json

.PHONY: test build vectors lint npm interop interop-check interop-run fuzz bench soak dist dist-files mutants

test:
	go test $(GOTESTFLAGS) $(PACKAGES)

build:
	go build -o bin/ ./cmd/...

vectors:
	go test ./runner -run 'TestVectorsAreCurrent|TestCaseIDsAreForEver' -update
	go test ./internal/suite/fixtures -run TestPackedVectorsAreCurrent -update

npm:
	cd interop && { npm ls >/dev/null 2>&1 || npm ci; }

# The linter caches findings with absolute paths. In a cache shared with a checkout that is gone, their exclusions stop matching.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: npm
	set -e; for module in . interop interop/bench; do (cd $$module && go vet ./... && golangci-lint run ./...); done
	cd interop && npm run --silent lint
	shellcheck .ci/run $$(git ls-files '*.sh')

# Exit 1 is a library that deviates, which is the result. Exit 2 is a target that could not run.
interop-run: build npm
	go build -o bin/ ./internal/tools/goclient
	cd interop && go build -o ../bin/ ./adapters/httpsign
	bin/gtp-conform matrix interop/targets.yaml --reproducible --report markdown:bin/interop.md || [ $$? -eq 1 ]

interop: interop-run
	cp bin/interop.md reports/interop.md

interop-check: interop-run
	@diff -u reports/interop.md bin/interop.md || { echo 'reports/interop.md is stale: run make interop' >&2; exit 1; }

# Every Fuzz function in the module, one after another, each for FUZZTIME. A package is built once for all of its own.
fuzz:
	@set -e; for dir in $$(go list -f '{{.Dir}}' ./...); do \
		grep -qs '^func Fuzz' "$$dir"/*_test.go || continue; \
		go test $(GOTESTFLAGS) -c $(FUZZBUILD) -o bin/fuzz.test "$$dir"; \
		for name in $$(bin/fuzz.test -test.list '^Fuzz'); do \
			echo "$$name"; \
			(cd "$$dir" && "$(CURDIR)/bin/fuzz.test" -test.run '^$$' -test.fuzz "^$$name\$$" -test.fuzztime $(FUZZTIME) \
				-test.fuzzminimizetime 100x -test.fuzzcachedir "$$(go env GOCACHE)/fuzz/gtp-conform/$${dir##*/}"); \
		done; \
	done

# GROUPS chooses among those in interop/bench/main.go, such as slow-gate and hook.
bench: export GTP_CONFORM_CACHE = $(CURDIR)/bin/bench-cache
bench: build npm
	cd interop/bench && go run . $(GROUPS)

soak:
	go test ./internal/e2e/soak -count=1 -v -load=5m -kills=1000

dist-files:
	@echo $(DIST_FILES)

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=gtp-conform-$(VERSION)-$$os-$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -o dist/$$name/ \
			-ldflags '-s -w -X github.com/gtp-conform/gtp-conform/internal/version.release=$(VERSION)' ./cmd/...; \
		tar -c $(DIST_FILES) | tar -x -C dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && { sha256sum *.tar.gz 2>/dev/null || shasum -a 256 *.tar.gz; } > SHA256SUMS

# Breaks the reference one way at a time, and asks whether a case notices. See docs/power.md.
mutants:
	go run ./internal/tools/mutants $(MUTANTS)
