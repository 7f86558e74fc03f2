package fleet

import (
	"cmp"
	"strings"
	"time"
)

// The limits of rules.
const (
	MaxRules        = 1000
	MaxPatternBytes = 2048 // a rule's command, or its path
	MaxAlways       = 10   // rules that one answer can make
	MaxTargets      = 256  // in each list of a [Resolution]
	MaxLinks        = 40   // followed in one path
)

// Effect is what a rule does with an approval. Deny beats ask, which beats allow.
type Effect string

// The effects.
const (
	EffectAllow Effect = "allow"
	EffectAsk   Effect = "ask"
	EffectDeny  Effect = "deny"
)

// ViaRule is in the audit's record of an approval that no person answered.
const ViaRule Via = "rule"

// ResourceRule names a [Rule] on the stream.
const ResourceRule Resource = "rule"

// RuleRequest is what a [Rule] says. All of its conditions must hold.
type RuleRequest struct {
	Effect      Effect `json:"effect" enum:"allow,ask,deny"`
	Kind        string `json:"kind,omitempty" doc:"An ACP tool kind: read, edit, delete, move, search, execute, think, fetch, switch_mode or other."`
	Command     string `json:"command,omitempty" doc:"The words of one command, such as go test *. A last lone * is any further words."`
	Path        string `json:"path,omitempty" doc:"A glob, such as src/**. It is under the session's folder unless it is absolute or starts with ~/."`
	WorkspaceID string `json:"workspaceId,omitempty"`
	NodeID      string `json:"nodeId,omitempty"`
}

// String returns the rule in a few words, without its workspace and Node.
func (r RuleRequest) String() string {
	words := []string{string(r.Effect)}
	switch {
	case r.Command != "":
		words = append(words, r.Command)
	case r.Path == "" && r.Kind == "":
		words = append(words, "everything")
	case r.Path == "":
		words = append(words, "any", r.Kind)
	case r.Kind != "":
		words = append(words, r.Kind)
	}
	if r.Path != "" {
		words = append(words, "at", r.Path)
	}
	return strings.Join(words, " ")
}

// Rule is a standing allow, ask or deny for approvals.
type Rule struct {
	ID string `json:"id"`
	RuleRequest
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
	Rev       int64     `json:"rev"`
}

// RuleRef names a rule as it was when it applied. It may since have been changed or deleted.
type RuleRef struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Ruling is what the rules make of an approval. Only the Host writes one.
type Ruling struct {
	Effect  Effect    `json:"effect" enum:"allow,ask,deny"`
	Rules   []RuleRef `json:"rules,omitempty" doc:"Those that decided it, or that ask."`
	Reason  string    `json:"reason,omitempty" doc:"Why, where no rule is the reason. An ask with neither is one that no rule allows."`
	Opinion Opinion   `json:"opinion,omitzero" required:"false" doc:"What the decider of the program that embeds the Host said."`
}

// Opinion is the answer of an embedder's decider. The zero value is no opinion.
type Opinion struct {
	Effect Effect `json:"effect,omitempty" enum:"allow,ask,deny"`
	Reason string `json:"reason,omitempty"`
}

// Why returns the ruling's rules, each with its id, or else its reason.
func (r Ruling) Why() string {
	var parts []string
	for _, rule := range r.Rules {
		parts = append(parts, "Rule "+rule.ID+": "+rule.Text)
	}
	if r.Reason != "" {
		parts = append(parts, r.Reason)
	}
	return cmp.Or(strings.Join(parts, "; "), "No rule allows it.")
}

// Resolution is where an approval's paths led, on its Node, when the agent asked. Its paths have forward slashes.
type Resolution struct {
	OS     string   `json:"os"`
	Folder Target   `json:"folder" doc:"The session's."`
	Home   Target   `json:"home"`
	Dirs   []Target `json:"dirs,omitempty" doc:"Other folders in which its command may run."`
	Paths  []Target `json:"paths,omitempty" doc:"What the call says that it touches."`
	Named  []Target `json:"named,omitempty" doc:"What its command plainly names."`
	Doubt  string   `json:"doubt,omitempty" doc:"Why no rule may allow it."`
}

// Target is a path, and where it leads.
type Target struct {
	Path         string   `json:"path" doc:"As written, made absolute."`
	Real         string   `json:"real,omitempty" doc:"With every link followed. Absent if that could not be done."`
	Via          []string `json:"via,omitempty" doc:"What else it was called on the way, at each link."`
	Exists       bool     `json:"exists,omitempty"`
	Private      bool     `json:"private,omitempty" doc:"It is in one of Fleet's data folders."`
	HoldsPrivate bool     `json:"holdsPrivate,omitempty" doc:"One of Fleet's data folders is in it."`
}

func (r *Resolution) size() (size int) {
	for _, list := range [][]Target{{r.Folder, r.Home}, r.Dirs, r.Paths, r.Named} {
		for _, t := range list {
			size += 40 + len(t.Path) + len(t.Real)
			for _, via := range t.Via {
				size += 4 + len(via)
			}
		}
	}
	return size
}

// DraftRuleID is the id, in a [Ruling], of a rule that is only being tried.
const DraftRuleID = "draft"

// TrialRequest tries the rules against past approvals.
type TrialRequest struct {
	Rule     *RuleRequest `json:"rule,omitempty" doc:"A draft, which is tried together with the saved rules."`
	Replaces string       `json:"replaces,omitempty" doc:"The id of a saved rule to leave out."`
	Matching bool         `json:"matching,omitempty" doc:"Only the approvals that the draft has a bearing on. A page may then be empty and still have a next."`
}

// Trial is a past approval, and what the rules would now make of it.
type Trial struct {
	Approval    Approval `json:"approval" doc:"What happened. Its input and diffs are left out, and a long command is cut."`
	SessionName string   `json:"sessionName,omitempty"`
	Ruling      Ruling   `json:"ruling"`
}

// CheckRequest tries the rules against a command or a path that is made up. No Node is asked, so no link is followed.
type CheckRequest struct {
	Rule        *RuleRequest `json:"rule,omitempty" doc:"A draft, which is tried together with the saved rules."`
	Replaces    string       `json:"replaces,omitempty" doc:"The id of a saved rule to leave out."`
	Command     string       `json:"command,omitempty"`
	Path        string       `json:"path,omitempty"`
	Kind        string       `json:"kind,omitempty" doc:"If absent, execute for a command and edit for a path."`
	WorkspaceID string       `json:"workspaceId,omitempty" doc:"The draft's if absent."`
	NodeID      string       `json:"nodeId,omitempty" doc:"The draft's if absent."`
}
