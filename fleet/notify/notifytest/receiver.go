// Package notifytest gives a test somewhere on loopback to send notifications to: a receiver
// that checks a webhook's signature, or that stands in for both a push service and its browser.
package notifytest

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/agentfleet/agentfleet/fleet"
)

// How long any wait may last. It is generous, because a passing test never uses it up.
const patience = 60 * time.Second

// Receiver takes requests until its test ends. Call its methods from the test's own goroutine.
type Receiver struct {
	// URL has a path that nothing should ever repeat.
	URL string

	t        testing.TB
	origin   string
	requests chan Request
	answer   chan http.HandlerFunc // always holds one
	key      *ecdh.PrivateKey
	auth     []byte
}

// Request is one that was received.
type Request struct {
	Header http.Header
	Body   []byte
	At     time.Time

	receiver *Receiver
}

// New starts a receiver that accepts everything.
func New(t testing.TB) *Receiver {
	t.Helper()
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	r := &Receiver{t: t, requests: make(chan Request, 4096), answer: make(chan http.HandlerFunc, 1), key: key, auth: []byte(fleet.NewID())}
	r.answer <- func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body) // one that was cut short fails its check
		answer := <-r.answer
		r.answer <- answer
		r.requests <- Request{Header: req.Header, Body: body, At: time.Now(), receiver: r}
		answer(w, req)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.origin, r.URL = server.URL, server.URL+"/secret-"+fleet.NewID()
	return r
}

// Handle sets how requests are answered from now on.
func (r *Receiver) Handle(answer http.HandlerFunc) {
	<-r.answer
	r.answer <- answer
}

// Answer is [Receiver.Handle] with only a status.
func (r *Receiver) Answer(status int) {
	r.Handle(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Next waits for the oldest request that it has not yet returned.
func (r *Receiver) Next() Request {
	r.t.Helper()
	select {
	case request := <-r.requests:
		return request
	case <-time.After(patience):
		r.t.Fatalf("waited %v for a notification", patience)
		return Request{}
	}
}

// Unread returns how many requests [Receiver.Next] could return at once.
func (r *Receiver) Unread() int { return len(r.requests) }

// ID returns a webhook's id.
func (r Request) ID() string { return r.Header.Get(standardwebhooks.HeaderWebhookID) }

// Verify checks a webhook's signature with the Standard Webhooks library.
func (r Request) Verify(secret string) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.Verify(r.Body, r.Header)
}

// Notification returns the body of a webhook in the form json, and fails the test unless the secret signed it.
func (r Request) Notification(secret string) (n fleet.Notification) {
	r.receiver.t.Helper()
	r.check("verify the webhook", r.Verify(secret))
	r.check("read the webhook", json.Unmarshal(r.Body, &n))
	return n
}

func (r Request) check(what string, err error) {
	r.receiver.t.Helper()
	if err != nil {
		r.receiver.t.Fatalf("%s: %v", what, err)
	}
}
