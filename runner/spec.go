package runner

import (
	"cmp"
	"errors"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/internal/target/adapter"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/target/client"
	"github.com/gtp-conform/gtp-conform/internal/target/directory"
	"github.com/gtp-conform/gtp-conform/internal/target/gate"
	"github.com/gtp-conform/gtp-conform/internal/target/hook"
	"github.com/gtp-conform/gtp-conform/internal/target/mcpserver"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/internal/text/secret"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Spec describes a target as flags and a targets file do. With no kind given it is the reference.
type Spec struct {
	// Hook, Adapter and Client are commands. Gate, MCP and MCPHTTP are commands or URLs.
	// The command in MCP serves stdio, and that in MCPHTTP streamable HTTP.
	Hook    string `yaml:"hook,omitempty"`
	Gate    string `yaml:"gate,omitempty"`
	MCP     string `yaml:"mcp,omitempty"`
	MCPHTTP string `yaml:"mcp-http,omitempty"`
	Adapter string `yaml:"adapter,omitempty"`
	Client  string `yaml:"client,omitempty"`
	// Directory is the URL or the file of an agent's published keys.
	Directory string `yaml:"directory,omitempty"`
	// Dir is where a command runs, if not in the user's directory.
	Dir string `yaml:"dir,omitempty"`
	// Fixtures is the folder that a URL was started on, and Witness the file that it was given in GTP_WITNESS.
	Fixtures string `yaml:"fixtures,omitempty"`
	Witness  string `yaml:"witness,omitempty"`
	// KnownFailures is the file to give as [Options.KnownFailures].
	KnownFailures string `yaml:"known-failures,omitempty"`

	With          []string      `yaml:"with,omitempty"`
	Without       []string      `yaml:"without,omitempty"`
	Timeout       time.Duration `yaml:"timeout,omitempty"`
	Jobs          int           `yaml:"jobs,omitempty"`
	Quick         bool          `yaml:"quick,omitempty"`
	Thorough      bool          `yaml:"thorough,omitempty"`
	core.Settings `yaml:",inline"`
	Transport     `yaml:",inline"`
}

// Open returns the target, and the options to run it with.
func (s Spec) Open() (target core.Target, opts core.Options, err error) {
	opts = core.Options{Settings: s.Settings, With: s.With, Without: s.Without, Timeout: cmp.Or(s.Timeout, core.DefaultTimeout), Jobs: s.Jobs}
	opts.Quick, opts.Thorough = s.Quick, s.Thorough
	var headers []carrier.Header
	if headers, opts.Secrets, err = s.Headers.resolve(); err != nil {
		return nil, opts, err
	}
	opts.Settings.Added = http.Header{}
	for _, h := range headers {
		opts.Settings.Added.Set(h.Name, h.Value)
	}
	if err := s.checkCombination(); err != nil {
		return nil, opts, err
	}
	if s.Fixtures != "" {
		if opts.Keys, err = fixtures.Read(s.Fixtures, Suites(), s.Deployment); err != nil {
			return nil, opts, err
		}
	}
	given := s.Given()
	switch {
	case given == "":
		target = Reference()
	case wire.IsURL(given):
		target, err = s.remote(given, headers, &opts)
	case s.Directory != "" && !filepath.IsAbs(given):
		target = directory.File(filepath.Join(s.Dir, given))
	case s.Directory != "":
		target = directory.File(given)
	default:
		target, err = s.command(given, headers, opts.Timeout)
	}
	return target, opts, err
}

// Given returns the command or URL of the target, or is empty for the reference.
func (s Spec) Given() string { return cmp.Or(s.allGiven()...) }

func (s Spec) allGiven() []string {
	return slices.DeleteFunc([]string{s.Hook, s.Gate, s.MCP, s.MCPHTTP, s.Adapter, s.Client, s.Directory}, func(text string) bool { return text == "" })
}

// checkCombination reports settings that do not go together.
func (s Spec) checkCombination() error {
	server, hasTLS := cmp.Or(s.Gate, s.MCP, s.MCPHTTP, s.Directory), cmp.Or(s.CA, s.Cert, s.Key, s.ServerName) != ""
	switch {
	case len(s.allGiven()) > 1:
		return errors.New("name one target: a hook, a gate, an MCP server, an adapter, a client or a directory")
	case wire.IsURL(s.Hook) || wire.IsURL(s.Adapter):
		return errors.New("a hook or an adapter is a command, not a URL")
	case wire.IsURL(s.Client):
		return errors.New("a client is a command; to judge one that is running, use `gtp-conform listen`")
	case hasTLS && !strings.HasPrefix(strings.ToLower(server), "https://"):
		return errors.New("--ca, --cert, --key and --server-name are for an https URL")
	case len(s.Headers) > 0 && s.Gate+s.MCPHTTP == "" && !wire.IsURL(s.MCP+s.Directory):
		return errors.New("headers are for a gate, or an MCP server on HTTP")
	case (s.Witness != "" || s.Wait != 0) && !wire.IsURL(server):
		return errors.New("--witness and --wait are for a URL: a command is given its witness in GTP_WITNESS, and three times --timeout to start")
	}
	return nil
}

func (s Spec) command(line string, headers []carrier.Header, timeout time.Duration) (core.Target, error) {
	command, err := child.Parse(line, s.Dir)
	listener := target.Listener{Command: command, Headers: headers, Timeout: timeout}
	switch {
	case s.Hook != "":
		return hook.Command(command), err
	case s.Client != "":
		return client.Command(command, timeout), err
	case s.Gate != "":
		return gate.Command(listener), err
	case s.MCPHTTP != "":
		return mcpserver.CommandOverHTTP(listener), err
	case s.MCP != "":
		return mcpserver.Command(command, timeout), err
	default:
		return adapter.Command(command, timeout, Suites()[0].Name), err
	}
}

// remote returns the target at a URL, and adds to opts what the URL says.
func (s Spec) remote(address string, headers []carrier.Header, opts *core.Options) (core.Target, error) {
	endpoint, err := wire.Parse(address)
	if err != nil {
		return nil, err
	}
	endpoint.Headers, endpoint.Wait, opts.Wait = headers, s.Wait, s.Wait
	_, inQuery := secret.InURL(address)
	opts.Secrets = append(opts.Secrets, inQuery...)
	endpoint.TLS, err = s.tlsConfig()
	path := strings.TrimRight(endpoint.URL.EscapedPath(), "/")
	switch {
	case s.Directory != "":
		return directory.Remote(endpoint, opts.Timeout), err
	case s.Fixtures == "":
		hint := "Run `gtp-conform fixtures DIR`, start the server on DIR/" + Suites()[0].SetupName() + ", and add --fixtures DIR."
		if s.Profile != "" {
			hint = "Run `gtp-conform fixtures DIR` with the same --profile, have the server trust the keys that it names, and add --fixtures DIR."
		}
		return nil, &core.Unreachable{Err: errors.New("a URL needs --fixtures, to sign with keys that it knows"), Hint: hint}
	case s.Gate != "" && (endpoint.URL.RawQuery != "" || path != "" && s.BasePath != ""):
		return nil, errors.New("a gate's URL ends with its base path: put a query in a --route, and give the base path once")
	case s.Gate != "":
		opts.Settings.BasePath, opts.Settings.Address = cmp.Or(s.BasePath, path), endpoint.URL
		return gate.Remote(endpoint, s.Witness), err
	default:
		return mcpserver.Remote(endpoint, s.Witness, opts.Timeout), err
	}
}

// Or returns the spec with each setting that it lacks taken from another.
func (s Spec) Or(defaults Spec) Spec {
	if s.Quick || s.Thorough { // they are one choice
		defaults.Quick, defaults.Thorough = false, false
	}
	fillIn(reflect.ValueOf(&s).Elem(), reflect.ValueOf(defaults))
	return s
}

func fillIn(value, defaults reflect.Value) {
	if value.IsZero() {
		value.Set(defaults)
	} else if value.Kind() == reflect.Struct {
		for i := range value.NumField() {
			fillIn(value.Field(i), defaults.Field(i))
		}
	}
}
