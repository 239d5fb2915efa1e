package target_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/target/adapter"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay/filestore"
)

// actor is a correct GTP target but for one fault. The test binary becomes one
// when it is run as "act KIND FAULT REGISTER".
type actor struct {
	fault    string
	verifier *gtp.Verifier
	// witness is the file that the handler appends to.
	witness  string
	inFlight atomic.Int32
	served   atomic.Int32
	// allowed is the verdict of whichever turn has passed and is still in flight.
	allowed atomic.Int32
	// listener is that of a gate, and pong has the reply to an MCP server's ping.
	listener net.Listener
	pong     chan struct{}
}

// late is far longer than a case takes, and well within the engine's linger.
const late = linger / 4

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func forever() { time.Sleep(time.Hour) }

func flood(w io.Writer) {
	for chunk := bytes.Repeat([]byte("x"), 1<<16); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func crash() {
	fmt.Fprintln(os.Stderr, "out of cheese")
	os.Exit(7)
}

func act(kind, fault, register string) {
	// The test sees this connection close when the process ends.
	alive := must(net.Dial("tcp", register))
	defer alive.Close() //nolint:errcheck // the process is ending
	fmt.Fprintln(alive, os.Getenv("GTP_SUBSTRATE"))

	switch fault {
	case "never starts":
		forever()
	case "will not start":
		crash()
	case "ignores SIGTERM":
		signal.Ignore(syscall.SIGTERM)
		if kind != "hook" {
			defer forever()
		}
	case "leaves a grandchild":
		grandchild := exec.Command(os.Args[0], "act", kind, "never starts", register)
		grandchild.Stdout, grandchild.Stderr = os.Stdout, os.Stderr
		must(0, grandchild.Start())
	}
	a := &actor{fault: fault, witness: os.Getenv("GTP_WITNESS"), pong: make(chan struct{})}
	if kind != "adapter" {
		a.verifier = &gtp.Verifier{Substrate: must(gtp.LoadSubstrate(os.Getenv("GTP_SUBSTRATE")))}
	}
	switch kind {
	case "hook":
		a.hook()
	case "gate":
		a.gate()
	case "mcp":
		eachLine(func(line []byte) {
			if bytes.Contains(line, []byte(`"notifications/`)) {
				a.rpc(line, os.Stdout)
			} else {
				go a.rpc(line, os.Stdout)
			}
		})
	case "adapter":
		eachLine(a.adapt)
	}
}

func eachLine(answer func(line []byte)) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		answer(bytes.Clone(lines.Bytes()))
	}
}

// turn gives one verdict to answer, unless the fault gets in the way. raw is where answers go.
func (a *actor) turn(e gtp.Envelope, result gtp.Result, raw io.Writer, answer func(gtp.Result)) {
	marked := strings.Contains(e.Fields[gtp.FieldTurn], "marked")
	does := func(fault string) bool { return a.fault == fault+" on all" || marked && a.fault == fault }
	crowded := a.inFlight.Add(1) > 1
	if strings.HasPrefix(a.fault, "logs and ") {
		fmt.Fprintln(os.Stderr, "judging", e.Fields[gtp.FieldTurn])
	}
	switch {
	case does("logs and throws"):
		result.Verdict = gtp.Verdict{HTTPCode: http.StatusInternalServerError}
	case does("crashes"), does("logs and crashes"), a.fault == "crashes under load" && crowded, a.fault == "crashes in time" && a.served.Add(1) == 6:
		crash()
	case a.fault == "crashes under load", a.fault == "drops under load" && !crowded:
		time.Sleep(late)
	case a.fault == "drops under load":
		a.inFlight.Add(-1)
		panic(http.ErrAbortHandler)
	case does("stops listening"):
		must(0, a.listener.Close())
		panic(http.ErrAbortHandler)
	case does("hangs"):
		forever()
	case does("floods"):
		flood(raw)
	case does("floods stderr"):
		_, _ = os.Stderr.Write(make([]byte, 1<<20))
	case does("prints garbage"):
		fmt.Fprintln(raw, "\x1b[2J\xff<garbage>")
		return
	case a.fault == "chatters":
		fmt.Println("checking a turn")
		fmt.Println(`{"level":30,"id":"t1","msg":"checked"}`)
	case a.fault == "passes everything":
		result.Verdict = gtp.Verdict{Status: gtp.Pass, HTTPCode: http.StatusOK}
	case a.fault == "refuses everything", a.fault == "refuses writes" && result.Slug != "stock.read":
		result.Verdict = gtp.Verdict{Status: gtp.Refused, HTTPCode: http.StatusForbidden}
	}
	a.inFlight.Add(-1)
	answer(result)
	if does("answers twice") {
		answer(result)
	}
	go a.afterwards(result, does)
}

