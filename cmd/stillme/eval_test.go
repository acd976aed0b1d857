package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

// inClass moves to a folder with recordings of two users, and of two rivals.
func inClass(t *testing.T) {
	t.Chdir(t.TempDir())
	user := func(name string, typist *synth.Typist) *recording.User {
		return recording.NewUser(name, typist.Type(1700), stroke.Text(typist.Type(500))[:350])
	}
	for path, users := range map[string][]*recording.User{
		"class.csv":  {user("=owner", synth.Owner()), user("stranger", synth.Stranger())},
		"rivals.csv": {user("a", synth.NewTypist(11)), user("b", synth.NewTypist(12))},
	} {
		var file bytes.Buffer
		if err := recording.Write(&file, users...); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func runEval(args string) (string, error) {
	var out strings.Builder
	cmd := newRootCommand()
	cmd.SetArgs(strings.Fields("eval " + args))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	err := cmd.Execute()
	return out.String(), err
}

func TestEvalWritesFiguresAndTrials(t *testing.T) {
	inClass(t)
	out, err := runEval("class.csv --json --scores scores.csv --report page.html")
	var summary eval.Summary
	if err != nil || json.Unmarshal([]byte(out), &summary) != nil || summary.Windows != 6 || summary.Results[0].Rank1.Value != 1 {
		t.Fatal(out, err)
	}
	file, _ := os.ReadFile("scores.csv")
	rows, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	if err != nil || len(rows) != 1+6*2 || strings.Join(rows[0], ",") != "claimed,actual,session,window,score" ||
		!slices.Equal(rows[4][:4], []string{"stranger", "'=owner", "2", "2"}) {
		t.Errorf("%s %v", file, err)
	}
	if page, _ := os.ReadFile("page.html"); !bytes.Contains(page, []byte("Accuracy per user")) {
		t.Errorf("the report is %.200q", page)
	}
}

func TestEvalFlags(t *testing.T) {
	inClass(t)
	for args, want := range map[string]string{
		"class.csv rivals.csv --method itad":                           "4 users enrolled with 1500 keystrokes, 12 windows",
		"class.csv --enroll-sessions 1 --window session":               "1 session, 2 whole sessions, open set",
		"class.csv --enroll 300 --method all":                          "Measuring a closed set",
		"class.csv --rivals rivals.csv --method knn-dtw,itad":          "Binomial test against knn-dtw",
		"class.csv --side left --window 50":                            "14 windows of 50 keystrokes, open set, left keys only",
		"class.csv --simulate right --strength 2 --no-side-weighting":  "right (simulated)",
		"class.csv --closed-set --method 1nn-dtw --series gaps --json": `"closed_set":true`,
		"class.csv --continuous --json":                                `"takeovers":2`,
	} {
		if out, err := runEval(args); err != nil || !strings.Contains(out, want) {
			t.Errorf("eval %s: want %q, got %v\n%s", args, want, err, out)
		}
	}
}

func TestEvalRefusalsNameTheCause(t *testing.T) {
	inClass(t)
	for args, want := range map[string]string{
		"missing.csv":                                "missing.csv",
		"class.csv class.csv":                        "tested against itself",
		"class.csv --scores rivals.csv":              "is a recording",
		"class.csv --report nowhere/page.html":       "cannot write",
		"class.csv --method forest":                  "--rivals FILE",
		"class.csv --method magic":                   "unknown method",
		"class.csv --method all --scores s.csv":      "one method",
		"class.csv --rivals class.csv":               "not among the users",
		"class.csv --rivals rivals.csv --closed-set": "drop --rivals",
		"class.csv --enroll 9000":                    "0 of the 2 users",
		"class.csv --enroll-sessions 2":              "no untouched session",
		"class.csv --window 400":                     "lower --window",
		"class.csv --window 0":                       "--window takes",
		"class.csv --side up":                        "left or right",
		"class.csv --simulate left --strength NaN":   "above 0",
		"class.csv --continuous --closed-set":        "takes no --closed-set",
	} {
		if _, err := runEval(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("eval %s: want %q, got %v", args, want, err)
		}
	}
}
