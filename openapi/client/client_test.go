package client_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/openapi"
	"github.com/agentfleet/agentfleet/openapi/client"
)

func TestLostRequestAndLostReplyEachReachTheAgentOnce(t *testing.T) {
	f := fleettest.New(t, fleettest.Options{})
	ctx, host := bounded(t), relay(t, f)
	var mu sync.Mutex
	var faults []string
	c := connect(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if len(faults) == 0 {
			host.ServeHTTP(w, r)
			return
		}
		fault := faults[0]
		faults = faults[1:]
		if fault != "request" {
			host.ServeHTTP(httptest.NewRecorder(), r)
		}
		if fault == "gateway" {
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		panic(http.ErrAbortHandler)
	}), f.Token, new(line).option())
	lose := func(what ...string) {
		mu.Lock()
		defer mu.Unlock()
		faults = what
	}

	lose("reply", "gateway")
	id := must(c.CreateSession(ctx, fleet.SessionRequest{PlacementID: f.Nodes[0].PlacementID, Prompt: "mock: ask Wait"})).ID
	approval := f.WaitApproval(id)
	lose("request")
	must(c.Prompt(ctx, id, fleet.PromptRequest{Prompt: "mock: say ' one'"}))
	lose("reply")
	second := fleet.PromptRequest{Prompt: "mock: say ' two'", IdempotencyKey: "kept over a reload"}
	turn := must(c.Prompt(ctx, id, second))
	if again := must(f.Client.Prompt(ctx, id, second)); again.ID != turn.ID {
		t.Errorf("one key made the turns %s and %s", turn.ID, again.ID)
	}

	if sessions := must(c.Sessions(ctx, fleet.SessionFilter{}, fleet.PageRequest{})).Items; len(sessions) != 1 || sessions[0].Queued != 2 {
		t.Errorf("sessions = %+v, want one with two prompts queued", sessions)
	}
	must(c.Decide(ctx, approval.ID, fleet.DecisionRequest{Decision: fleet.Deny}))
	f.WaitTurn(id, turn.ID)
	f.WaitState(id, fleet.StateIdle)
	if got := f.Text(id); got != "denied one two" {
		t.Errorf("the agent said %q", got)
	}
}

func TestRetriesAreBoundedAndOnlyWithAKey(t *testing.T) {
	var requests atomic.Int32
	c := connect(t, serve(t, func(http.ResponseWriter, *http.Request) {
		requests.Add(1)
		panic(http.ErrAbortHandler)
	}), "token")
	_, err := c.Prompt(t.Context(), "s", fleet.PromptRequest{Prompt: "p"})
	if !errors.Is(err, client.ErrUnreachable) || fleet.CodeOf(err) != fleet.ErrUnavailable || !strings.Contains(err.Error(), c.URL()) || requests.Swap(0) != 5 {
		t.Errorf("Prompt: %v", err)
	}
	if _, err := c.Cancel(t.Context(), "s", fleet.CancelRequest{}); !errors.Is(err, client.ErrUnreachable) || requests.Load() != 1 {
		t.Errorf("Cancel made %d requests: %v", requests.Load(), err)
	}
}

func TestLargeAttachmentsHaveTimeToCrossASlowLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		oneMegabit := func(conn net.Conn) {
			defer conn.Close()
			request, err := http.ReadRequest(bufio.NewReader(conn))
			for ; err == nil; time.Sleep(time.Second) { // of the test's own clock
				_, err = io.CopyN(io.Discard, request.Body, 125_000)
			}
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n%s: 1\r\nConnection: close\r\n\r\n{}", openapi.MarkHeader)
		}
		var lines sync.WaitGroup
		defer lines.Wait()
		c := connect(t, "http://localhost", "token", client.WithTransport(&http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			lines.Go(func() { oneMegabit(far) })
			return near, nil
		}}))
		file := fleet.Upload{Name: "a", Data: make([]byte, fleet.MaxAttachmentBytes)}
		if _, err := c.Prompt(t.Context(), "id", fleet.PromptRequest{Attachments: []fleet.Upload{file, file}}); err != nil {
			t.Error(err)
		}
	})
}

