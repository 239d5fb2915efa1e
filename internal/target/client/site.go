package client

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// site is the origins of one run, and what has arrived at them.
type site struct {
	run  carrier.ClientRun
	tool string
	tls  *tls.Config
	// origins holds the first origin, and any second one.
	origins []string
	stops   []func()

	mu       sync.Mutex
	arrivals []carrier.Arrival
	// url is where the client has last been told to go, and after is the status that it was last given, unless that was 200.
	url   string
	after int
}

func (s *site) open() error {
	ports := []string{"0"}
	if s.run.DefaultPort {
		ports[0] = "80"
	}
	if slices.ContainsFunc(s.run.Responses, func(r carrier.Response) bool { return r.Elsewhere }) {
		ports = append(ports, "0")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, port := range ports {
		socket, err := net.Listen("tcp", net.JoinHostPort(loopback, port))
		if err != nil && port != "0" {
			return carrier.Cannot("port %s cannot be listened on here", port)
		} else if err != nil {
			return &core.Unreachable{Err: err}
		}
		respond := func(a carrier.Arrival) Response { return s.respond(a, i > 0) }
		scheme := "http://"
		if s.tls != nil {
			scheme, socket = "https://", tls.NewListener(socket, s.tls)
		}
		s.origins = append(s.origins, scheme+socket.Addr().String())
		s.stops = append(s.stops, Listener{Tool: s.tool, Respond: respond}.Serve(socket))
	}
	s.url = s.origins[0] + s.run.Path
	return nil
}

// close returns all that has arrived.
func (s *site) close() []carrier.Arrival {
	for _, stop := range s.stops {
		stop()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.arrivals)
}

func (s *site) respond(a carrier.Arrival, elsewhere bool) Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := len(s.arrivals)
	if number == maxArrivals {
		return Response{Status: http.StatusBadRequest, Problem: "too many requests for one case"}
	}
	a.URL, a.After, a.Elsewhere = s.url, s.after, elsewhere
	s.arrivals, s.after = append(s.arrivals, a), 0
	if number >= len(s.run.Responses) {
		return Response{}
	}

	planned := s.run.Responses[number]
	response := Response{Status: planned.Status}
	s.after = planned.Status
	if planned.Path != "" {
		origin := s.origins[0]
		if planned.Elsewhere {
			origin = s.origins[1]
		}
		s.url, response.Location = origin+planned.Path, origin+planned.Path
	}
	return response
}

// certificate is that of the listener, with the variables that make the usual HTTP libraries trust it.
type certificate struct {
	config *tls.Config
	env    map[string]string
}

func newCertificate(scratch *child.Scratch) (certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "gtp-conform"}, IPAddresses: []net.IP{net.ParseIP(loopback)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return certificate{}, err
	}
	path, err := scratch.File("listener.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	return certificate{
		config: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}},
		env:    map[string]string{"SSL_CERT_FILE": path, "NODE_EXTRA_CA_CERTS": path, "CURL_CA_BUNDLE": path, "REQUESTS_CA_BUNDLE": path},
	}, err
}
