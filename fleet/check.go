package fleet

import (
	"context"
	"slices"
	"strings"
	"time"
)

// The seconds that the check of one agent may take.
const (
	DefaultCheckSeconds = 45
	MaxCheckSeconds     = 120
)

// DoctorRequest asks a Node to check its agents.
type DoctorRequest struct {
	Agent          string `json:"agent,omitempty" doc:"Only the agent of this name."`
	TimeoutSeconds int    `json:"timeoutSeconds,omitempty" doc:"How long each agent may take: 45 if absent, and at most 120."`
}

// Timeout is how long the check of one agent may take.
func (r DoctorRequest) Timeout() (time.Duration, error) {
	switch {
	case r.TimeoutSeconds < 0 || r.TimeoutSeconds > MaxCheckSeconds:
		return 0, Errorf(ErrInvalid, "the timeout must be between 1 and %d seconds", MaxCheckSeconds)
	case r.TimeoutSeconds == 0:
		return DefaultCheckSeconds * time.Second, nil
	}
	return time.Duration(r.TimeoutSeconds) * time.Second, nil
}

// NoSuchAgent is the error for a name that is none of a Node's agents.
func NoSuchAgent(name string, known []string) error {
	return Errorf(ErrAgentMissing, "there is no agent named %.64q; there is %s, and --agent adds others", name, strings.Join(known, ", "))
}

// CheckState is the verdict of an [AgentCheck].
type CheckState string

// The verdicts.
const (
	CheckReady     CheckState = "ready"
	CheckSignedOut CheckState = "signed_out"
	CheckMissing   CheckState = "missing"
	CheckBroken    CheckState = "broken"
)

// AgentLogin says whether an agent has credentials.
type AgentLogin string

// The answers.
const (
	SignedInYes     AgentLogin = "yes"
	SignedInNo      AgentLogin = "no"
	SignedInUnknown AgentLogin = "unknown"
)

// AgentCheck is what starting an agent, with no prompt, has shown.
type AgentCheck struct {
	At       time.Time      `json:"at"`
	State    CheckState     `json:"state" enum:"ready,signed_out,missing,broken" doc:"Missing is a built-in agent that is not installed. Any other that cannot be found is broken."`
	Path     string         `json:"path,omitempty" doc:"Its program, if that was found."`
	Version  string         `json:"version,omitempty"`
	Starts   bool           `json:"starts" doc:"It ran, and answered in ACP."`
	SignedIn AgentLogin     `json:"signedIn" enum:"yes,no,unknown" doc:"Yes means that it has credentials, or a provider that needs none. Only a model call would show that they are valid."`
	Features *AgentFeatures `json:"features,omitempty" doc:"Absent unless it starts."`
	Findings []Finding      `json:"findings,omitempty" doc:"What is wrong, the gravest first. Those of a ready agent are warnings."`
	Output   string         `json:"output,omitempty" doc:"The end of what a broken agent printed, as plain text, with secrets masked. Absent without the scope run."`
}

// ShownTo returns the Node as the caller may see it. What an agent printed in a check may have
// a secret that no mask knows, so it is only for those who could have the agent print it anyway.
func (n Node) ShownTo(ctx context.Context) Node {
	if p, ok := PrincipalFrom(ctx); !ok || p.Can(ScopeRun) {
		return n
	}
	n.Agents = slices.Clone(n.Agents)
	for i, agent := range n.Agents {
		if agent.Check != nil {
			n.Agents[i].Check = new(*agent.Check)
			n.Agents[i].Check.Output = ""
		}
	}
	return n
}

// AgentFeatures is what an agent can do.
type AgentFeatures struct {
	Resume  bool     `json:"resume" doc:"It can continue a session that has stopped."`
	List    bool     `json:"list" doc:"It can list its own sessions."`
	Images  bool     `json:"images" doc:"It takes images in a prompt."`
	MCP     bool     `json:"mcp" doc:"It can be handed MCP servers over HTTP."`
	Pickers []string `json:"pickers,omitempty" doc:"The names of its pickers, if a session could be opened."`
	Asks    bool     `json:"asks" doc:"Fleet knows how to make it ask before it acts. Otherwise its own settings decide."`
}

// Fault is a kind of [Finding].
type Fault string

// The faults.
const (
	FaultNotFound       Fault = "not_found"
	FaultNotExecutable  Fault = "not_executable"
	FaultNoInterpreter  Fault = "no_interpreter"
	FaultOldInterpreter Fault = "old_interpreter"
	FaultTooOld         Fault = "too_old"
	FaultNoACP          Fault = "no_acp"
	FaultHangs          Fault = "hangs"
	FaultCrashes        Fault = "crashes"
	FaultSignedOut      Fault = "signed_out"
	FaultWillNotAsk     Fault = "will_not_ask"
	FaultOther          Fault = "other"
)

// Finding is one thing that is wrong with an agent.
type Finding struct {
	Fault   Fault  `json:"fault" doc:"not_found, not_executable, no_interpreter, old_interpreter, too_old, no_acp, hangs, crashes, signed_out, will_not_ask or other."`
	Message string `json:"message" doc:"What is wrong, and what to do."`
	Fix     string `json:"fix,omitempty" doc:"A command to run on the Node's machine, as the Node's user. Fleet never runs it."`
}
