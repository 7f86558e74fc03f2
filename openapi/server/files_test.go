package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/openapi/client"
)

// browsing is a fleet, with the placement of its first Node.
type browsing struct {
	caller
	node *fleettest.Node
	root fleet.FileRoot
}

func startBrowsing(t *testing.T) browsing {
	t.Parallel()
	c := start(t, fleettest.Options{})
	return browsing{c, c.Nodes[0], fleet.FileRoot{Kind: fleet.RootPlacement, ID: c.Nodes[0].PlacementID}}
}

func (b browsing) put(name, text string) {
	must(0, os.WriteFile(filepath.Join(b.node.Dir, name), []byte(text), 0o600))
}

func (b browsing) raw(name string) string {
	return "/api/placements/" + b.root.ID + "/files/raw?path=" + url.QueryEscape(name)
}

func (b browsing) records(action string) (details []string) {
	for _, record := range must(b.Client.Audit(b.t.Context(), fleet.AuditFilter{TargetID: b.root.ID}, fleet.PageRequest{})).Items {
		if record.Action == action && record.Actor == "test" {
			details = append(details, record.Detail)
		}
	}
	return details
}

func TestARawFileIsNeverAPageOrAScript(t *testing.T) {
	b := startBrowsing(t)
	for name, c := range map[string]struct{ text, kind, disposition string }{
		"page.html":        {"<!doctype html><script>x</script>", "text/plain; charset=utf-8", "inline"},
		"worker.js":        {"self.x = 1", "text/plain; charset=utf-8", "inline"},
		"sheet.xml":        {`<?xml version="1.0"?><a/>`, "text/plain; charset=utf-8", "inline"},
		"false.png":        {"<svg onload='x'/>", "text/plain; charset=utf-8", "inline"},
		"cars.txt":         {"BMW", "text/plain; charset=utf-8", "inline"},
		"logo.SVG":         {"<svg onload='x'/>", "image/svg+xml", "attachment"},
		"paper.pdf":        {"%PDF-1.7", "application/octet-stream", "attachment"},
		"é\"; a=b\r\n.gif": {"GIF89a=1;x()", "image/gif", "inline"},
	} {
		b.put(name, c.text)
		r := b.call("GET "+b.raw(name), "")
		disposition, parameters, _ := mime.ParseMediaType(r.header.Get("Content-Disposition"))
		if string(r.want(200)) != c.text || r.header.Get("Content-Type") != c.kind || disposition != c.disposition || parameters["filename"] != name ||
			r.header.Get("X-Content-Type-Options") != "nosniff" || !strings.HasPrefix(r.header.Get("Content-Security-Policy"), "sandbox; default-src 'none'") {
			t.Errorf("%q came as %q with %v", name, r.body, r.header)
		}
	}
	if got := b.call("GET "+b.raw("page.html")+"&download=true", "").header.Get("Content-Disposition"); got != "attachment; filename=page.html" {
		t.Errorf("a download is %s", got)
	}
}

func TestRangesAndTheRecordOfReads(t *testing.T) {
	b := startBrowsing(t)
	b.put("digits", "0123456789")
	tag := b.call("GET "+b.raw("digits"), "").header.Get("ETag")
	for _, c := range []struct{ span, ifRange, want string }{
		{"bytes=2-4", "", "206 bytes 2-4/10 234"}, {"bytes=8-", tag, "206 bytes 8-9/10 89"}, {"bytes=-3", "", "206 bytes 7-9/10 789"},
		{"bytes=5-99", "", "206 bytes 5-9/10 56789"}, {"bytes=-99", "", "206 bytes 0-9/10 0123456789"}, {"bytes=10-", "", "416 bytes */10 {"},
		{"bytes=8-", `"earlier"`, "200  0123456789"}, {"bytes=0-1,4-5", "", "200  0123456789"}, {"bytes=4-2", "", "200  0123456789"},
	} {
		r := b.call("GET "+b.raw("digits"), "", "Range", c.span, "If-Range", c.ifRange)
		if got := fmt.Sprintf("%d %s %s", r.status, r.header.Get("Content-Range"), r.body); !strings.HasPrefix(got, c.want) ||
			r.header.Get("Content-Length") != fmt.Sprint(len(r.body)) {
			t.Errorf("%s if %s = %s, want %s", c.span, c.ifRange, got, c.want)
		}
	}
	if r := b.call("HEAD "+b.raw("digits"), ""); r.header.Get("Content-Length") != "10" {
		t.Errorf("HEAD gave %v", r.header)
	}
	// The client and the Host agree.
	for _, read := range []fleet.FileRead{{}, {Offset: 3}, {Offset: -4, Length: 2}, {Length: 2}, {Offset: 10}, {Offset: 3, IfVersion: "earlier"}} {
		read.Path = "digits"
		describe := func(c fleet.FileContent, err error) string {
			defer must(c, err).Body.Close()
			return fmt.Sprint(c.File, c.Offset, c.Length, string(must(io.ReadAll(c.Body))))
		}
		if far, near := describe(b.Client.ReadFile(t.Context(), b.root, read)), describe(b.Host.ReadFile(t.Context(), b.root, read)); far != near {
			t.Errorf("%+v gave %s through the client, and %s in process", read, far, near)
		}
	}
	b.put("digits", "changed")
	b.call("GET "+b.raw("digits"), "").want(200)
	// One more if the hour turned meanwhile.
	if got := b.records("file.read"); len(got) < 2 || len(got) > 3 || !strings.Contains(got[0], `"digits" (7 bytes)`) {
		t.Errorf("the records of two versions are %q", got)
	}
}

