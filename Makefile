# `make test` needs only Go. Tests that need Node or a server skip when it is missing.
GOTESTFLAGS ?=

.PHONY: test build vectors lint fuzz interop interop-check interop-run

test:
	go test $(GOTESTFLAGS) ./...

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

vectors:
	go test ./runner -run '^TestVectorsAreCurrent$$' -update

lint:
	go vet ./...
	golangci-lint run ./...

# Exit 1 is a library that deviates, which is the result. Exit 2 is a target that could not run.
interop-run: build
	cd interop && { npm ls >/dev/null 2>&1 || npm ci; } && go build -o ../bin/ ./adapters/httpsign
	bin/gtp-conform matrix interop/targets.yaml --reproducible --report markdown:bin/interop.md || [ $$? -eq 1 ]

interop: interop-run
	cp bin/interop.md reports/interop.md

interop-check: interop-run
	@diff -u reports/interop.md bin/interop.md || { echo 'reports/interop.md is stale: run make interop' >&2; exit 1; }

# Every Fuzz function in the module, one after another, each for FUZZTIME.
FUZZTIME ?= 10s
fuzz:
	@set -e; for dir in $$(go list -f '{{.Dir}}' ./...); do \
		for name in $$(cat "$$dir"/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p'); do \
			echo "$$name"; \
			go test $(GOTESTFLAGS) "$$dir" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x; \
		done; \
	done