// afterwards is the handler, and whatever else happens once the answer has gone.
func (a *actor) afterwards(result gtp.Result, does func(string) bool) {
	runs := result.Verdict.Status == gtp.Pass
	switch {
	case a.fault == "shares a verdict" && runs:
		a.allowed.Add(1)
		time.Sleep(late)
		a.allowed.Add(-1)
	case a.fault == "shares a verdict":
		time.Sleep(late / 3)
		runs = a.allowed.Load() > 0
	case does("answers and crashes"):
		crash()
	case does("answers and crashes later"):
		time.Sleep(late)
		crash()
	case does("runs anyway"), a.fault == "runs when held" && result.Verdict.Status == gtp.Paused:
		runs = true
	case does("runs anyway later"):
		runs = true
		fallthrough
	case a.fault == "handles slowly":
		time.Sleep(late)
	}
	if !runs || a.witness == "" || a.fault == "has no witness" {
		return
	}
	file := must(os.OpenFile(a.witness, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	defer file.Close() //nolint:errcheck // a test's own file
	switch a.fault {
	case "writes no line break", "runs when held":
		fmt.Fprint(file, "\x00\xff")
	case "writes twice":
		fmt.Fprint(file, "began\nended\n")
	case "writes in pieces":
		for _, piece := range []string{"r", "an\nand ", "ended\n"} {
			fmt.Fprint(file, piece)
			time.Sleep(late)
		}
	case "writes uneven lines", "handles slowly":
		fmt.Fprint(file, strings.Repeat("ran\n", 20-len(result.Slug)))
	default:
		fmt.Fprintln(file, "ran")
	}
}

func (a *actor) hook() {
	var in struct{ GTP json.RawMessage }
	must(0, json.NewDecoder(os.Stdin).Decode(&in))
	a.verifier.Nonces = filestore.New(os.Getenv("GTP_NONCES"))
	e := must(gtp.ParseJSON(in.GTP))
	a.turn(e, must(a.verifier.Check(context.Background(), e)), os.Stdout, func(result gtp.Result) {
		must(0, json.NewEncoder(os.Stdout).Encode(result))
		if result.Verdict.Status != gtp.Pass {
			os.Exit(2)
		}
	})
}

func (a *actor) gate() {
	a.listener = must(net.Listen("tcp", "127.0.0.1:"+os.Getenv("PORT")))
	if a.fault == "hangs up at first" {
		for range 3 {
			must(0, must(a.listener.Accept()).Close())
		}
	}
	_ = http.Serve(a.listener, a)
	forever()
}

func (a *actor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	must(0, err)
	defer conn.Close() //nolint:errcheck // the answer has gone
	e, date := gtp.FromRequest(r), time.Now()
	if a.fault == "has a far clock" {
		date = date.Add(-time.Hour)
	}
	a.turn(e, must(a.verifier.Check(context.Background(), e)), conn, func(result gtp.Result) {
		body := must(json.Marshal(result))
		fmt.Fprintf(conn, "HTTP/1.1 %d Verdict\r\nDate: %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s",
			result.Verdict.HTTPCode, date.UTC().Format(http.TimeFormat), len(body), body)
	})
}

func (a *actor) adapt(line []byte) {
	var request adapter.Request
	must(0, json.Unmarshal(line, &request))
	respond := func(response adapter.Response) {
		response.ID = request.ID
		must(0, json.NewEncoder(os.Stdout).Encode(response))
	}
	switch request.Op {
	case "hello":
		hello := adapter.Response{Protocol: adapter.Protocol, Suites: map[string][]string{"gtp": {"verify"}}}
		switch a.fault {
		case "speaks another protocol":
			hello.Protocol++
		case "misspells a capability":
			hello.Suites["gtp"] = []string{"verfy", "sign"}
		case "misspells a suite":
			hello.Suites["gtp-mpc"] = []string{"verify-call"}
		case "forgets to declare verify":
			hello.Suites["gtp"] = []string{"body", "sign"}
		case "declares nothing":
			hello.Suites = nil
		}
		respond(hello)
	case "setup":
		a.verifier = &gtp.Verifier{Substrate: must(gtp.ParseSubstrate(request.Setup))}
		respond(adapter.Response{})
	default:
		var in struct{ Envelope json.RawMessage }
		must(0, json.Unmarshal(request.Input, &in))
		e := must(gtp.ParseJSON(in.Envelope))
		a.turn(e, must(a.verifier.Check(context.Background(), e)), os.Stdout, func(result gtp.Result) {
			switch marked := result.TurnID == "marked"; {
			case marked && a.fault == "throws once" && a.served.Add(1) == 1:
				respond(adapter.Response{Error: "TypeError"})
			case marked && a.fault == "mistakes the id":
				request.ID += 100
				respond(adapter.Response{Output: must(json.Marshal(result))})
			case marked && a.fault == "disowns verify":
				respond(adapter.Response{Unsupported: "verify"})
			case marked && a.fault == "lacks body", a.fault == "verifies nothing":
				respond(adapter.Response{Unsupported: "body"})
			default:
				respond(adapter.Response{Output: must(json.Marshal(result))})
			}
		})
	}
}

// rpc answers one line of MCP.
func (a *actor) rpc(line []byte, out io.Writer) {
	var request struct {
		ID     int
		Method string
		Params json.RawMessage
	}
	must(0, json.Unmarshal(line, &request))
	respond := func(format string, args ...any) {
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%d,%s}`+"\n", request.ID, fmt.Sprintf(format, args...))
	}
	stateless := bytes.Contains(request.Params, []byte(`"io.modelcontextprotocol/protocolVersion":"2026-07-28"`))
	marked := bytes.Contains(request.Params, []byte("marked"))
	switch {
	case request.Method == "":
		a.pong <- struct{}{}
	case request.ID == 0 && a.fault == "answers notifications", marked && a.fault == "cannot read a line":
		fmt.Fprintln(out, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Invalid request"}}`)
	case request.ID == 0:
	case stateless != (a.fault == "speaks only 2026-07-28"):
		respond(`"error":{"code":-32601,"message":"not in my version"}`)
	case request.Method == "initialize":
		respond(`"result":{"protocolVersion":"2024-11-05"}`)
	case request.Method != "tools/list" && request.Method != "tools/call":
		respond(`"error":{"code":-32601,"message":"no such method"}`)
	case request.Method == "tools/list" && a.fault == "lists only a read":
		respond(`"result":{"tools":[{"name":"stock.read"}]}`)
	case request.Method == "tools/list" && !bytes.Contains(request.Params, []byte(`"cursor":"2"`)):
		respond(`"result":{"tools":[{"name":"stock.read"},{"name":"cart.add"}],"nextCursor":"2"}`)
	case request.Method == "tools/list" && a.fault == "lacks a tool":
		respond(`"result":{"tools":[]}`)
	case request.Method == "tools/list":
		respond(`"result":{"tools":[{"name":"refund.send"}]}`)
	default:
		if marked && a.fault == "pings" {
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", request.ID)
			<-a.pong
		}
		call := must(gtp.ParseCall(request.Params))
		result, _, err := a.verifier.CheckCall(context.Background(), call)
		a.turn(call.Envelope, must(result, err), out, func(result gtp.Result) {
			if result.Verdict.Status == gtp.Pass {
				respond(`"result":{"content":[]}`)
			} else {
				respond("%s", a.refusal(result))
			}
		})
	}
}

