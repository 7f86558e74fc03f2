package host

import (
	"net/url"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	maxChangedPath = 4*fleet.MaxPathBytes + 2 // with every byte escaped
	maxQuote       = 64 << 10
	maxLink        = 2 << 10
)

// vetReviewReply bounds a reply, and gives its outcomes the Host's time. The status is vetted where it is taken.
func vetReviewReply(r *wire.ReviewReply, now time.Time) {
	r.Revision, r.Since, r.Became = vetCommit(r.Revision), vetCommit(r.Since), vetCommit(r.Became)
	r.Quote, r.Failure = wire.Prefix(r.Quote, maxQuote), sentence(r.Failure)
	if p := r.Changes; p != nil {
		p.Revision, p.MergeBase, p.Since, p.Next = r.Revision, vetCommit(p.MergeBase), r.Since, ""
		p.Files, p.Additions, p.Deletions, p.Omitted = figure(p.Files), figure(p.Additions), figure(p.Deletions), figure(p.Omitted)
		p.Items = append([]fleet.ChangedFile{}, p.Items[:min(len(p.Items), fleet.MaxPageSize)]...)
		for i := range p.Items {
			vetChangedFile(&p.Items[i])
		}
	}
	if r.File != nil {
		r.File.Revision = r.Revision
		vetFileDiff(r.File)
	}
	r.Anchors = r.Anchors[:min(len(r.Anchors), fleet.MaxComments)]
	for i, a := range r.Anchors {
		r.Anchors[i] = wire.Anchor{
			Path: wire.Prefix(a.Path, maxChangedPath), Side: oneOf(a.Side, fleet.SideNew, fleet.SideOld), Blob: vetCommit(a.Blob), Line: figure(a.Line), EndLine: figure(a.EndLine),
		}
	}
	if in := r.Integration; in != nil {
		in.Result = oneOf(in.Result, fleet.IntegrationBlocked, fleet.Integrated, fleet.IntegrationConflicted)
		in.Strategy, in.Revision, in.Commit = oneOf(in.Strategy, fleet.StrategyMerge, fleet.StrategySquash), vetCommit(in.Revision), vetCommit(in.Commit)
		in.Base, in.Checkout, in.Message = oneLine(in.Base, maxWord), oneLine(in.Checkout, fleet.MaxPathBytes), sentence(in.Message)
		in.Files, in.Omitted, in.At = vetNames(in.Files), figure(in.Omitted), now
		vetPush(in.BasePush, now)
	}
	vetPush(r.Push, now)
	if pr := r.PullRequest; pr != nil {
		pr.Number, pr.At = figure(pr.Number), now
		if u, err := url.Parse(pr.URL); err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || len(pr.URL) > maxLink {
			r.PullRequest, r.Failure = nil, "gh gave something other than the address of a pull request"
		}
	}
	if remote := r.Remote; remote != nil {
		remote.Name, remote.WhyNot = oneLine(remote.Name, maxWord), sentence(remote.WhyNot)
	}
}

func vetChangedFile(f *fleet.ChangedFile) {
	f.Path, f.OldPath = wire.Prefix(f.Path, maxChangedPath), wire.Prefix(f.OldPath, maxChangedPath)
	f.Status = oneOf(f.Status, fleet.FileModified, fleet.FileAdded, fleet.FileDeleted, fleet.FileRenamed)
	f.Stage = oneOf(f.Stage, fleet.StageCommitted, fleet.StageUncommitted, fleet.StageUntracked)
	f.Additions, f.Deletions, f.Blob, f.OldBlob = figure(f.Additions), figure(f.Deletions), vetCommit(f.Blob), vetCommit(f.OldBlob)
	for _, mode := range []*string{&f.Mode, &f.OldMode} {
		*mode = oneOf(*mode, "", fleet.ModeFile, fleet.ModeExecutable, fleet.ModeSymlink, fleet.ModeSubmodule)
	}
}

func vetFileDiff(d *fleet.FileDiff) {
	vetChangedFile(&d.File)
	d.Size, d.OldSize, d.NextOffset = count(d.Size), count(d.OldSize), figure(d.NextOffset)
	hunks, room := []fleet.Hunk{}, fleet.MaxDiffLines
	for _, hunk := range d.Hunks {
		if hunk.Lines = hunk.Lines[:min(len(hunk.Lines), room)]; len(hunk.Lines) == 0 {
			continue
		}
		hunk.Heading, room = strings.TrimSpace(wire.Prefix(hunk.Heading, maxWord)), room-len(hunk.Lines)
		for i := range hunk.Lines {
			line := &hunk.Lines[i]
			line.Kind = oneOf(line.Kind, fleet.LineContext, fleet.LineAdded, fleet.LineDeleted)
			line.Text = wire.Prefix(line.Text, 3*fleet.MaxDiffLineBytes) // a byte that is not UTF-8 becomes three
		}
		hunks = append(hunks, hunk)
	}
	d.Hunks = hunks
}

func vetPush(p *fleet.BranchPush, now time.Time) {
	if p != nil {
		*p = fleet.BranchPush{
			Result: oneOf(p.Result, fleet.PushFailed, fleet.PushDone, fleet.PushRejected), Remote: oneLine(p.Remote, maxWord), Branch: oneLine(p.Branch, maxWord),
			Commit: vetCommit(p.Commit), Revision: vetCommit(p.Revision), Error: sentence(p.Error), At: now,
		}
	}
}
