package agent

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/stillme/stillme/hook"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type sourceFunc func(context.Context, hook.Sink) error

func (f sourceFunc) Run(ctx context.Context, sink hook.Sink) error { return f(ctx, sink) }

// serving is an agent that captures from source.
func serving(source sourceFunc) Runner {
	return func(ctx context.Context, out io.Writer, _ ...string) error { return stream(ctx, source, out) }
}

func TestKeysAndFaultsCrossThePipeInOrder(t *testing.T) {
	passing, final := &hook.Fault{Cause: "Secure Input", Cure: "quit it"}, &hook.Fault{Cause: "no permission", Cure: "grant it"}
	press := hook.Event{Key: 30, Down: true, Time: 1<<60 + 1, Injected: true}
	release := hook.Event{Key: 30, Time: press.Time + 80*time.Millisecond}
	var got []any
	err := serving(func(_ context.Context, sink hook.Sink) error {
		sink.Health(nil)
		sink.Key(press)
		sink.Health(passing)
		sink.Key(release)
		return final
	}).Run(t.Context(), hook.Funcs{
		OnKey:    func(e hook.Event) { got = append(got, e) },
		OnHealth: func(f *hook.Fault) { got = append(got, f) },
	})
	if diff := cmp.Diff([]any{(*hook.Fault)(nil), press, passing, release, final}, got); diff != "" {
		t.Error(diff)
	}
	if fault, _ := errors.AsType[*hook.Fault](err); fault == nil || *fault != *final {
		t.Errorf("got error %v, want %v", err, final)
	}
}

func TestCancellingEndsTheAgentWithoutAFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := serving(func(ctx context.Context, sink hook.Sink) error {
		sink.Health(nil)
		<-ctx.Done()
		return nil
	}).Run(ctx, hook.Funcs{OnHealth: func(*hook.Fault) { cancel() }})
	if err != nil {
		t.Error(err)
	}
}

func TestAnAgentThatFailsIsAFaultThatQuotesNoKey(t *testing.T) {
	for name, output := range map[string]string{"silent": "", "cut off": `{"Key":{"Key":4242`, "garbled": `{"Key":4242}` + "\n"} {
		t.Run(name, func(t *testing.T) {
			err := Runner(func(_ context.Context, out io.Writer, _ ...string) error {
				_, _ = io.WriteString(out, output)
				return errors.New("exit status 2")
			}).Run(t.Context(), hook.Funcs{OnKey: func(hook.Event) { t.Error("got a key") }})
			fault, _ := errors.AsType[*hook.Fault](err)
			if fault == nil || !strings.Contains(fault.Cause, "exit status 2") || strings.Contains(fault.Error(), "4242") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAnAgentStopsCapturingWhenTheServiceHasGone(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	err := stream(t.Context(), sourceFunc(func(ctx context.Context, sink hook.Sink) error {
		if sink.Key(hook.Event{Key: 30}); ctx.Err() == nil {
			return errors.New("still capturing")
		}
		return nil
	}), w)
	if err != nil {
		t.Error(err)
	}
}
