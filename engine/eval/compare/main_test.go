package main

import (
	"slices"
	"testing"
)

func TestRowsReadBack(t *testing.T) {
	const label, want = "| a | open |", "| a | open | **1.50** / 90.0 | 6.00 / **91.5** | 20.25 / 3.0 | 0.25 |\n"
	cells := []cell{{1.5, 90}, {6, 91.5}, {20.25, 3}}
	if got := formatRow(label, cells); got != want {
		t.Errorf("got %q", got)
	}
	if got := parseRow("| b | open | 9 / 9 |\n"+want, label, 3); !slices.Equal(got, cells) {
		t.Errorf("got %v", got)
	}
}
