package fleet

import "time"

// MaxMeters is the most limits that are kept of an account.
const MaxMeters = 16

// UsageReport is all that a session's agent has said about its consumption. A missing figure is unknown.
type UsageReport struct {
	SessionID string `json:"sessionId"`
	Usage
	Account  []Meter     `json:"account,omitempty" doc:"The limits of the agent's account, as they stood at accountAt."`
	Commands []string    `json:"commands,omitempty" doc:"The agent's own slash commands that say more, without the slash."`
	Turns    []TurnUsage `json:"turns" doc:"The turns that have ended, newest first."`
	Next     string      `json:"next,omitempty" doc:"The cursor of the turns before these."`
}

// NearlyFull reports whether so much of the context is used that it is time to compact.
func (u Usage) NearlyFull() bool { return u.ContextSize > 0 && u.ContextUsed*100 >= u.ContextSize*80 }

// TurnUsage is what one turn used.
type TurnUsage struct {
	TurnID  string    `json:"turnId"`
	EntryID int64     `json:"entryId" doc:"The entry that ends it."`
	Prompt  string    `json:"prompt,omitempty" doc:"The start of its prompt."`
	Outcome Outcome   `json:"outcome" enum:"completed,cancelled,failed,interrupted"`
	EndedAt time.Time `json:"endedAt"`
	Tokens  *Tokens   `json:"tokens,omitempty"`
	Cost    float64   `json:"cost,omitempty" doc:"In the session's currency."`
}

// Meter is one limit of the account that an agent is signed in to, such as a plan's weekly allowance.
type Meter struct {
	Pool     string    `json:"pool,omitempty" doc:"What it is a limit of."`
	Name     string    `json:"name"`
	Status   string    `json:"status,omitempty" enum:"ok,warning,exceeded"`
	Percent  *float64  `json:"percent,omitempty" doc:"How much of it is used."`
	Used     *float64  `json:"used,omitempty"`
	Limit    *float64  `json:"limit,omitempty"`
	Unit     string    `json:"unit,omitempty" doc:"That of used and limit, such as a currency."`
	ResetsAt time.Time `json:"resetsAt,omitzero" required:"false"`
}
