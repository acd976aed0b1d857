package service

import (
	"encoding/xml"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/polkit"
)

func TestPolkitAsksForThePasswordAtEveryAction(t *testing.T) {
	type action struct {
		ID       string `xml:"id,attr"`
		Message  string `xml:"message"`
		Any      string `xml:"defaults>allow_any"`
		Inactive string `xml:"defaults>allow_inactive"`
		Active   string `xml:"defaults>allow_active"`
	}
	var file struct {
		Actions []action `xml:"action"`
	}
	if err := xml.Unmarshal(polkitActions, &file); err != nil {
		t.Fatal(err)
	}
	var want []action
	for _, a := range api.Actions() {
		want = append(want, action{polkit.Prefix + string(a), a.Prompt(), "auth_self", "auth_self", "auth_self"})
	}
	if diff := cmp.Diff(want, file.Actions); diff != "" {
		t.Errorf("linux/io.github.stillme.policy differs from the API's actions (-want +got):\n%s", diff)
	}
}
