// Package agent lets the service reach into a desktop session on Windows and
// macOS, where a service sees no keys and cannot lock or prompt.
//
// The service starts "stillme agent JOB" in the session and reads the result
// from an inherited pipe. The pipe has no name, so no other process can open
// it, and the agent that captures keys runs with the service's own rights, so
// the user can neither end it nor write through it.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/stillme/stillme/hook"
)

// The jobs of an agent.
const (
	jobKeys   = "keys"
	jobLock   = "lock"
	jobPrompt = "prompt" // followed by an api.Action
)

// A Runner runs an agent in one session until it exits or ctx ends, and copies
// its output to out.
type Runner func(ctx context.Context, out io.Writer, job ...string) error

// A message is a line from the agent: a key, or else its health.
type message struct {
	Key   *hook.Event `json:",omitempty"`
	Fault *hook.Fault `json:",omitempty"`
}

// stream is the agent's side of Run.
func stream(ctx context.Context, source hook.Source, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines := json.NewEncoder(out)
	send := func(m message) {
		if lines.Encode(m) != nil {
			stop() // The service has gone.
		}
	}
	err := source.Run(ctx, hook.Funcs{
		OnKey:    func(e hook.Event) { send(message{Key: &e}) },
		OnHealth: func(f *hook.Fault) { send(message{Fault: f}) },
	})
	if fault, ok := errors.AsType[*hook.Fault](err); ok {
		send(message{Fault: fault})
	}
	return err
}

// Run makes a Runner a hook.Source of its session's keys.
func (run Runner) Run(ctx context.Context, sink hook.Sink) error {
	agentCtx, stop := context.WithCancel(ctx)
	defer stop()
	r, w := io.Pipe()
	exited := make(chan error, 1)
	go func() {
		exited <- run(agentCtx, w, jobKeys)
		w.Close()
	}()

	var fault *hook.Fault
	for lines := json.NewDecoder(r); ; {
		var m message
		if lines.Decode(&m) != nil {
			break // The decoder's error could quote a key, so it goes nowhere.
		}
		if m.Key != nil {
			sink.Key(*m.Key)
		} else {
			fault = m.Fault
			sink.Health(fault)
		}
	}
	stop()
	r.Close()
	err := <-exited
	switch {
	case ctx.Err() != nil:
		return nil
	case fault != nil:
		return fault
	}
	return &hook.Fault{
		Cause: fmt.Sprintf("the agent that captures this session's keys has stopped (%v)", err),
		Cure:  "stillme starts it again; if that goes on, allow stillme in your security software",
	}
}

// Lock has the session locked from inside.
func (run Runner) Lock(ctx context.Context) error { return run(ctx, io.Discard, jobLock) }
