package target

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

// A server's port is below those that Linux, macOS and Windows hand out unasked.
// One of those could go to another program while the server is slow to start, and that program would be tested.
const firstPort, portCount = 20_000, 10_000

// claimTries bounds the search for a port that is free.
const claimTries = 50

// claimPort chooses a free TCP port. To keep other runs from choosing it too,
// it holds the UDP port of that number until the claim is closed.
func claimPort() (port string, claim io.Closer, err error) {
	for range claimTries {
		port = strconv.Itoa(firstPort + rand.IntN(portCount))
		claim, err = claimAddress(net.JoinHostPort("127.0.0.1", port))
		if err == nil {
			return port, claim, nil
		}
	}
	return "", nil, fmt.Errorf("choosing a port for the server: %w", err)
}

func claimAddress(address string) (io.Closer, error) {
	claim, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		_ = claim.Close() // nothing was written to it
		return nil, err
	}
	_ = listener.Close() // nor to this
	return claim, nil
}
