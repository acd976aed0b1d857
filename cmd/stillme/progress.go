package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// newProgressBar returns a bar on stderr that shows only on a terminal and clears itself when
// finished. It is safe for concurrent use. A total of -1 gives a spinner.
func newProgressBar(total int, description string, more ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions(total, append([]progressbar.Option{
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(isTerminal(os.Stderr)),
		progressbar.OptionSetDescription(description),
		progressbar.OptionThrottle(100 * time.Millisecond),
		progressbar.OptionClearOnFinish(),
	}, more...)...)
}
