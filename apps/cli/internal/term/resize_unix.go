//go:build unix

package term

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// OnResize calls look whenever the terminal may have changed its size, until ctx ends.
func OnResize(ctx context.Context, look func()) {
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGWINCH)
	defer signal.Stop(changes)
	for {
		look()
		select {
		case <-changes:
		case <-ctx.Done():
			return
		}
	}
}
