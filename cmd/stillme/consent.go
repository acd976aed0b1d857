package main

import (
	"bufio"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const agreeUsage = "agree to the notice without being asked"

// askConsent shows a notice, and unless agreed is set by a flag, asks the user to agree to it.
func askConsent(cmd *cobra.Command, notice string, agreed bool) error {
	cmd.PrintErrf("%s\n\n", notice)
	if agreed || confirm(cmd, "Do you agree?") {
		return nil
	}
	return errors.New("you have not agreed, so nothing was started; answer yes, or add --agree")
}

// confirm asks a question. Anything but yes is no, and so are Ctrl-C and the end of the input.
func confirm(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question + " [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answered <- line
	}()
	var answer string
	select {
	case answer = <-answered:
	case <-cmd.Context().Done():
	}
	if !strings.HasSuffix(answer, "\n") {
		cmd.PrintErrln()
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
