//go:build !windows

package terminal_test

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/terminal"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	terminals := terminal.New(ctx, terminal.Config{Dir: dir + "/state", UploadDir: dir + "/uploads"})
	defer terminals.Close()
	id := must(terminals.Open(ctx, terminal.Spec{ID: "a", Folder: dir, Command: []string{"/bin/sh", "-c", "read code; exit $code"}}))

	near, far := net.Pipe()
	go must(terminals.Attach(id, fleet.TerminalSize{Cols: 80, Rows: 24})).Serve(ctx, wire.NewTerminalStream(far, far))
	viewer := wire.NewTerminalStream(near, near)
	defer viewer.Close()
	_ = viewer.Send(fleet.TerminalFrame{Type: fleet.TerminalData, Data: []byte("3\r")})
	for {
		if frame := must(viewer.Receive()); frame.Type == fleet.TerminalExit {
			fmt.Println("exit", *frame.ExitCode)
			return
		}
	}
	// Output: exit 3
}
