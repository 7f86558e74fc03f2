package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
)

// ErrUnreachable means that no answer came from the Host, so a change may or may
// not have been made. Such an error is also a [fleet.ErrUnavailable].
var ErrUnreachable = errors.New("cannot reach the Host")

const maxProblem = 64 << 10

type unreachableError struct {
	url   string
	cause error
}

func (c *Client) unreachable(cause error) error { return &unreachableError{c.url, cause} }

func (e *unreachableError) Error() string {
	return fmt.Sprintf("%v at %s (%v); check the URL, and that fleet-host is running", ErrUnreachable, e.url, e.cause)
}

func (e *unreachableError) Unwrap() []error {
	return []error{ErrUnreachable, &fleet.Error{Code: fleet.ErrUnavailable, Message: e.Error()}, e.cause}
}

// refusal explains a response that is not the Host's success. It repeats nothing of a stranger's body.
func (c *Client) refusal(resp *http.Response) error {
	if resp.Header.Get(openapi.MarkHeader) != "" && strings.HasPrefix(resp.Header.Get("Content-Type"), openapi.ProblemType) {
		var problem openapi.Problem
		if err := json.NewDecoder(io.LimitReader(resp.Body, maxProblem)).Decode(&problem); err != nil {
			return c.unreachable(err)
		}
		return &fleet.Error{Code: problem.Code, Message: problem.Detail, Blockers: problem.Blockers}
	}
	status := fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode))
	if to, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		return fmt.Errorf("%s redirects to %.200q, and the token is not sent on; if that is the Host, use its address", c.url, to.Scheme+"://"+to.Host)
	}
	const guard = "the server at %s answered %s, and not as a Fleet Host does; check the URL, and any sign-in that stands before the Host"
	switch resp.StatusCode {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return c.unreachable(errors.New("a proxy answered " + status))
	case http.StatusUnauthorized:
		return fleet.Errorf(fleet.ErrUnauthorized, guard, c.url, status)
	case http.StatusForbidden:
		return fleet.Errorf(fleet.ErrForbidden, guard, c.url, status)
	}
	return fmt.Errorf("the server at %s is not a Fleet Host (it answered %s); check the URL, with its scheme, port and any path", c.url, status)
}