func TestPastedAddressWithAPrefixOverTLS(t *testing.T) {
	f := fleettest.New(t, fleettest.Options{Nodes: -1})
	proxy := httptest.NewUnstartedServer(http.StripPrefix("/fleet", relay(t, f)))
	proxy.EnableHTTP2 = true
	proxy.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	proxy.StartTLS()
	defer proxy.Close()
	c := connect(t, " "+proxy.URL+"/fleet/\n", " "+f.Token+"\r\n", client.WithTransport(proxy.Client().Transport.(*http.Transport)))
	if health := must(c.Health(t.Context())); health.HostID != f.Host.ID() {
		t.Errorf("health = %+v", health)
	}
	v := view(t, c)
	must(c.CreateWorkspace(t.Context(), fleet.NameRequest{Name: "a"}))
	v.untilFrame(fleet.FrameChange)

	if _, err := client.New(f.URL, "SECRET\nmore"); err == nil || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("a token of two lines: %v", err)
	}
	if strings.Contains(fmt.Sprintf("%+v", c), f.Token) {
		t.Error("printing a client shows its token")
	}
}

func TestProblemsAreFleetErrorsAndTextStaysText(t *testing.T) {
	f := fleettest.New(t, fleettest.Options{})
	ctx, c := t.Context(), f.Client
	_, remote := c.Session(ctx, "a/b?c#d%")
	_, local := f.Host.Session(ctx, "a/b?c#d%")
	if got, ok := errors.AsType[*fleet.Error](remote); !ok || !errors.Is(remote, fleet.ErrNotFound) || got.Message != local.Error() {
		t.Errorf("the client says %v, and the Host %v", remote, local)
	}
	const name = "a&b=c+d é%20?"
	id := must(c.CreateSession(ctx, fleet.SessionRequest{PlacementID: f.Nodes[0].PlacementID, Name: name})).ID
	must(c.Stop(ctx, id))
	for _, odd := range []string{"", ".", "..", "../", "x/../.."} {
		if _, err := c.WithdrawTurn(ctx, id, odd); !errors.Is(err, fleet.ErrNotFound) {
			t.Errorf("withdrawing the turn %q: %v", odd, err)
		}
	}
	if found := must(c.Sessions(ctx, fleet.SessionFilter{Match: name}, fleet.PageRequest{})).Items; len(found) != 1 {
		t.Errorf("found %+v by its name", found)
	}
	if _, err := c.Prompt(ctx, id, fleet.PromptRequest{Prompt: "caf\xe9"}); !errors.Is(err, fleet.ErrInvalid) {
		t.Errorf("a prompt that is not UTF-8: %v", err)
	}
}

func TestAllReadsEveryPage(t *testing.T) {
	f := fleettest.New(t, fleettest.Options{Nodes: -1})
	for _, name := range []string{"a", "b", "c"} {
		must(f.Client.CreateWorkspace(t.Context(), fleet.NameRequest{Name: name}))
	}
	got := must(fleet.All(t.Context(), func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Workspace], error) {
		page.Limit = 2
		return f.Client.Workspaces(ctx, page)
	}))
	if want := must(f.Host.Workspaces(t.Context(), fleet.PageRequest{})).Items; len(got) != 5 || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("All = %v, want %v", got, want)
	}
}

func TestOtherServersAreNamedAsSuch(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, other := range []struct {
		handler http.HandlerFunc
		want    string
	}{
		{func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status":"ok"}`) }, "not a Fleet Host"},
		{http.NotFound, "not a Fleet Host"},
		{func(w http.ResponseWriter, _ *http.Request) {
			openapi.NewProblem(fleet.ErrNotFound, "from a stranger").Write(w)
		}, "not a Fleet Host"},
		{func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, "sign-in"},
		{http.RedirectHandler(elsewhere+"/api/health", http.StatusTemporaryRedirect).ServeHTTP, elsewhere},
	} {
		c := connect(t, serve(t, other.handler), "token")
		_, rest := c.Health(t.Context())
		_, stream := c.Watch(t.Context())
		for _, err := range []error{rest, stream} {
			if err == nil || !strings.Contains(err.Error(), other.want) {
				t.Errorf("got %v, want %q in it", err, other.want)
			}
		}
	}
}

func TestClientLinksNoServerCode(t *testing.T) {
	deps := must(exec.Command("go", "list", "-deps", ".").Output())
	if found := regexp.MustCompile(`.*(sqlite|uptrace/bun|huma|fleet/host).*`).FindAll(deps, -1); found != nil || !strings.Contains(string(deps), "gorilla") {
		t.Errorf("the client links %s", found)
	}
}
