package host

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/auditstore"
)

// Audit lists the audit, newest first. The layers above the Host append to the same one.
func (h *Host) Audit(ctx context.Context, filter fleet.AuditFilter, req fleet.PageRequest) (fleet.Page[fleet.AuditRecord], error) {
	var page fleet.Page[fleet.AuditRecord]
	before, err := req.Position()
	if err != nil {
		return page, err
	}
	if page.Items, err = auditstore.List(ctx, h.db, filter, before, req.Size()+1); len(page.Items) > req.Size() {
		page.Items = page.Items[:req.Size()]
		page.Next = strconv.FormatInt(page.Items[req.Size()-1].ID, 10)
	}
	return page, err
}

// act is who is making a change, and when.
type act struct {
	by fleet.Principal
	at time.Time
}

func (h *Host) act(ctx context.Context) act {
	by, _ := fleet.PrincipalFrom(ctx)
	return act{by, h.now()}
}

func (h *Host) actOfNode(id, name string) act {
	return act{fleet.Principal{ID: id, Name: name, Via: fleet.ViaNode}, h.now()}
}

func (a act) record(category fleet.AuditCategory, action, targetID, format string, args ...any) auditstore.Record {
	return auditstore.New(a.by, a.at, category, action, targetID, format, args...)
}

// heldAudit is a record that waits to be committed with its session's change, as a stop must on a full disk.
type heldAudit struct {
	auditstore.Record
	rev int64
}

// audit notes a change to the session. did is a sentence that its name completes.
func (r *record) audit(a act, action, did string) {
	r.hold(a.record(fleet.AuditWork, action, r.ID, "%s the session %q.", did, cmp.Or(r.Name, r.ID)))
}

// auditDecision notes what became of an approval. It is named in full, since its session may be deleted,
// and by its command where it has one, since a title can say anything.
func (r *record) auditDecision(a act, status fleet.ApprovalStatus, approval *fleet.Approval) {
	detail := fmt.Sprintf("The approval %s (%s: %q) in the session %q was %s.",
		approval.ID, titleOf(approval.Kind), cmp.Or(joinLines(approval.Command), titleOf(approval.Title)), cmp.Or(r.Name, r.ID), status)
	if approval.Ruled() {
		detail += " " + approval.Ruling.Why()
	}
	if approval.Reason != "" {
		detail += " " + approval.Reason
	}
	r.hold(a.record(fleet.AuditDecision, "approval."+string(status), r.ID, "%s", detail))
}

func (r *record) hold(audit auditstore.Record) {
	audit.Once = strconv.FormatInt(r.touch(), 36) + r.ID // two batches in a row can both carry it
	r.audits = append(r.audits, heldAudit{audit, r.Rev})
}
