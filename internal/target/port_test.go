package target

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAClaimedPortIsFreeForTheServerAndForNoOtherClaim(t *testing.T) {
	port, claim, err := claimPort()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, claim.Close()) })
	address := net.JoinHostPort("127.0.0.1", port)

	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	_, err = claimAddress(address)
	require.Error(t, err)
}
