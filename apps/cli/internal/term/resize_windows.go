package term

import (
	"context"
	"time"
)

// OnResize calls look whenever the terminal may have changed its size, until ctx ends. A console that is read as bytes does not say.
func OnResize(ctx context.Context, look func()) {
	for {
		look()
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return
		}
	}
}
