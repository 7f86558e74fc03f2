package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/apps/internal/localhost"
	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/transport"
)

const (
	tokenCommand  = "fleet-host token create --name NAME"
	maxTokenBytes = 16 << 10
)

// login is a Host and the token that belongs to it.
type login struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	local bool   // found on this machine, not saved
}

// ownFile returns the path of a file in the CLI's folder.
func ownFile(name string) (string, error) {
	dir, err := localhost.CLIDir()
	return filepath.Join(dir, name), err
}

func loginPath() (string, error) { return ownFile("login.json") }

// loadLogin returns the saved login, which is zero if there is none.
func loadLogin() (saved login, _ error) {
	path, err := loginPath()
	if err != nil {
		return saved, nil //nolint:nilerr // with no home folder, nothing was ever saved
	}
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return saved, connectionf("cannot read the saved login: %v", err)
	case json.Unmarshal(data, &saved) != nil:
		return login{}, connectionf("%s is damaged: replace it with `fleet login URL`, or remove it with `fleet logout`", path)
	}
	return saved, nil
}

func (a *app) loginCommand() *cobra.Command {
	cmd := a.localCommand("login [URL]", "Remember a Host and its token", a.login)
	cmd.Long = `Remember a Host and its token, for a machine on which the Host does not run.

The token comes from --token, from standard input, or from a hidden prompt.
Make one on the Host's machine with: ` + tokenCommand
	cmd.Example = "  fleet login https://fleet.example.com\n  fleet login https://fleet.example.com < token.txt"
	return cmd
}

func (a *app) login(ctx context.Context, args []string) error {
	path, err := loginPath()
	if err != nil {
		return err
	}
	before, _ := loadLogin()
	address := cmp.Or(optional(args, 0), a.flags.url, a.Getenv("FLEET_HOST_URL"), before.URL)
	if address == "" {
		return usagef("say which Host, as in `fleet login https://fleet.example.com`")
	}
	if address, err = transport.ParseHostURL(address); err != nil {
		return usagef("%v", err)
	}
	if strings.HasPrefix(address, "http:") && !transport.IsLocalURL(address) {
		a.note(term.Yellow, "Warning: %s is plain HTTP. Anyone on the network between can read the token, and with it run commands on every Node. Prefer https://.", address)
	}
	token, err := a.readToken(ctx, address)
	if err != nil {
		return err
	}
	if token = strings.TrimPrefix(strings.TrimSpace(token), "Bearer "); token == "" {
		return usagef("there is no token: make one on the Host's machine with `%s`", tokenCommand)
	}
	if err := a.useHost(login{URL: address, Token: token}); err != nil {
		return err
	}
	if _, err := a.host.Nodes(ctx, fleet.PageRequest{Limit: 1}); err != nil {
		return err
	}
	data, _ := json.Marshal(login{URL: address, Token: token}) // strings always encode
	if err := private.Dir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := private.WriteFile(path, data); err != nil {
		return err
	}
	a.done(map[string]string{"url": address}, "Logged in to %s.", address)
	if a.Getenv("FLEET_HOST_URL")+a.Getenv("FLEET_TOKEN") != "" {
		a.note(term.Yellow, "FLEET_HOST_URL or FLEET_TOKEN is set, and comes before this login.")
	}
	return nil
}

func (a *app) readToken(ctx context.Context, address string) (string, error) {
	if a.flags.token != "" {
		return a.flags.token, nil
	}
	if !term.IsTerminal(a.Stdin) {
		return a.readStdin(ctx, maxTokenBytes)
	}
	_ = a.Flush()
	token, err := term.ReadSecret(ctx, a.Stdin.(*os.File), a.Stderr, "Token for "+term.Line(address)+": ")
	if errors.Is(err, io.EOF) {
		a.Err.Print("\n")
		return "", signalled(os.Interrupt)
	}
	return token, err
}

func (a *app) logoutCommand() *cobra.Command {
	return a.localCommand("logout", "Forget the remembered Host and token", func(context.Context, []string) error {
		path, err := loginPath()
		if err != nil {
			return err
		}
		saved, _ := loadLogin()
		switch err := os.Remove(path); {
		case errors.Is(err, fs.ErrNotExist):
			a.done(struct{}{}, "No login was saved.")
		case err != nil:
			return err
		default:
			a.done(map[string]string{"url": saved.URL}, "Forgot %s. The token itself is not revoked.", cmp.Or(saved.URL, "the login"))
		}
		return nil
	})
}
