package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/console"
)

func newConsoleCommand(g *globals) *cobra.Command {
	var o console.Options
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Run the web console for proctors and admins",
		Long: `Run the web server where proctors watch exams and admins see their fleet.

The first start prints a one-time link for creating the first account. The
console listens on this machine only unless --listen says otherwise; students'
computers then need HTTPS, from --tls-cert or from a proxy in front.`,
		Example: `  stillme console
  stillme console --listen :443 --url https://exams.example.edu --tls-cert cert.pem --tls-key key.pem
  stillme console --listen :8080 --url https://exams.example.edu --proxy 10.0.0.0/8 --db postgres://stillme@db/stillme`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if o.DB = cmp.Or(o.DB, os.Getenv("STILLME_CONSOLE_DB")); o.DB == "" {
				dir := g.data
				if dir == "" {
					if dir, err = api.PrivateDir(); err != nil {
						return err
					}
				}
				o.DB = filepath.Join(dir, "console", "console.db")
			}
			o.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			out := cmd.OutOrStdout()
			return console.Run(cmd.Context(), o, func(s console.Started) {
				if g.json {
					_ = printJSON(out, s) // the console serves even if nobody reads this
					return
				}
				fmt.Fprintf(out, "The console is at %s\n", s.URL)
				if s.Setup != "" {
					fmt.Fprintf(out, "Create the first account with this one-time link:\n  %s\n", s.Setup)
				}
				if s.Invitation != "" {
					fmt.Fprintf(out, "Set the password of %s with this one-time link:\n  %s\n", o.Invite, s.Invitation)
				}
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:8080", "listen on `ADDR`")
	flags.StringVar(&o.DB, "db", "", "a postgres:// `URL`, or the path of a SQLite file (default $STILLME_CONSOLE_DB, or console/console.db in the data folder)")
	flags.StringVar(&o.URL, "url", "", "the `URL` at which people reach the console, for links and slips")
	flags.StringVar(&o.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	flags.StringVar(&o.TLSKey, "tls-key", "", "the certificate's private key, in this PEM `FILE`")
	flags.StringSliceVar(&o.Proxies, "proxy", nil, "believe X-Forwarded-For from this address or `NETWORK`")
	flags.IntVar(&o.EventDays, "keep-events", 90, "keep the fleet's events for this many `DAYS`")
	flags.IntVar(&o.ExamDays, "keep-exams", 365, "keep exams, and the students of idle classes, for this many `DAYS`")
	flags.StringVar(&o.Invite, "invite", "", "print a link that sets the password of account `NAME`, which is made an admin if it is new")
	return cmd
}