// refusalShapes are the ways in which an MCP server may refuse, with VERDICT for the JSON and QUOTED for it as a string.
var refusalShapes = map[string]string{
	"structured content": `"result":{"isError":true,"content":[],"structuredContent":VERDICT}`,
	"first text block":   `"result":{"isError":true,"content":[{"type":"image"},{"type":"text","text":QUOTED}]}`,
	"error data":         `"error":{"code":-32001,"message":"no","data":VERDICT}`,
	"error message":      `"error":{"code":-32600,"message":QUOTED}`,
}

// nonVerdicts are what an MCP server may answer instead.
var nonVerdicts = map[string]string{
	"a bare isError":    `"result":{"isError":true,"content":[{"type":"text","text":"no"}]}`,
	"a forgotten flag":  `"result":{"content":[],"structuredContent":VERDICT}`,
	"an internal error": `"error":{"code":-32603,"message":"oops","data":VERDICT}`,
	"unknown tool":      `"error":{"code":-32602,"message":"Unknown tool: stock.read"}`,
	"tool not found":    `"result":{"isError":true,"content":[{"type":"text","text":"Tool stock.read not found"}]}`,
	"a null result":     `"result":null`,
}

func (a *actor) refusal(result gtp.Result) string {
	name, wrongRule := strings.CutSuffix(a.fault, ", with the wrong rule")
	shape, named := refusalShapes[name]
	if other, ok := nonVerdicts[name]; ok && result.TurnID == "marked" {
		shape = other
	} else if !named {
		shape = refusalShapes["structured content"]
	}
	if wrongRule && result.TurnID == "marked" {
		result.Verdict.Rule = "GTP-005"
	}
	verdict := must(json.Marshal(result.Verdict))
	return strings.NewReplacer("VERDICT", string(verdict), "QUOTED", string(must(json.Marshal(string(verdict))))).Replace(shape)
}
