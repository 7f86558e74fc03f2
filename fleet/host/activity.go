package host

import (
	"cmp"
	"context"
	"strconv"

	"github.com/agentfleet/agentfleet/fleet"
)

// Activity lists what the fleet has done lately, newest first.
func (h *Host) Activity(ctx context.Context, filter fleet.ActivityFilter, req fleet.PageRequest) (fleet.Page[fleet.Activity], error) {
	page := fleet.Page[fleet.Activity]{Items: []fleet.Activity{}}
	before, err := req.Position()
	if err != nil {
		return page, err
	}
	rows, err := h.store.Activity(ctx, filter, before, req.Size()+1)
	if len(rows) > req.Size() {
		rows = rows[:req.Size()]
		page.Next = strconv.FormatInt(rows[len(rows)-1].Position, 10)
	}
	for _, row := range rows {
		page.Items = append(page.Items, row.Activity)
	}
	return page, err
}

// happened adds a line to the timeline. It is committed with the session's change, and watchers
// get it only then, so that a list and the stream never disagree and no crash repeats it.
func (r *record) happened(a fleet.Activity) {
	a.ID, a.SessionID, a.SessionName, a.WorkspaceID, a.NodeID = fleet.NewID(), r.ID, cmp.Or(r.Name, r.Title), r.WorkspaceID, r.NodeID
	a.Text, a.Rev = oneLine(a.Text, maxWord), r.touch()
	r.activity = append(r.activity, a)
}

func (s *session) publishActivity() {
	for len(s.activity) > 0 && s.activity[0].Rev <= s.saved.rev {
		a := s.activity[0]
		s.activity = s.activity[1:]
		s.host.hub.change(fleet.ResourceActivity, a.ID, a.Rev, a)
	}
}

// noteApproval adds what is new in an approval, of which have is the version before, if there is one.
func (r *record) noteApproval(a fleet.Approval, have *fleet.Approval) {
	if have == nil {
		r.happened(fleet.Activity{Kind: fleet.ApprovalAsked, At: a.CreatedAt, Text: a.Title, EntryID: a.EntryID})
	}
	if a.Status == fleet.Pending || have != nil && have.Status == a.Status {
		return
	}
	decided := fleet.Activity{Kind: fleet.ApprovalDecided, At: cmp.Or(a.DecidedAt, a.CreatedAt), Result: string(a.Status), Text: a.Title, EntryID: a.EntryID}
	if a.Decision != "" && statusAfter(a.Decision) == a.Status { // otherwise the answer came too late to count
		decided.Actor = a.DecidedBy
	}
	r.happened(decided)
}
