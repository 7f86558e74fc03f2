// Package node is the command line of fleet-node.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentfleet/agentfleet/apps/internal/localhost"
	"github.com/agentfleet/agentfleet/apps/internal/nodeapp"
	"github.com/agentfleet/agentfleet/apps/internal/settings"
	"github.com/agentfleet/agentfleet/enroll"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

type options struct {
	dataDir, url, hostID, fingerprint, grant string
	configPort                               int
	node                                     *nodeapp.Flags
}

// Command returns the fleet-node command.
func Command() *cobra.Command {
	o := new(options)
	root := &cobra.Command{
		Use:   "fleet-node",
		Short: "Run coding agents on this machine for a Fleet Host",
		Long: `Run coding agents on this machine for a Fleet Host.

Enroll once with the command that "fleet nodes add" prints. After that, fleet-node alone reconnects.
A flag wins over settings.json in the data folder, which wins over the environment and .env.

Ctrl-C stops the agents; their sessions can be resumed. SIGTERM leaves them running for the next start.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	defaultDir, _ := localhost.NodeDir() // with no home folder, --data-dir is required
	root.PersistentFlags().StringVar(&o.dataDir, "data-dir", defaultDir, "the `folder` for this Node's key and journals")
	settings.Bind(root.PersistentFlags(), "data-dir", "FLEET_NODE_DATA_DIR", "")
	o.register(root.Flags())

	root.AddCommand(doctorCommand(o), &cobra.Command{
		Use:   "stop",
		Short: "Stop this machine's Node and its agents",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.findDataDir(cmd); err != nil {
				return err
			}
			return node.Stop(cmd.Context(), o.dataDir)
		},
	})
	return root
}

func (o *options) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.url, "url", "", "the Host's `URL`")
	settings.Bind(flags, "url", "FLEET_HOST_URL", "url")
	flags.StringVar(&o.hostID, "host-id", "", "the Host's `id`")
	settings.Bind(flags, "host-id", "FLEET_HOST_ID", "hostId")
	flags.StringVar(&o.fingerprint, "host-fingerprint", "", "the `SHA256` of the Host's key, which this Node pins")
	settings.Bind(flags, "host-fingerprint", "FLEET_HOST_FINGERPRINT", "hostFingerprint")
	flags.StringVar(&o.grant, "enrollment-grant", "", "a one-time grant, as `ID.SECRET`")
	settings.Bind(flags, "enrollment-grant", "FLEET_ENROLLMENT_GRANT", "")
	o.node = nodeapp.Register(flags)
	flags.IntVar(&o.configPort, "config-port", defaultPagePort, "the loopback `port` of this Node's status page; 0 turns it off")
	settings.Bind(flags, "config-port", "FLEET_NODE_CONFIG_PORT", "configPort")
}

func (o *options) findDataDir(cmd *cobra.Command) error {
	if err := settings.Environment(cmd.Root().PersistentFlags()); err != nil {
		return err
	}
	if o.dataDir == "" {
		return errors.New("this user has no home folder; name a folder with --data-dir")
	}
	return nil
}

// fill sets the flags that were not given.
func (o *options) fill(flags *pflag.FlagSet) error {
	enrolled, err := node.ReadEnrollment(o.dataDir)
	if err != nil {
		return err
	}
	// A new grant comes with a Host of its own, which the last enrollment must not overrule.
	grantOnly := pflag.NewFlagSet("", pflag.ContinueOnError)
	grantOnly.AddFlag(flags.Lookup("enrollment-grant"))
	if err := settings.Environment(grantOnly); err != nil {
		return err
	}
	remembered := map[string][]string{"url": {enrolled.HostURL}, "hostId": {enrolled.HostID}, "hostFingerprint": {string(enrolled.HostFingerprint)}}
	if parsed, err := enroll.ParseGrant(o.grant); err == nil && parsed.ID != enrolled.GrantID {
		remembered = nil
	}
	return settings.Fill(flags, settings.File(filepath.Join(o.dataDir, "settings.json")), settings.Saved("the enrollment", remembered), settings.Environment)
}

func (o *options) run(cmd *cobra.Command) (err error) {
	if err := o.findDataDir(cmd); err != nil {
		return err
	}
	if err := o.fill(cmd.Flags()); err != nil {
		return err
	}
	ctx, log := cmd.Context(), nodeapp.Logger(cmd.ErrOrStderr())
	cfg, err := o.node.Config(o.dataDir, log)
	if err != nil {
		return err
	}
	cfg.HostURL, cfg.HostID, cfg.HostFingerprint, cfg.Grant = o.url, o.hostID, enroll.Fingerprint(o.fingerprint), o.grant

	page, err := listenForPage(o.configPort)
	if err != nil && cmd.Flags().Changed("config-port") {
		return fmt.Errorf("%w; choose another with --config-port, or 0 for none", err)
	} else if err != nil { // most likely a second Node on this machine
		log.Warn("this Node has no status page", "why", err)
	}
	defer page.close()
	n, err := node.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	page.serve(n, log)
	logAgents(log, n.Status().Agents)

	// The link outlives ctx, so that the Host hears of the sessions that Ctrl-C ends.
	linked := context.WithoutCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- n.Run(linked) }()
	select {
	case err := <-ended:
		if errors.Is(err, node.ErrStopped) {
			return nil
		}
		return err
	case <-ctx.Done():
		return nodeapp.Leave(ctx, n, log)
	}
}

// logAgents warns of the agents that should be there. Few machines have all the built-in ones.
func logAgents(log *slog.Logger, agents []fleet.Agent) {
	var found []string
	for _, agent := range agents {
		if agent.Available {
			found = append(found, agent.Name)
		} else if agent.Install == "" {
			log.Warn("an agent is not available", "agent", agent.Name, "why", agent.Problem)
		}
	}
	if len(found) == 0 {
		log.Warn("no agent is installed; `fleet-node doctor` says how to install each")
	} else {
		log.Info("found agents", "names", strings.Join(found, ","))
	}
}
