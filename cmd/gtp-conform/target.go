package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// addTargetFlags adds the flags that say what to test and how to reach it.
func addTargetFlags(cmd *cobra.Command, spec *runner.Spec) {
	addFlags(cmd, targetFlags, func(flags *pflag.FlagSet) {
		flags.Var(targetFlag{&spec.Hook}, "hook", "a `CMD` that judges one turn, as gtp-check does")
		flags.Var(targetFlag{&spec.Gate}, "gate", "an HTTP gate: the `CMD|URL` that starts or reaches it")
		flags.Var(targetFlag{&spec.MCP}, "mcp", "an MCP server, as `CMD|URL`: a command serves stdio, a URL streamable HTTP")
		flags.Var(targetFlag{&spec.MCPHTTP}, "mcp-http", "a `CMD` that serves MCP on streamable HTTP, at /mcp")
		flags.Var(targetFlag{&spec.Adapter}, "adapter", "a `CMD` that speaks for a library, in JSON lines")
		flags.Var(targetFlag{&spec.Client}, "client", "a `CMD` that signs one request and sends it")
		flags.Var(targetFlag{&spec.Directory}, "directory", "an agent's published keys, as `URL|FILE`")
	})
	addTargetsFileFlags(cmd, spec)
	addFlags(cmd, targetFlags, func(flags *pflag.FlagSet) {
		addProfileFlag(flags, &spec.Profile)
		addKeysAtFlag(flags, &spec.KeysAt)
		flags.StringSliceVar(&spec.With, "with", nil, "declare a `CAPABILITY` of the target, such as body")
		flags.StringSliceVar(&spec.Without, "without", nil, "do not test a `CAPABILITY`, such as clock")
		flags.DurationVar(&spec.Timeout, "timeout", core.DefaultTimeout, "the `TIME` to wait for each answer; a server has three times that to start")
		flags.IntVar(&spec.Jobs, "jobs", 0, "run `N` cases at once (default twice the number of processors)")
	})
	addFlags(cmd, deploymentFlags, func(flags *pflag.FlagSet) {
		flags.Var(&listFlag[core.Route]{list: &spec.Routes, parse: core.ParseRoute}, "route", "a route, as `'[ROLE] METHOD PATH [BODY]'`; repeatable")
		addToolFlag(flags, &spec.Deployment)
		flags.BoolVar(&spec.AllowWrites, "allow-writes", false, "also send to routes and tools that write; they will run")
		flags.StringVar(&spec.BasePath, "base-path", "", "the `PATH` before every route (default that of the gate's URL)")
		flags.IntSliceVar(&spec.AppStatuses, "app-status", nil, "a `STATUS` beside 2xx which means that the application answered")
	})
	addFlags(cmd, transportFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&spec.Fixtures, "fixtures", "", "the `DIR` from the fixtures command that it was started on")
		flags.StringVar(&spec.Witness, "witness", "", "the `FILE` that it was given in GTP_WITNESS")
		flags.DurationVar(&spec.Wait, "wait", 0, "the `TIME` that it may take to come up, such as 30s")
		flags.Var(headersFlag{&spec.Headers}, "header", "add a `'Name: value'`, which is never shown; ${NAME} is an environment variable")
		flags.StringVar(&spec.CA, "ca", "", "trust the private CA in this PEM `FILE`")
		flags.StringVar(&spec.Cert, "cert", "", "the PEM `FILE` of a client certificate")
		flags.StringVar(&spec.Key, "key", "", "the PEM `FILE` of that certificate's key")
		flags.StringVar(&spec.ServerName, "server-name", "", "the `NAME` in the server's certificate (default the URL's host)")
	})
	for _, flag := range []string{"with", "without"} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, completeListed("capabilities", 1)))
	}
}

func addToolFlag(flags *pflag.FlagSet, d *core.Deployment) {
	flags.Var(&listFlag[core.Tool]{list: &d.Tools, parse: core.ParseTool}, "tool",
		"a tool, as `'ROLE NAME [ARGUMENTS]'`; ROLE is read, write or irreversible")
}

// addTargetsFileFlags lets a command take its target from a targets file. Other flags replace the entry's keys.
func addTargetsFileFlags(cmd *cobra.Command, spec *runner.Spec) {
	var path, name string
	addFlags(cmd, targetFlags, func(flags *pflag.FlagSet) {
		flags.Var(targetFlag{&path}, "targets", "take the target from a YAML `FILE`, as for matrix")
		flags.Var(targetFlag{&name}, "target", "the `NAME` of a target in that file, if it has several")
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case path == "" && name == "":
			return nil
		case path == "":
			return errors.New("--target needs --targets FILE")
		case spec.Given() != "":
			return errors.New("name one target: in --targets, or with --hook, --gate, --mcp, --mcp-http, --adapter, --client or --directory")
		}
		entry, err := runner.ReadTarget(path, name)
		if err != nil {
			return err
		}
		flags := cmd.Flags()
		if !flags.Changed("timeout") {
			spec.Timeout = 0
		}
		if flags.Changed("allow-writes") { // false counts too
			entry.AllowWrites = spec.AllowWrites
		}
		*spec = spec.Or(entry.Spec)
		return errors.Join(setDefault(flags, "suite", strings.Join(entry.Suites, ",")), setDefault(flags, "known-failures", entry.KnownFailures))
	}
}

// setDefault gives a value to a flag that was not given, if the command has it. It stays out of the command that repeats the run.
func setDefault(flags *pflag.FlagSet, name, value string) error {
	if flag := flags.Lookup(name); flag != nil && !flag.Changed && value != "" {
		return flag.Value.Set(value)
	}
	return nil
}
