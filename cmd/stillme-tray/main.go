// Command stillme-tray shows the icon and notifications for the stillme service. The desktop
// starts it at login.
package main

import (
	"context"
	"flag"
	"os"
	"os/signal"
	"syscall"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/tray"
)

func main() {
	data := flag.String("data", "", "follow the stillme that uses the private store in `DIR`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	client := api.NewClient(api.ServiceAddress())
	if *data != "" {
		client = api.Find(*data)
	}
	tray.Run(ctx, client, nil)
}
