package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// take folds in an event from the session's keeper. skew corrects the Node's clock.
// After an error the event must be sent again.
func (s *session) take(event wire.Event, skew time.Duration) error {
	if event.Seq <= s.Seq || wire.EpochOf(event.Seq) != s.Epoch {
		return nil
	}
	if expected := s.nextSeq(); event.Seq > expected {
		s.amend(func() {
			s.noteHole(expected, fmt.Sprintf("%d events are missing here", event.Seq-expected))
			s.Seq = event.Seq - 1
		})
	}
	var err error
	switch {
	case event.Report != nil:
		s.Seq = event.Seq
		vetReport(event.Report)
		s.applyLazily(func() { s.note(event.Report) })
		return nil
	case event.Entry != nil:
		err = s.adopt(event.Entry, skew)
	default:
		err = s.recall(&event.Event)
	}
	if err != nil {
		return err
	}
	if what := s.excess(event.Event); what != "" {
		event.Event = inPlaceOf(event.Event, what, s.host.now())
	}
	if e := event.Entry; e != nil && e.Approval != nil && s.approval(e.Approval.ID) == nil {
		if err := s.ruleOnArrival(e.Approval, event.Seq); err != nil {
			return err
		}
	}
	s.host.hub.event(s.fold(event.Event))
	s.noteHistory(event.History)
	s.markDirty(s.HeldUp != "")
	if e := event.Entry; e != nil && (e.Approval != nil || e.Question != nil || e.Kind == fleet.KindTurn) {
		s.apply(func() { s.absorb(e) })
	} else if e != nil && e.Kind == fleet.KindPrompt {
		s.applyLazily(func() { s.absorb(e) })
	}
	return nil
}

func (s *session) nextSeq() int64 { return max(s.Seq, wire.EpochBase(s.Epoch)) + 1 }

// adopt makes a Node's entry the Host's, with ids that can name nothing outside this session.
// Who answered an approval, and how, is for the Host alone to say.
func (s *session) adopt(e *fleet.Entry, skew time.Duration) error {
	vetEntry(e, skew, s.host.now())
	if e.Question != nil {
		return s.adoptQuestion(e)
	}
	a := e.Approval
	if a == nil {
		return nil
	}
	a.ID, a.SessionID, a.EntryID = fleet.DeriveID("approval", s.id, strconv.FormatInt(e.ID, 10)), s.id, e.ID
	if s.approval(a.ID) == nil {
		if err := recallSettled(s, e, a.ID, s.host.store.Approval, &s.Approvals); err != nil {
			return err
		}
	}
	a.Decision, a.DecidedBy = "", ""
	if have := s.approval(a.ID); have != nil {
		keepAnswer(a, have)
		if a.Status == fleet.Pending && have.Status != fleet.Pending {
			*a = *have // nobody is asked twice
		}
	}
	return nil
}

// recall brings into memory the entry that an event appends to. If that fell into a hole, the text gets a new one.
func (s *session) recall(event *fleet.Event) error {
	current := event.EntryID > wire.EpochBase(s.Epoch)
	if current && s.recent.Holds(event.EntryID) {
		return nil
	}
	stored, err := s.host.store.Entry(context.WithoutCancel(s.host.ctx), s.id, event.EntryID)
	switch {
	case !current || errors.Is(err, hoststore.ErrNoRow):
		*event = fleet.Event{Seq: event.Seq, Entry: &fleet.Entry{
			ID: wire.EntryID(event.Seq), Seq: event.Seq, Kind: fleet.KindMessage, At: s.host.now(), Text: event.Append,
		}}
	case err != nil:
		return err
	default:
		s.recent.Load(stored)
	}
	return nil
}

// fold applies an event to the transcript, and returns it as watchers are to get it.
func (s *session) fold(event fleet.Event) fleet.Event {
	event.SessionID = s.id
	s.recent.Apply(event)
	size := int64(event.Size())
	s.Seq, s.ActiveAt, s.folded = event.Seq, s.host.now(), s.folded+size
	s.host.commits.backlog.Add(size)
	return event
}

// put adds an entry of the Host's own making, as the event seq. Call it within amend.
func (s *session) put(seq int64, e fleet.Entry) {
	if e.Seq = seq; e.ID == 0 {
		e.ID, e.At = wire.EntryID(seq)-1, s.host.now()
	}
	s.amended = append(s.amended, s.fold(fleet.Event{Seq: seq, Entry: &e}))
	s.absorb(&e)
}

// noteHole makes visible, as the event seq, that part of the Node's journal could not be read.
func (s *session) noteHole(seq int64, extent string) {
	s.put(seq, fleet.Entry{Kind: fleet.KindNotice, Level: fleet.LevelError, Text: "The Node's journal was damaged or could not be written: " + extent + "."})
	s.Alert = &hoststore.Alert{Text: "may have lost part of its transcript. Check the Node's disk.", At: s.host.now()}
}

// absorb applies what an entry says about its turn, its approval or its question.
func (s *session) absorb(e *fleet.Entry) {
	switch {
	case e.Approval != nil:
		s.putApproval(*e.Approval, s.host.actOfNode(s.NodeID, "its Node"))
	case e.Question != nil:
		s.putQuestion(*e.Question, s.host.actOfNode(s.NodeID, "its Node"))
	case e.Kind == fleet.KindTurn:
		s.endTurn(e)
	case e.Kind == fleet.KindPrompt:
		if t := s.turn(e.TurnID); t != nil && !t.Shown {
			t.Shown, t.Rev = true, s.touch()
		}
	}
}

// note applies a keeper's report.
func (s *session) note(report *wire.Report) {
	if report.Applied != 0 {
		s.Commands = slices.DeleteFunc(s.Commands, func(c wire.Command) bool { return c.Number <= report.Applied })
		s.fire(fleet.OnLaunch)
	}
	if report.SetUp || report.Ready != nil {
		s.Setup = ""
	}
	if report.Ready != nil {
		s.Ready = *report.Ready
		s.fire(fleet.OnReady)
	}
	if report.OwnTurn && len(s.turnsIn(fleet.TurnRunning)) < maxRunningTurns {
		s.beginOwnTurn(wire.OwnTurnID(s.id, s.Seq), s.host.now())
	}
	s.noteUsage(report)
	if report.Seeded {
		s.Seed.Summary, s.SummaryPending = "", false
	}
	if report.Terminal != nil {
		s.noteTerminal(*report.Terminal)
	}
	if report.HeldUp != nil {
		s.HeldUp = *report.HeldUp
	}
	if report.Controls != nil {
		s.Controls = *report.Controls
		s.Controls.Rev = s.touch()
	}
	if report.Awaits != nil {
		s.noteAwaits(*report.Awaits)
	}
	s.picked = max(s.picked, min(report.Picked, s.LastCommand))
	s.Prompted = s.Prompted || report.Conversing
	s.takeTitle(report.Title)
	s.Exit = cmp.Or(report.Exit, s.Exit)
}
