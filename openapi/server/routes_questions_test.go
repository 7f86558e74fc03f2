package server_test

import "github.com/agentfleet/agentfleet/fleet"

// callQuestionRoutes needs a session whose agent is free, or soon will be.
func callQuestionRoutes(c caller, sessionID string) {
	turn := c.Prompt(sessionID, "mock: choose Which? Red Green")
	question := "/api/questions/" + c.WaitQuestion(sessionID).ID
	c.call("GET /api/questions?sessionId=other", "").want(200)
	c.call("POST "+question, `{"action":"answer","values":{"choice":"Blue"}}`).wantProblem(422, fleet.ErrInvalid, "choice: must be one of")
	c.call("POST "+question, `{"action":"cancel"}`).wantProblem(422, fleet.ErrInvalid, "action")
	c.call("POST "+question, `{"action":"answer","values":{"choice":"Red"}}`).want(200)
	c.call("POST "+question, `{"action":"decline"}`).wantProblem(409, fleet.ErrAlreadyDecided, "answered by test")
	c.call("GET "+question, "").want(200)
	c.WaitTurn(sessionID, turn.ID)
}
