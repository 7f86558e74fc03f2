package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
	"github.com/agentfleet/agentfleet/store/replaystore"
)

const (
	maxKeyLength = 255
	// A request with a key outlives its caller, so it needs limits of its own.
	keyedTimeout  = time.Minute
	recordTimeout = 5 * time.Second
)

var errKeyReused = fleet.Errorf(fleet.ErrInvalid, "this %s was already used with a different body; give each request a key of its own", openapi.KeyHeader)

// repeat is what tells a POST from its repeats.
type repeat struct {
	key string
	id  string // of its record: the principal, the path and the key together
}

type repeatKey struct{}

func repeatOf(ctx context.Context) repeat {
	r, _ := ctx.Value(repeatKey{}).(repeat)
	return r
}

func keyParameter() *huma.Param {
	return &huma.Param{
		Name: openapi.KeyHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString, MaxLength: new(maxKeyLength)},
		Description: "For 24 hours, a repeat with this key returns the first successful result, without any secret.",
	}
}

func readKey(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	switch key := r.Header.Get(openapi.KeyHeader); {
	case key == "":
		next(ctx)
	case len(key) > maxKeyLength:
		openapi.NewProblem(fleet.ErrInvalid, fmt.Sprintf("the header %s can have at most %d bytes", openapi.KeyHeader, maxKeyLength)).Write(w)
	default:
		p, _ := fleet.PrincipalFrom(r.Context())
		next(huma.WithValue(ctx, repeatKey{}, repeat{key: key, id: fleet.DeriveID("replay", p.ID, r.URL.Path, key)}))
	}
}

// once makes a handler answer a repeat with its first successful result.
func once[I, O any](s *server, handle handler[I, O]) handler[I, O] {
	return func(ctx context.Context, in *I) (result O, err error) {
		id := repeatOf(ctx).id
		if id == "" {
			return handle(ctx, in)
		}
		// Taken from the decoded request, so that spacing and the order of fields do not count.
		request := sha256.New()
		if err := json.NewEncoder(request).Encode(in); err != nil {
			return result, err
		}
		release, err := s.replays.claim(ctx, id)
		if err != nil {
			return result, err
		}
		defer release()

		// A caller that hangs up is the one that will repeat itself, so the work and its record go on.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyedTimeout)
		defer cancel()
		switch first, err := s.replays.store.Get(ctx, id, time.Now()); {
		case err == nil && bytes.Equal(first.Request, request.Sum(nil)):
			err = json.Unmarshal(first.Result, &result)
			return result, err
		case err == nil:
			return result, errKeyReused
		case !errors.Is(err, replaystore.ErrNoRow):
			return result, err
		}
		if result, err = handle(ctx, in); err != nil {
			return result, err
		}
		if err := s.replays.record(ctx, id, request.Sum(nil), result); err != nil {
			// The change has been made, so the caller must hear that it succeeded.
			s.log.WarnContext(ctx, "cannot record a result for its idempotency key", "err", err)
		}
		return result, nil
	}
}

// replays holds the results of requests with keys, and knows which are still running.
type replays struct {
	store   *replaystore.Store
	running sync.Map // from a record's id to a channel that is closed when its request is done
}

// claim waits until no other request with this id is running.
func (r *replays) claim(ctx context.Context, id string) (release func(), err error) {
	done := make(chan struct{})
	for {
		other, taken := r.running.LoadOrStore(id, done)
		if !taken {
			return func() {
				r.running.Delete(id)
				close(done)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *replays) record(ctx context.Context, id string, request []byte, result any) error {
	var text bytes.Buffer
	if err := encode(&text, withoutSecret(result)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	return r.store.Put(ctx, id, replaystore.Record{Request: request, Result: text.Bytes()}, time.Now())
}

func withoutSecret(result any) any {
	switch r := result.(type) {
	case fleet.EnrollmentGrant:
		r.Grant, r.Command = "", ""
		return r
	case fleet.Terminal: // what it shows is never stored
		r.Title, r.Command = "", ""
		return r
	case fleet.Token:
		r.Secret = ""
		return r
	case fleet.Webhook:
		r.Secret = ""
		return r
	case fleet.Invitation:
		r.Code, r.Link = "", ""
		return r
	}
	return result
}
