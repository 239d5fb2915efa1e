package runner

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/gtp-conform/gtp-conform/internal/textfile"
	"github.com/gtp-conform/gtp-conform/runner/core"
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

// Headers are extra header lines, as in "Authorization: Bearer ${TOKEN}", where
// ${NAME} is an environment variable. Their values are secret: no error has one,
// and they print and encode as [Headers.Masked].
type Headers []string

var (
	variable = regexp.MustCompile(`\$\{\w+\}`)
	// onlyVariable matches a value that gives nothing away.
	onlyVariable = regexp.MustCompile(`^((?i:bearer|basic) )?` + variable.String() + `$`)
	// decided matches the headers that a case or the framing of its request decides.
	decided = regexp.MustCompile(`(?i)^(gtp-.*|signature(-.*)?|content-(digest|length|type)|transfer-encoding|connection)$`)
)

// Masked returns the lines with an environment variable in place of each value, so that a command which has them can be run again.
func (h Headers) Masked() []string {
	masked := make([]string, len(h))
	for i, line := range h {
		name, value, ok := cutHeader(line)
		if !ok {
			name = "Header"
		}
		if !onlyVariable.MatchString(value) {
			value = "${HEADER_" + strings.ToUpper(regexp.MustCompile(`\W`).ReplaceAllString(name, "_")) + "}"
		}
		masked[i] = name + ": " + value
	}
	return masked
}

func (h Headers) String() string { return strings.Join(h.Masked(), ", ") }

// MarshalText keeps the values out of JSON and YAML.
func (h Headers) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalYAML reads a mapping from names to values, or a list of lines. The decoder's own errors would quote a value.
func (h *Headers) UnmarshalYAML(node *yaml.Node) error {
	var byName map[string]string
	if node.Decode(&byName) != nil {
		if node.Decode((*[]string)(h)) != nil {
			return fmt.Errorf("line %d: headers is a mapping from each name, once, to its value", node.Line)
		}
		return nil
	}
	*h = nil
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		*h = append(*h, name+": "+byName[name])
	}
	return nil
}

func cutHeader(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, ":")
	return name, strings.TrimSpace(value), ok && httpguts.ValidHeaderFieldName(name)
}

// resolve returns the headers to send, and the secrets in them.
func (h Headers) resolve() (headers []core.Header, secrets []string, err error) {
	for i, line := range h {
		name, value, ok := cutHeader(line)
		if !ok {
			return nil, nil, fmt.Errorf(`header %d is not "Name: value"`, i+1)
		}
		value = variable.ReplaceAllStringFunc(value, func(reference string) string {
			text := strings.TrimSpace(os.Getenv(strings.Trim(reference, "${}")))
			secrets = append(secrets, text)
			if text == "" {
				err = fmt.Errorf("the header %s needs the environment variable %s, which is not set", name, strings.Trim(reference, "${}"))
			}
			return text
		})
		switch {
		case err != nil:
			return nil, nil, err
		case decided.MatchString(name):
			return nil, nil, fmt.Errorf("the header %s cannot be added, since each case decides it", name)
		case value == "" || !httpguts.ValidHeaderFieldValue(value):
			return nil, nil, fmt.Errorf("the header %s is empty or holds a control character", name)
		}
		headers = append(headers, core.Header{Name: name, Value: value})
		secrets = append(secrets, value)
	}
	return headers, secrets, nil
}
