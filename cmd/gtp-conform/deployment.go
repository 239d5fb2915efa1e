package main

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// addDeploymentFlags adds the flags that describe a server as it is really deployed.
func addDeploymentFlags(flags *pflag.FlagSet, spec *runner.Spec) {
	flags.Var(&listFlag[core.Route]{list: &spec.Routes, parse: core.ParseRoute}, "route", "one of your own routes, as `'[ROLE] METHOD PATH [BODY]'`; repeatable")
	addToolFlag(flags, &spec.Deployment)
	flags.StringVar(&spec.BasePath, "base-path", "", "the `PATH` before every route (default that of the gate's URL)")
	flags.IntSliceVar(&spec.AppStatuses, "app-status", nil, "a `STATUS` beside 2xx which means that the application answered, such as 404")
	flags.BoolVar(&spec.AllowWrites, "allow-writes", false, "also send to your routes and tools that write; they will run")
	flags.StringVar(&spec.CA, "ca", "", "trust the private CA in this PEM `FILE`")
	flags.StringVar(&spec.Cert, "cert", "", "the PEM `FILE` of a client certificate")
	flags.StringVar(&spec.Key, "key", "", "the PEM `FILE` of its key")
	flags.StringVar(&spec.ServerName, "server-name", "", "the `NAME` in the server's certificate (default the URL's host)")
	flags.Var(headersFlag{&spec.Headers}, "header", "add a `'Name: value'`, in which ${NAME} is an environment variable; the value is never shown")
	flags.DurationVar(&spec.Wait, "wait", 0, "how long a URL may take to come up")
}

func addToolFlag(flags *pflag.FlagSet, d *core.Deployment) {
	flags.Var(&listFlag[core.Tool]{list: &d.Tools, parse: core.ParseTool}, "tool", "one of your own tools, as `'ROLE NAME [ARGUMENTS]'`; ROLE is read, write or irreversible")
}

// listFlag parses each of its values into a list.
type listFlag[T any] struct {
	list  *[]T
	parse func(string) (T, error)
	given []string
}

func (f *listFlag[T]) String() string     { return strings.Join(f.given, ", ") }
func (f *listFlag[T]) Type() string       { return "stringArray" }
func (f *listFlag[T]) GetSlice() []string { return f.given }

func (f *listFlag[T]) Set(text string) error {
	value, err := f.parse(text)
	*f.list, f.given = append(*f.list, value), append(f.given, text)
	return err
}

// headersFlag gives back its values masked. It takes any text, since the error for a flag would quote it.
type headersFlag struct{ headers *runner.Headers }

func (f headersFlag) String() string     { return f.headers.String() }
func (f headersFlag) Type() string       { return "stringArray" }
func (f headersFlag) GetSlice() []string { return f.headers.Masked() }

func (f headersFlag) Set(line string) error {
	*f.headers = append(*f.headers, line)
	return nil
}
