package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/eval/published"
	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/synth"
)

func TestPageStandsAloneAndKeepsNamesAsText(t *testing.T) {
	var users []*recording.User
	for i, typist := range []*synth.Typist{synth.Owner(), synth.Stranger()} {
		users = append(users, recording.NewUser(fmt.Sprint("<script>", i), typist.Type(800), typist.Type(600)))
		users[i].Sessions[1].Condition = "<img src=x>"
	}
	s, err := eval.Protocol{EnrolSessions: 1, Window: 100}.Split(users)
	if err != nil {
		t.Fatal(err)
	}
	methods, _ := eval.Methods([]string{"stillme", "itad"}, published.Paper)
	results, err := s.Run(methods, nil)
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := Write(&page, []string{"private/<script>.csv"}, s, results); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		"<polyline": 2 + 2 + 1, "&lt;script&gt;1": 1, "The screen locks after": 1,
		"<script": 0, "<img": 0, "href": 0, "http:": 0, "https:": 0, "private": 0, "NaN": 0, "ZgotmplZ": 0,
	} {
		if got := strings.Count(page.String(), text); got != want {
			t.Errorf("%q appears %d times, want %d", text, got, want)
		}
	}
}