func TestADownloadThatIsCutIsAnErrorAndNeverAShortFile(t *testing.T) {
	b := startBrowsing(t)
	path := filepath.Join(b.node.Dir, "large")
	b.put("large", "")
	for _, cut := range []func(){func() { must(0, os.Truncate(path, 0)) }, b.node.Cut} {
		must(0, os.Truncate(path, 1<<30)) // far more than the buffers between can hold
		far, near := must(b.Client.ReadFile(t.Context(), b.root, fleet.FileRead{Path: "large"})), must(b.Host.ReadFile(t.Context(), b.root, fleet.FileRead{Path: "large"}))
		cut()
		for _, content := range []fleet.FileContent{far, near} {
			if n, err := io.Copy(io.Discard, content.Body); err == nil || content.Size != 1<<30 {
				t.Errorf("%d of %d bytes came with no error", n, content.Size)
			}
			content.Body.Close()
		}
	}
	b.call("GET "+b.raw("large"), "").wantProblem(409, fleet.ErrNodeOffline, "offline")
}

func TestATransferEndsWithItsCallersAccess(t *testing.T) {
	b := startBrowsing(t)
	ctx := t.Context()
	b.put("large", "")
	must(0, os.Truncate(filepath.Join(b.node.Dir, "large"), 1<<30))
	token := must(b.Auth.ConsoleToken(ctx, fleet.TokenRequest{Name: "leaving"}))
	leaving := must(client.New(b.URL, token.Secret))
	defer leaving.CloseIdleConnections()

	content := must(leaving.ReadFile(ctx, b.root, fleet.FileRead{Path: "large"}))
	defer content.Body.Close()
	_, err := leaving.WriteFile(ctx, b.root, fleet.FileWrite{Path: "late"}, io.MultiReader(strings.NewReader("text"), readerFunc(func([]byte) (int, error) {
		b.call("DELETE /api/tokens/"+token.ID, "").want(204)
		return 0, io.EOF
	})))
	if _, absent := os.Stat(filepath.Join(b.node.Dir, "late")); !errors.Is(err, fleet.ErrUnauthorized) || absent == nil {
		t.Errorf("the upload gave %v", err)
	}
	if n, err := io.Copy(io.Discard, content.Body); err == nil {
		t.Errorf("all %d bytes came", n)
	}
}

