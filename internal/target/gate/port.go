package gate

import (
	"fmt"
	"io"
	"net"
)

// claimTries bounds the search for a port that no other launch has claimed.
const claimTries = 20

// claimPort chooses a free TCP port, and holds the UDP port of that number until the claim is closed.
// Without it, another run could choose the same port while a gate is slow to start, and one run would test the other's gate.
func claimPort() (port string, claim io.Closer, err error) {
	for range claimTries {
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			break
		}
		address := listener.Addr().String()
		claim, err = net.ListenPacket("udp", address)
		_ = listener.Close() // nothing was written to it
		if err == nil {
			_, port, _ = net.SplitHostPort(address)
			return port, claim, nil
		}
	}
	return "", nil, fmt.Errorf("choosing a port for the gate: %w", err)
}
