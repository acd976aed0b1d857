package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/stillme/stillme/engine/testrig"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page in this `folder`")

// A browser is headless Chromium with one tab. Any error in a page's console fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testrig.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.StartTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	listened := make(chan struct{})
	t.Cleanup(func() { cancel(); stop(); <-listened })
	err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800))
	messages := chromedp.Console(ctx)
	go func() {
		defer close(listened)
		for m, err := range messages {
			if err != nil {
				return
			}
			if text := fmt.Sprint(m); m.Type != chromedp.ConsoleLog && !strings.Contains(text, "the server responded with a status of 4") && !strings.Contains(text, "[DOM]") {
				t.Errorf("the page complained: %s", text)
			}
		}
	}()
	must(t, err)
	return &browser{t, ctx}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	must(b.t, err)
	return value
}

func (b *browser) open(url string) { b.t.Helper(); run(b, chromedp.Navigate(url)) }

func (b *browser) fill(selector, text string) {
	b.t.Helper()
	run(b, chromedp.SetValue(chromedp.CSS(selector), text))
}

// follow clicks something that loads a page.
func (b *browser) follow(selector string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector)))
	must(b.t, err)
}

func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[[]string](fmt.Sprintf("[...document.querySelectorAll(%q)].map((e) => e.textContent)", selector)))
}

// await waits, without reloading, until the page shows some text.
func (b *browser) await(text string) {
	b.t.Helper()
	run(b, chromedp.Poll[bool](fmt.Sprintf("document.body.innerText.includes(%q)", text), chromedp.WithPollingInterval(50*time.Millisecond)))
}

func (b *browser) key(p input.DispatchKeyEventParams) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, p)
	must(b.t, err)
}

// look checks that the page shows some text, and fits a phone and a laptop.
func (b *browser) look(name, text string) {
	b.t.Helper()
	b.await(text)
	for _, size := range [][2]int64{{375, 700}, {1280, 800}} {
		run(b, chromedp.EmulateViewport(size[0], size[1]))
		if width := run(b, chromedp.Evaluate[int64]("document.documentElement.scrollWidth")); width > size[0] {
			b.t.Errorf("%s is %d pixels wide on a screen of %d", name, width, size[0])
		}
		if *screenshots != "" {
			must(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, size[0])), run(b, chromedp.FullScreenshot(100)), 0o644))
		}
	}
}
