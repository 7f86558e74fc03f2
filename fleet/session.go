package fleet

import "time"

// Session is one agent process and its transcript.
type Session struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty" doc:"The name that a person gave it."`
	Title       string `json:"title,omitempty" doc:"The agent's title for it, or the start of its first prompt."`
	WorkspaceID string `json:"workspaceId"`
	PlacementID string `json:"placementId"`
	NodeID      string `json:"nodeId"`
	LocalPath   string `json:"localPath"`
	WorktreeID  string `json:"worktreeId,omitempty" doc:"The worktree that it works in, if not in the placement's own folder."`
	Agent       string `json:"agent"`
	YOLO        bool   `json:"yolo" doc:"Its agent acts without asking."`
	Tags        []Tag  `json:"tags,omitempty"`
	Order       int64  `json:"order" doc:"Its place among the sessions of its placement: lower goes first."`

	State     State  `json:"state" enum:"queued,starting,running,cancelling,idle,stopped,failed,offline"`
	LastState State  `json:"lastState,omitempty" enum:"queued,starting,running,cancelling,idle" doc:"While offline, what it was doing."`
	Stopping  bool   `json:"stopping,omitempty" doc:"Stop was accepted, and the Node has not yet confirmed that every process is gone."`
	HeldUp    string `json:"heldUp,omitempty" doc:"Why the agent is being made to wait."`
	Setup     Setup  `json:"setup,omitempty" enum:"running,unfinished" doc:"Its worktree's set-up command, while its agent and prompts wait for that."`
	Resumable bool   `json:"resumable" doc:"It has ended, and resume or a prompt will continue it."`
	Error     string `json:"error,omitempty" doc:"Why it failed."`

	TurnID           string  `json:"turnId,omitempty" doc:"The turn that is running. A running session has none while its prompt waits for a set-up or a sync."`
	LastOutcome      Outcome `json:"lastOutcome,omitempty" enum:"completed,cancelled,failed,interrupted" doc:"How the turn of the latest prompt to finish ended."`
	Queued           int     `json:"queued" doc:"Prompts that wait for their turn."`
	QueueHeld        bool    `json:"queueHeld,omitempty" doc:"A cancel holds the queue until a prompt is sent or released."`
	Undelivered      int     `json:"undelivered,omitempty" doc:"Prompts that were still queued when it ended."`
	PendingApprovals int     `json:"pendingApprovals"`
	PendingQuestions int     `json:"pendingQuestions"`
	Usage            Usage   `json:"usage,omitzero" required:"false"`

	CompactedFrom  string `json:"compactedFrom,omitempty" doc:"The session whose work it continues, from a summary."`
	CompactedTo    string `json:"compactedTo,omitempty" doc:"The latest session that was made by compacting it."`
	SummaryPending bool   `json:"summaryPending,omitempty" doc:"Its agent has yet to be given the summary, which goes with the next prompt."`

	AgentSessionID     string   `json:"agentSessionId,omitempty" doc:"The agent's own id for the conversation, once there is one."`
	ResumeCommand      string   `json:"resumeCommand,omitempty" doc:"What continues it in the agent's own CLI, on its Node. Stop it in Fleet first."`
	CanDeleteAgentCopy bool     `json:"canDeleteAgentCopy,omitempty" doc:"Deleting it can also delete the agent's own record."`
	Following          bool     `json:"following,omitempty" doc:"It is read-only: Fleet only reads what its agent writes in a terminal. Once it has ended, resume or a prompt continues it in Fleet."`
	Terminal           Followed `json:"terminal,omitzero" required:"false" doc:"While following, what it is doing there."`

	CreatedAt time.Time `json:"createdAt"`
	ActiveAt  time.Time `json:"activeAt" doc:"When it last had an event: it has been quiet since."`
	Rev       int64     `json:"rev"`
}

// Usage is what an agent has reported about its consumption. A missing figure is unknown.
type Usage struct {
	Tokens      Tokens    `json:"tokens,omitzero" required:"false" doc:"The sum over its turns."`
	Uncounted   int       `json:"uncounted,omitempty" doc:"Turns for which the agent gave no tokens, and which the sum therefore lacks."`
	ContextUsed int64     `json:"contextUsed,omitempty"`
	ContextSize int64     `json:"contextSize,omitempty"`
	Cost        float64   `json:"cost,omitempty" doc:"The agent's estimate, added up over every resume."`
	Currency    string    `json:"currency,omitempty"`
	AccountAt   time.Time `json:"accountAt,omitzero" required:"false" doc:"When the agent last reported its account's limits."`
}

// Tokens counts model tokens.
type Tokens struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
	Cached int64 `json:"cached"`
}

// SessionRequest starts a [Session].
type SessionRequest struct {
	PlacementID string   `json:"placementId,omitempty" doc:"Needed unless there is a worktreeId."`
	Agent       string   `json:"agent,omitempty" doc:"The Node's first available agent if absent."`
	Prompt      string   `json:"prompt,omitempty" doc:"The first prompt."`
	Attachments []Upload `json:"attachments,omitempty" doc:"Files for the first prompt, which may then be blank."`
	Name        string   `json:"name,omitempty"`
	YOLO        *bool    `json:"yolo,omitempty" doc:"Let the agent act without asking. It needs the scope approve. If absent it is off, unless the caller has that scope and the Node's owner made it the default."`

	SkipSetup bool `json:"skipSetup,omitempty" doc:"Start in the worktree without the workspace's set-up command, which then never runs there."`

	Worktree   *WorktreeOptions `json:"worktree,omitempty" doc:"Work in a new worktree of the placement. {} takes the defaults."`
	WorktreeID string           `json:"worktreeId,omitempty" doc:"Work in this worktree."`

	AgentSessionID string `json:"agentSessionId,omitempty" doc:"Adopt this agent session of the placement's folder, with its history. It is YOLO only if the request says so."`
	Follow         bool   `json:"follow,omitempty" doc:"Only follow that agent session, read-only, while it runs in a terminal."`

	// IdempotencyKey makes a repeat of the request return the first one's session.
	IdempotencyKey string `json:"-"`
}

// SessionUpdate changes what it names of a [Session], and leaves the rest.
type SessionUpdate struct {
	Name *string `json:"name,omitempty" doc:"A blank one removes the name."`
	Tags []Tag   `json:"tags,omitzero" required:"false" doc:"All of its tags. An empty list removes them."`
}

// SessionFilter narrows a list of sessions. Zero fields match everything.
type SessionFilter struct {
	WorkspaceID string
	NodeID      string
	WorktreeID  string
	Live        bool   // only those that have not ended
	Match       string // a whole name, in any case, or the start of an id
}

// Cleared is the result of clearing ended sessions.
type Cleared struct {
	Removed int `json:"removed"`
}
