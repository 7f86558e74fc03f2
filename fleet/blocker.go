package fleet

// MaxBlockers is how many blockers an [Error] lists. Its message counts the rest.
const MaxBlockers = 50

// Blocker is live work that keeps a workspace from being archived.
type Blocker struct {
	Resource Resource `json:"resource" doc:"session, terminal or worktree. More may be added."`
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Reason   string   `json:"reason" doc:"What completes a sentence about it, such as \"is live\"."`
}