func TestAnUploadIsWholeOrLeavesNothing(t *testing.T) {
	b := startBrowsing(t)
	ctx, text := t.Context(), bytes.Repeat([]byte("0123456789"), 300_000)
	isEmpty := func() bool { return len(must(os.ReadDir(b.node.Dir))) == 0 }
	var offline atomic.Bool
	for _, end := range []io.Reader{iotest.ErrReader(errors.New("the disk failed")), readerFunc(func([]byte) (int, error) {
		b.node.Cut()
		offline.Store(true)
		return 0, io.EOF
	})} {
		if _, err := b.Client.WriteFile(ctx, b.root, fleet.FileWrite{Path: "new/file"}, io.MultiReader(bytes.NewReader(text), end)); err == nil {
			t.Error("half an upload succeeded")
		}
		b.Eventually("the upload to be cleared away", isEmpty)
	}
	b.Eventually("the Host to notice the cut, which the upload can do first", offline.Load)
	b.node.Mend()

	must(b.Client.WriteFile(ctx, b.root, fleet.FileWrite{Path: "new/file"}, bytes.NewReader(text)))
	if _, err := b.Client.WriteFile(ctx, b.root, fleet.FileWrite{Path: "new/file"}, bytes.NewReader(text[1:])); !errors.Is(err, fleet.ErrExists) {
		t.Errorf("a second upload gave %v", err)
	}
	for name, value := range map[string]string{"Content-Range": "bytes 6-9/10", "Content-Type": "multipart/form-data; boundary=x", "Content-Encoding": "gzip"} {
		b.call("PUT "+b.raw("new/file")+"&overwrite=true", "6789", name, value).want(422)
	}
	if !bytes.Equal(must(os.ReadFile(filepath.Join(b.node.Dir, "new", "file"))), text) {
		t.Error("the file is not what was sent")
	}
	b.call("PUT "+b.raw("new/file")+"&overwrite=true", "").want(201)
	if got := b.records("file.uploaded"); len(got) < 2 || !strings.Contains(got[0], `"new/file" (0 bytes)`) || !strings.Contains(got[1], "(3000000 bytes)") {
		t.Errorf("the records are %q", got)
	}

	huge := b.request("PUT "+b.raw("huge"), "", "Expect", "100-continue")
	never, _ := io.Pipe()
	defer never.Close()
	huge.Body, huge.ContentLength = never, fleet.MaxUploadBytes+1
	b.send(huge).wantProblem(413, fleet.ErrTooLarge, "2 GiB")
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestTransfersTakeTurns(t *testing.T) {
	b := startBrowsing(t)
	b.put("file", "text")
	read := fleet.FileRead{Path: "file"}
	var open []io.Closer
	for range fleet.MaxTransfers {
		open = append(open, must(b.Host.ReadFile(t.Context(), b.root, read)).Body)
		defer open[len(open)-1].Close()
	}
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := b.Host.ReadFile(impatient, b.root, read); !errors.Is(err, fleet.ErrUnavailable) {
		t.Errorf("one transfer too many gave %v", err)
	}
	must(b.Client.Files(t.Context(), b.root, fleet.FileFilter{}, fleet.PageRequest{}))
	open[0].Close()
	for range 3 { // a refusal gives its place back
		b.call("GET "+b.raw("nothing"), "").wantProblem(404, fleet.ErrNotFound, `"nothing" does not exist`)
	}
	b.call("GET "+b.raw("file"), "").want(200)
}

func TestTheNodesOwnerDecidesWhatIsBrowsed(t *testing.T) {
	b := startBrowsing(t)
	ctx := t.Context()
	// This root lies above its Node's data folder, the other Node's, and the Host's.
	n := b.AddNode(func(cfg *node.Config) {
		cfg.ExtraRoots, cfg.Limits.NoTerminals = []string{filepath.Dir(filepath.Dir(cfg.DataDir))}, true
	})
	b.RestartHost()
	extra := must(b.Client.Node(ctx, n.ID)).ExtraRoots[0]
	root := fleet.FileRoot{Kind: fleet.RootExtra, ID: extra.ID}
	from := func(parts ...string) string {
		return filepath.ToSlash(must(filepath.Rel(extra.Path, must(filepath.EvalSymlinks(filepath.Join(parts...))))))
	}
	b.put("file.key", "")
	for _, secret := range []string{from(n.DataDir, "node.key"), from(b.node.DataDir, "node.key"), from(b.DataDir, "host.key")} {
		if _, err := b.Client.ReadFile(ctx, root, fleet.FileRead{Path: secret}); !errors.Is(err, fleet.ErrForbidden) {
			t.Errorf("reading %s gave %v", secret, err)
		}
	}
	if found := must(b.Client.FindFiles(ctx, root, fleet.FileSearch{Query: ".key"})).Items; len(found) != 1 || found[0].Path != from(b.node.Dir, "file.key") {
		t.Errorf("a search for keys found %v", found)
	}
	b.call("PUT /api/roots/"+root.ID+"/files/raw?path=new", "text").wantProblem(403, fleet.ErrForbidden, "--no-terminals")

	must(0, os.RemoveAll(b.node.Dir))
	b.call("GET /api/placements/"+b.root.ID+"/files", "").wantProblem(422, fleet.ErrInvalid, "does not exist")

	_, err := node.Open(ctx, node.Config{
		DataDir: filepath.Join(t.TempDir(), "data"), HostURL: b.URL, HostID: b.Host.ID(), HostFingerprint: b.Host.Fingerprint(),
		Grant:  must(b.Client.CreateGrant(ctx, fleet.GrantRequest{Local: true})).Grant,
		Limits: fleet.NodeLimits{Folders: []string{n.Dir}}, ExtraRoots: []string{extra.Path},
	})
	if !errors.Is(err, fleet.ErrForbidden) || !strings.Contains(err.Error(), "--browse-folder") {
		t.Errorf("a root outside the allowed folders gave %v", err)
	}
}
