package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/eval/continuous"
	"github.com/stillme/stillme/engine/eval/published"
	"github.com/stillme/stillme/engine/eval/report"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/recording"
)

type evalFlags struct {
	protocol                       eval.Protocol
	dtw                            published.DTWOptions
	window, side, simulate, series string
	methods, rivals                []string
	maxRivals                      int
	scores, report                 string
	continuous                     bool
}

func newEvalCommand(g *globals) *cobra.Command {
	f := new(evalFlags)
	cmd := &cobra.Command{
		Use:   "eval FILE...",
		Short: "Measure accuracy on recordings of several people",
		Long: `Enrols each user of the recordings from their first keystrokes, cuts their later
sessions into windows, and scores every window against every user. It reads and
changes no stored profile. All counts are of text keystrokes.`,
		Example: `  stillme eval class.csv
  stillme eval class.csv --continuous
  stillme eval class.csv --method all --closed-set --report report.html`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			if err := f.resolve(cmd); err != nil {
				return err
			}
			// The measurement is pure computation, so an interrupt just abandons it.
			done := make(chan error, 1)
			go func() { done <- f.run(cmd, g, files) }()
			select {
			case err := <-done:
				return err
			case <-cmd.Context().Done():
				return errors.New("interrupted")
			}
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&f.protocol.Enrol, "enroll", eval.Standard.Enrol, "enrol with each user's first `N` keystrokes")
	flags.IntVar(&f.protocol.EnrolSessions, "enroll-sessions", 0, "enrol with each user's first `N` sessions instead")
	flags.StringVar(&f.window, "window", strconv.Itoa(eval.Standard.Window), "score windows of `N` keystrokes, or each whole \"session\"")
	flags.BoolVar(&f.protocol.ClosedSet, "closed-set", false, "make the other users each user's rivals, as in a class")
	flags.StringArrayVar(&f.rivals, "rivals", nil, "take the rivals from this recording `FILE`")
	flags.IntVar(&f.maxRivals, "max-rivals", eval.UsualRivals, "take at most `N` rivals from it")
	flags.StringVar(&f.side, "side", "", "score only the keys of this `SIDE`: left or right")
	flags.StringVar(&f.simulate, "simulate", "", "rewrite the tests as if typed with one `HAND`: left or right")
	flags.Float64Var(&f.protocol.Strength, "strength", 1, "how far the simulation departs from two-handed typing")
	flags.BoolVar(&f.protocol.NoSideWeighting, "no-side-weighting", false, "score the whole keyboard even for one-handed typing")
	flags.BoolVar(&f.continuous, "continuous", false, "count false locks and keystrokes to lock under the default policy")
	flags.StringSliceVar(&f.methods, "method", []string{eval.Default.Name}, "measure these `NAMES`, or all: "+strings.Join(eval.MethodNames(), ","))
	flags.StringVar(&f.series, "series", "both", "the `SERIES` of the DTW methods: holds, gaps or both")
	flags.IntVar(&f.dtw.Tolerance, "tolerance", published.Paper.Tolerance, "let a claim lose `T` of a DTW method's pairwise decisions")
	flags.StringVar(&f.scores, "scores", "", "write every trial to this CSV `FILE`")
	flags.StringVar(&f.report, "report", "", "write a page of tables and charts to this HTML `FILE`")
	for name, choices := range map[string][]string{
		"side": {"left", "right"}, "simulate": {"left", "right"}, "series": {"holds", "gaps", "both"},
		"window": {"session"}, "method": append(eval.MethodNames(), "all"),
	} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	}
	return cmd
}

