package host

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/internal/localhost"
	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/auth"
)

const localTokenName = "local CLI"

func (o *options) tokenCommand() *cobra.Command {
	var req fleet.TokenRequest
	var scopes []string
	var create *cobra.Command
	create = &cobra.Command{
		Use:   "create --name NAME",
		Short: "Print a new API token, by default with every scope",
		Args:  cobra.NoArgs,
		RunE: o.console(func(ctx context.Context, a *auth.Auth, out io.Writer, _ []string) error {
			for scope := range strings.FieldsSeq(strings.ToLower(strings.Join(scopes, " "))) {
				req.Scopes = append(req.Scopes, fleet.Scope(scope))
			}
			if len(req.Scopes) == 0 && create.Flags().Changed("scope") { // a script's variable was empty
				return fleet.Errorf(fleet.ErrInvalid, "--scope names no scope; leave it out for a token that has every one")
			}
			if req.Days == 0 {
				req.Days = -1 // refused: somebody who types 0 does not mean the default
			}
			token, err := a.ConsoleToken(ctx, req)
			if err == nil {
				_, err = fmt.Fprintln(out, token.Secret)
			}
			return err
		}),
	}
	create.Flags().StringVar(&req.Name, "name", "", "what the token is for; what it does is recorded under this `name`")
	create.Flags().StringSliceVar(&scopes, "scope", nil, "only these `scopes`: read, run, approve, place, tasks, account, admin, sensitive")
	create.Flags().IntVar(&req.Days, "days", auth.DefaultTokenDays, "how long it lasts")
	_ = create.MarkFlagRequired("name") // the flag exists

	token := &cobra.Command{Use: "token", Short: "Make, list and revoke API tokens; the Host may be running or not"}
	token.AddCommand(create,
		&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List every token", Args: cobra.NoArgs, RunE: o.console(listTokens)},
		&cobra.Command{
			Use: "revoke ID", Short: "Revoke a token; its sockets close within a minute", Args: cobra.ExactArgs(1),
			RunE: o.console(func(ctx context.Context, a *auth.Auth, _ io.Writer, args []string) error {
				if strings.HasPrefix(args[0], auth.TokenPrefix) {
					return fleet.Errorf(fleet.ErrInvalid, "give the token's id, from `fleet-host token list`, and not the token itself")
				}
				return a.RevokeToken(ctx, strings.TrimSpace(args[0]))
			}),
		})
	return token
}

func listTokens(ctx context.Context, a *auth.Auth, out io.Writer, _ []string) error {
	people, err := fleet.All(ctx, a.People)
	if err != nil {
		return err
	}
	owners := map[string]string{"": "the console"}
	for _, p := range people {
		owners[p.ID] = strconv.Quote(p.Name)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tOWNER\tEXPIRES\tSCOPES")
	tokens, err := fleet.All(ctx, a.Tokens)
	for _, t := range tokens {
		fmt.Fprintf(table, "%s\t%q\t%s\t%s\t%s\n", t.ID, t.Name, owners[t.PersonID], t.ExpiresAt.Format(time.DateOnly), strings.Trim(fmt.Sprint(t.Scopes), "[]"))
	}
	return cmp.Or(err, table.Flush())
}

// publish leaves the URL and a token where this user's fleet command looks for them. The token
// outlasts a restart, so that a command that is watching a turn carries on, and is renewed while the Host runs.
func (o *options) publish(ctx context.Context, a *auth.Auth, url string, log *slog.Logger) (withdraw func(), err error) {
	path := filepath.Join(o.dataDir, "local.token")
	saved, _ := os.ReadFile(path) // if there is none, a new one is made
	token, err := a.KeepToken(onConsole(ctx), localTokenName, string(saved))
	if err == nil && token != string(saved) {
		err = private.WriteFile(path, []byte(token))
	}
	if err != nil {
		return nil, err
	}
	go func() {
		for daily := time.Tick(24 * time.Hour); ctx.Err() == nil; {
			select {
			case <-daily:
				if _, err := a.Verify(ctx, token); err != nil {
					log.Warn("the fleet command's token no longer works; a restart of the Host makes another", "why", err)
				} else if _, err := a.KeepToken(ctx, localTokenName, token); err != nil {
					log.Warn("cannot renew the fleet command's token", "why", err)
				}
			case <-ctx.Done():
			}
		}
	}()
	return localhost.Publish(o.dataDir, url, token)
}
