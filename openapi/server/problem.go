package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
)

const (
	internalDetail = "something went wrong inside the Host; its log says what"
	maxCauses      = 5
)

// failure is a problem in the form in which a Huma handler returns it.
type failure struct{ openapi.Problem }

func (f failure) Error() string           { return f.Detail }
func (f failure) GetStatus() int          { return f.Status }
func (failure) ContentType(string) string { return openapi.ProblemType }
func (f failure) GetHeaders() http.Header { return f.Header() }

// failure words an error for the caller. The text of one with no code is only logged.
func (s *server) failure(ctx context.Context, operationID string, err error) failure {
	switch code := fleet.CodeOf(err); {
	case code != fleet.ErrInternal:
		problem := openapi.NewProblem(code, err.Error())
		if refusal, ok := errors.AsType[*fleet.Error](err); ok {
			problem.Blockers = refusal.Blockers
		}
		return failure{problem}
	case ctx.Err() != nil:
		return failure{openapi.NewProblem(fleet.ErrUnavailable, "the request ended before it was done; try again")}
	}
	s.log.ErrorContext(ctx, "a request failed", "operation", operationID, "err", err)
	return failure{openapi.NewProblem(fleet.ErrInternal, internalDetail)}
}

// reword turns Huma's own errors, which repeat the request's values, into problems
// that do not. It is a transformer because Huma's other hook is a global variable.
func reword(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	if model.Status >= http.StatusInternalServerError {
		return openapi.NewProblem(fleet.ErrInternal, internalDetail).WithStatus(model.Status), nil
	}
	var causes []string
	for _, detail := range model.Errors {
		causes = append(causes, cause(detail))
	}
	slices.Sort(causes)
	if len(causes) == 0 {
		causes = []string{model.Detail}
	} else if len(causes) > maxCauses {
		causes = append(causes[:maxCauses], fmt.Sprintf("and %d more", len(causes)-maxCauses))
	}
	return openapi.NewProblem(fleet.ErrInvalid, strings.Join(causes, "; ")).WithStatus(model.Status), nil
}

func cause(detail *huma.ErrorDetail) string {
	part, name, _ := strings.Cut(detail.Location, ".")
	var missing string
	_, _ = fmt.Sscanf(detail.Message, validation.MsgExpectedRequiredProperty, &missing)
	switch {
	case missing != "":
		return fmt.Sprintf("the field %q is required", missing)
	case detail.Message == validation.MsgUnexpectedProperty:
		return fmt.Sprintf("unknown field %.64q", name)
	case part != "body":
		return fmt.Sprintf("the parameter %q: %s", name, detail.Message)
	case name != "":
		return fmt.Sprintf("the field %.64q: %s", name, detail.Message)
	case detail.Message == validation.MsgExpectedObject:
		return "the body must be a JSON object"
	}
	return "the body holds a value of the wrong type or size" // the decoder's message would quote it
}