// resolve checks the flags and completes the protocol from them.
func (f *evalFlags) resolve(cmd *cobra.Command) (err error) {
	p, given := &f.protocol, cmd.Flags().Changed
	for _, name := range []string{"window", "closed-set", "rivals", "side", "no-side-weighting", "method", "scores", "report"} {
		if f.continuous && given(name) {
			return fmt.Errorf("--continuous runs the default policy as it is, and takes no --%s", name)
		}
	}
	if f.window != "session" && !f.continuous {
		if p.Window, err = strconv.Atoi(f.window); err != nil || p.Window <= 0 {
			return fmt.Errorf("--window takes a number of keystrokes or \"session\", not %q", f.window)
		}
	}
	p.Side, p.Simulate = eval.ParseSide(f.side), eval.ParseSide(f.simulate)
	f.dtw.Holds, f.dtw.Gaps = f.series == "holds" || f.series == "both", f.series == "gaps" || f.series == "both"
	switch {
	case given("enroll") && given("enroll-sessions"):
		return errors.New("give --enroll or --enroll-sessions, not both")
	case given("enroll-sessions") && p.EnrolSessions < 1:
		return errors.New("--enroll-sessions takes 1 or more")
	case given("side") && p.Side == key.Neither, given("simulate") && p.Simulate == key.Neither:
		return errors.New("--side and --simulate take left or right")
	case given("strength") && !given("simulate"):
		return errors.New("--strength needs --simulate")
	case !f.dtw.Holds && !f.dtw.Gaps:
		return errors.New("--series takes holds, gaps or both")
	case f.dtw.Tolerance < 0:
		return errors.New("--tolerance takes 0 or more")
	case f.maxRivals < 2 || f.maxRivals > eval.MaxRivals:
		return fmt.Errorf("--max-rivals takes 2 to %d", eval.MaxRivals)
	case len(f.methods) == 0:
		return errors.New("--method takes a name, or all")
	case f.scores != "" && (len(f.methods) > 1 || f.methods[0] == "all"):
		return errors.New("--scores holds the trials of one method: name one with --method")
	case f.scores != "" && filepath.Clean(f.scores) == filepath.Clean(f.report):
		return errors.New("--scores and --report name the same file")
	}
	if p.EnrolSessions > 0 {
		p.Enrol = 0
	}
	if p.Simulate == key.Neither {
		p.Strength = 0
	}
	if f.methods[0] == "all" && len(f.rivals) == 0 && !given("closed-set") {
		p.ClosedSet = true
		fmt.Fprintln(cmd.ErrOrStderr(), "Measuring a closed set, since the published methods need rivals. For an open set, add --rivals FILE.")
	}
	return errors.Join(checkEvalOutput(f.scores), checkEvalOutput(f.report))
}

// checkEvalOutput fails before the work is done, and before a recording is lost.
func checkEvalOutput(path string) error {
	if path == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && recording.Is(path) {
		return fmt.Errorf("%s is a recording: choose another file to write to", path)
	}
	return nil
}

func (f *evalFlags) run(cmd *cobra.Command, g *globals, files []string) error {
	methods, err := eval.Methods(f.methods, f.dtw)
	if err != nil {
		return err
	}
	split, err := f.protocol.Load(files, f.rivals, f.maxRivals)
	if err != nil {
		return err
	}
	if n := len(split.Skipped); n > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "Left out %d of the users, who typed too little to enrol, such as %q.\n", n, split.Skipped[:min(n, 5)])
	}
	if f.continuous {
		return evalContinuous(cmd.OutOrStdout(), g, split)
	}

	progress, finish := stagedProgress()
	results, err := split.Run(methods, progress)
	finish()
	if err != nil {
		return err
	}
	if g.json {
		err = printJSON(cmd.OutOrStdout(), split.Summary(results))
	} else {
		err = split.Print(cmd.OutOrStdout(), results)
	}
	return errors.Join(err,
		writeEvalOutput(f.scores, func(w io.Writer) error { return split.WriteScores(w, results[0]) }),
		writeEvalOutput(f.report, func(w io.Writer) error { return report.Write(w, files, split, results) }),
	)
}

func evalContinuous(w io.Writer, g *globals, split *eval.Split) error {
	bar := newProgressBar(len(split.Users), "Replaying")
	result, err := split.Continuous(len(split.Users), continuous.Options{Progress: func() { _ = bar.Add(1) }})
	_ = bar.Finish()
	if err != nil {
		return err
	}
	simulation := split.Protocol.Simulation()
	if g.json {
		return printJSON(w, struct {
			continuous.Result
			Simulation string `json:"simulation,omitempty"`
		}{result, simulation})
	}
	if simulation != "" {
		fmt.Fprintf(w, "Owners and intruders alike: %s\n", simulation)
	}
	result.Print(w)
	return nil
}

// stagedProgress shows one bar, which starts again for each stage.
func stagedProgress() (progress func(stage string, done, total int), finish func()) {
	const steps = 100
	bar := newProgressBar(steps+1, "") // never full, since a full bar stays finished
	var mu sync.Mutex
	shown := -1
	return func(stage string, done, total int) {
		mu.Lock()
		defer mu.Unlock()
		if step := steps * done / total; step != shown {
			shown = step
			bar.Describe(stage)
			_ = bar.Set(step)
		}
	}, func() { _ = bar.Finish() }
}

func writeEvalOutput(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
