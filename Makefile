# `make test` needs only Go. Tests that need Node or a server skip when it is missing.
GOTESTFLAGS ?=

.PHONY: test build vectors lint

test:
	go test $(GOTESTFLAGS) ./...

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

vectors:
	go test ./runner -run '^TestVectorsAreCurrent$$' -update

lint:
	go vet ./...
	golangci-lint run ./...
