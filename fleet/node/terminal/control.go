package terminal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// control is one tmux client in control mode.
type control struct {
	cmd *exec.Cmd
	out *bufio.Scanner
	// The server holds the other ends of these, so they do not close with the client.
	stdin, stdout *os.File
	exited        chan struct{}
	sending       sync.Mutex
}

// startControl runs commands of which one attaches, and returns the lines with which each was answered.
func startControl(ctx context.Context, tmux tmuxProgram, commands ...[]string) (*control, [][]string, error) {
	c := &control{exited: make(chan struct{})}
	c.cmd = tmux.command(context.WithoutCancel(ctx), append([]string{"-f", os.DevNull, "-C"}, sequence(commands...)...)...)
	c.cmd.SysProcAttr = clientAttributes()
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	stdout, theirOut, err := os.Pipe()
	if c.stdin, c.stdout, c.cmd.Stdin, c.cmd.Stdout = stdin, stdout, theirIn, theirOut; err == nil {
		err = c.cmd.Start()
	}
	theirIn.Close()
	theirOut.Close()
	if err != nil {
		stdin.Close()
		stdout.Close()
		return nil, nil, err
	}
	go func() {
		_ = c.cmd.Wait() // its output says why
		close(c.exited)
	}()
	c.out = bufio.NewScanner(stdout)
	c.out.Buffer(make([]byte, 16<<10), 16<<20) // a line that wrapped over all the scrollback is captured as one

	ctx, cancel := context.WithTimeout(ctx, tmuxWait)
	defer cancel()
	defer context.AfterFunc(ctx, c.close)()
	replies := make([][]string, len(commands))
	for i := range replies {
		if replies[i], err = c.reply(); err != nil {
			c.close()
			return nil, nil, err
		}
	}
	return c, replies, nil
}

// reply passes over notifications, and returns the lines of the next reply.
func (c *control) reply() (lines []string, err error) {
	guard := ""
	for c.out.Scan() {
		switch line := c.out.Text(); {
		case guard == "":
			if rest, begins := strings.CutPrefix(line, "%begin "); begins {
				guard = rest
			}
		case line == "%end "+guard:
			return lines, nil
		case line == "%error "+guard:
			return nil, fmt.Errorf("tmux said: %s", strings.Join(lines, " "))
		default:
			lines = append(lines, line)
		}
	}
	return nil, errors.Join(errors.New("tmux did not answer"), c.out.Err())
}

func (c *control) send(commands string) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.stdin.SetWriteDeadline(time.Now().Add(tmuxWait))
	_, err := io.WriteString(c.stdin, commands)
	return err
}

// sendKeys types bytes as they are, with no key of tmux's among them.
func (c *control) sendKeys(p []byte) error {
	for part := range slices.Chunk(p, 256) { // tmux's parser slows down on a long command
		if err := c.send(fmt.Sprintf("send-keys -t %%0 -H % x\n", part)); err != nil {
			return err
		}
	}
	return nil
}

// close kills the client: asked to leave, one whose output is unread would stay, and hold up the program.
func (c *control) close() {
	_ = c.cmd.Process.Kill() // it has left
	c.stdin.Close()
	c.stdout.Close()
	<-c.exited
}

// unescape decodes, in place, the octal escapes of an %output line.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte{'\\'}) {
		return text
	}
	out := text[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+3 < len(text) {
			c, i = (text[i+1]-'0')<<6|(text[i+2]-'0')<<3|(text[i+3]-'0'), i+3
		}
		out = append(out, c)
	}
	return out
}
