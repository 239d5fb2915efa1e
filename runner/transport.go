package runner

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
)

// Transport says how to reach a server over HTTP.
type Transport struct {
	// CA is a PEM file of the authorities to trust instead of the system's.
	CA string `yaml:"ca,omitempty"`
	// Cert and Key are the PEM files of a client certificate. Key may be left out if Cert holds both.
	Cert string `yaml:"cert,omitempty"`
	Key  string `yaml:"key,omitempty"`
	// ServerName is the name that the server's certificate has, if not the URL's host.
	ServerName string  `yaml:"server-name,omitempty"`
	Headers    Headers `yaml:"headers,omitempty"`
	// Wait is how long a URL may take to come up.
	Wait time.Duration `yaml:"wait,omitempty"`
}

// tlsConfig returns nil if there are no TLS settings.
func (t Transport) tlsConfig() (*tls.Config, error) {
	if t.CA+t.Cert+t.Key+t.ServerName == "" {
		return nil, nil
	}
	config := &tls.Config{ServerName: t.ServerName, ClientSessionCache: tls.NewLRUClientSessionCache(1)} // each request has its own connection
	if t.CA != "" {
		text, err := textfile.Read(t.CA)
		if err != nil {
			return nil, fmt.Errorf("--ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("--ca: %s holds no PEM certificate", t.CA)
		}
	}
	if t.Cert+t.Key == "" {
		return config, nil
	}
	pair, err := t.clientCertificate()
	// Unlike Certificates, this offers it even to a server that names other authorities, which can then say so.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, err
}

func (t Transport) clientCertificate() (pair tls.Certificate, err error) {
	if t.Cert == "" {
		return pair, errors.New("--key needs --cert")
	}
	certificate, err := textfile.Read(t.Cert)
	key := certificate
	if err == nil && t.Key != "" {
		key, err = textfile.Read(t.Key)
	}
	if err == nil {
		pair, err = tls.X509KeyPair(certificate, key)
	}
	if err != nil {
		return pair, fmt.Errorf("the client certificate of --cert and --key: %w", err)
	}
	return pair, nil
}
