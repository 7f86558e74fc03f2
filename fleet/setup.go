package fleet

// Setup is where a session stands with the set-up command of its worktree. It is empty when there is none to wait for.
type Setup string

// The states of a set-up.
const (
	SetupRunning    Setup = "running"    // the agent and any prompts wait for it
	SetupUnfinished Setup = "unfinished" // it failed or was stopped, and the session has ended; resuming runs it again
)

// SetupRequest continues a session whose set-up is unfinished.
type SetupRequest struct {
	Skip bool `json:"skip,omitempty" doc:"Go on without it. It then never runs in this worktree."`
}
