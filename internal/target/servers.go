package target

import (
	"context"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Server is a gate or an MCP server that is ready for messages.
type Server interface {
	child.Server
	// Conn starts a case.
	Conn() carrier.Conn
}

// Servers is a command that is started once for each set-up, and again whenever it has ended.
type Servers struct {
	Command child.Command
	Carrier core.Carrier
	// Stdio and SilenceHint are those of [carrier.Info].
	Stdio       bool
	SilenceHint string
	// Launch starts the command with the variables that name its substrate and its witness, and waits until it is ready.
	Launch func(ctx context.Context, env map[string]string) (Server, error)

	child.Scratch
}

// Start implements [core.Target].
func (s *Servers) Start(context.Context) (carrier.Info, error) {
	return carrier.Info{
		Name: s.Command.Line, Carrier: s.Carrier, Stdio: s.Stdio, SilenceHint: s.SilenceHint,
		WitnessHint: "To check that, have the handler append a line to the file named in GTP_WITNESS.",
	}, nil
}

// Open implements [core.Target].
func (s *Servers) Open(_ context.Context, setup carrier.Setup) (carrier.Instance, error) {
	substrate, err := s.File("substrate.json", setup.Text)
	if err != nil {
		return nil, err
	}
	witness, err := s.File("witness", nil)
	if err != nil {
		return nil, err
	}
	return Keep(&s.Scratch, witness, func(ctx context.Context) (Server, error) {
		return s.Launch(ctx, map[string]string{child.SubstrateVariable: substrate, child.WitnessVariable: witness})
	}), nil
}

// Keep returns an instance that launches a server when a case needs one, until its owner is closed.
func Keep(owner *child.Scratch, witness string, launch func(context.Context) (Server, error)) carrier.Instance {
	in := &kept{witness: witness}
	in.Launch = launch
	owner.OnClose(in.Stop)
	return in
}

type kept struct {
	child.Keeper[Server]
	witness string
}

func (k *kept) Witness() string { return k.witness }

func (k *kept) Begin(ctx context.Context) (carrier.Conn, error) {
	server, err := k.Get(ctx)
	if err != nil {
		return nil, err
	}
	return server.Conn(), nil
}

// AtURL describes a server that the user started, and gave the witness file, if any.
func AtURL(address fmt.Stringer, by core.Carrier, witness string) carrier.Info {
	hint := "To check that, have the handler append a line to the file named in GTP_WITNESS, and give that file with --witness."
	if witness != "" {
		hint = fmt.Sprintf("The witness %s did not grow when a message was accepted: check that the handler appends to that file.", witness)
	}
	return carrier.Info{Name: address.String(), Carrier: by, UserStarted: true, WitnessHint: hint}
}
