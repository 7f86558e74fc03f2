package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	json "github.com/goccy/go-json"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
	"github.com/agentfleet/agentfleet/transport"
)

const (
	connectTimeout = 10 * time.Second
	attemptTimeout = 2 * time.Minute
	slowestUpload  = 100 << 10 // bytes a second. The Host waits about as long for the largest prompt.
	maxAttempts    = 5         // with about a second and a half of waits between them in all
	maxResponse    = 64 << 20  // also of one frame of the stream
)

// request is one call, as a generated method describes it.
type request struct {
	method string
	path   string            // with {name} for each of ids
	ids    map[string]string // by name
	query  map[string]any    // zero values are left out
	body   any
}

func fetch[T any](ctx context.Context, c *Client, r request) (result T, err error) {
	err = c.do(ctx, r, &result)
	return result, err
}

func (c *Client) do(ctx context.Context, r request, result any) error {
	target, err := r.target()
	if err != nil {
		return err
	}
	header := c.header()
	body, err := r.encode(header)
	if err != nil {
		return err
	}
	attempts := 1
	if header.Get(openapi.KeyHeader) != "" {
		attempts = maxAttempts
	}
	for backoff := (transport.Backoff{}); ; {
		err := c.attempt(ctx, r.method, target, header, body, result)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if attempts--; attempts == 0 || !errors.Is(err, ErrUnreachable) {
			return err
		}
		if err := backoff.Wait(ctx); err != nil {
			return err
		}
	}
}

func (r request) target() (string, error) {
	path := r.path
	for name, id := range r.ids {
		if strings.Trim(id, "./") == "" { // a server or proxy would read the path as that of another resource
			return "", fleet.Errorf(fleet.ErrNotFound, "there is nothing with the id %.64q", id)
		}
		path = strings.Replace(path, "{"+name+"}", url.PathEscape(id), 1)
	}
	query := url.Values{}
	for name, value := range r.query {
		if list, ok := value.([]string); ok {
			value = strings.Join(list, ",")
		}
		if !reflect.ValueOf(value).IsZero() {
			query.Set(name, fmt.Sprint(reflect.Indirect(reflect.ValueOf(value))))
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?"), nil
}

// encode returns the body, and adds the headers that go with it.
func (r request) encode(header http.Header) ([]byte, error) {
	var key, prompt string
	switch body := r.body.(type) {
	case nil:
		return nil, nil
	case fleet.SessionRequest:
		prompt = body.Prompt
	case fleet.PromptRequest:
		prompt = body.Prompt
	case fleet.CompactRequest:
		prompt = body.Summary + " " + body.Prompt
	case fleet.CommentRequest:
		prompt = body.Body
	case fleet.ApproveRequest:
		prompt = body.Note
	case fleet.ChangesRequest:
		prompt = body.Note
	case fleet.IntegrateRequest:
		prompt = body.Message
	case fleet.SummarizeRequest:
		prompt = body.Focus
	}
	if body := reflect.ValueOf(r.body); body.Kind() == reflect.Struct {
		if field := body.FieldByName("IdempotencyKey"); field.IsValid() {
			key = cmp.Or(field.String(), rand.Text())
		}
	}
	switch {
	case !utf8.ValidString(prompt): // encoding would silently alter it
		return nil, fleet.Errorf(fleet.ErrInvalid, "the prompt is not UTF-8 text")
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, fleet.Errorf(fleet.ErrInvalid, "an idempotency key must be one line of text")
	case key != "" && r.method == http.MethodPost:
		header.Set(openapi.KeyHeader, key)
	}
	header.Set("Content-Type", "application/json")
	return json.Marshal(r.body)
}

func (c *Client) attempt(ctx context.Context, method, target string, header http.Header, body []byte, result any) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout+openapi.ExtraTime(method, target)+time.Duration(len(body)/slowestUpload)*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.url+target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = header
	// Not through an http.Client: a redirect could take the token elsewhere, or turn a POST into a GET.
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return c.unreachable(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 || resp.Header.Get(openapi.MarkHeader) == "" {
		return c.refusal(resp)
	}
	if w, ok := result.(io.Writer); ok {
		if _, err := io.Copy(w, resp.Body); err != nil {
			return fmt.Errorf("the download from the Host at %s is incomplete: %w", c.url, err)
		}
		return nil
	}
	text, err := io.ReadAll(io.LimitReader(resp.Body, maxResponse))
	if err != nil {
		return c.unreachable(err)
	}
	if result != nil {
		if err := json.Unmarshal(text, result); err != nil {
			return fmt.Errorf("cannot read the answer of the Host at %s: %w", c.url, err)
		}
	}
	return nil
}
