// Httpsign is an adapter for github.com/yaronf/httpsign. It imports nothing of
// gtp-conform, so it also shows what an adapter in Go needs.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
)

type request struct {
	ID    int64
	Op    string
	Input input
}

type input struct {
	Message    message
	Label      string
	FieldTypes map[string]string
	Keys       []key
	Policy     struct {
		MaxAge         int64
		Expiry, Digest bool
		Coverage       []component
		Tag            string
		Algorithms     []string
	}

	Key        key
	Components []component
	Params     struct {
		Expires                int64
		KeyID, Nonce, Alg, Tag string
	}
}

type response struct {
	ID          int64               `json:"id"`
	Protocol    int                 `json:"protocol,omitempty"`
	Name        string              `json:"name,omitempty"`
	Suites      map[string][]string `json:"suites,omitempty"`
	Output      *output             `json:"output,omitempty"`
	Unsupported string              `json:"unsupported,omitempty"`
	Error       string              `json:"error,omitempty"`
}

type output struct {
	OK             bool   `json:"ok"`
	Reason         string `json:"reason,omitempty"`
	SignatureInput string `json:"signatureInput,omitempty"`
	Signature      string `json:"signature,omitempty"`
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		err := in.Decode(&r)
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil {
			err = out.Encode(answer(r))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func answer(r request) (reply response) {
	reply.ID = r.ID
	defer func() {
		if value := recover(); value != nil { // A panic is no refusal.
			reply.Error = fmt.Sprint("panic: ", value)
		}
	}()
	switch r.Op {
	case "hello":
		reply.Protocol, reply.Name = 1, "yaronf/httpsign 0.5.2"
		reply.Suites = map[string][]string{
			"rfc9421": {"verify", "sign", "max-age", "expiry", "coverage", "tag", "algorithms", "label", "digest"},
		}
	case "setup":
	case "verify":
		err := verify(r.Input)
		reply.Unsupported = lacks(r.Input, err)
		if reply.Unsupported == "" {
			reply.Output = outputOf("", "", err)
		}
	case "sign":
		reply.Output = outputOf(sign(r.Input))
	default:
		reply.Unsupported = r.Op
	}
	return reply
}

func outputOf(signatureInput, signature string, err error) *output {
	if err != nil {
		return &output{Reason: err.Error()}
	}
	return &output{OK: true, SignatureInput: signatureInput, Signature: signature}
}
