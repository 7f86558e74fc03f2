// Package conformance holds only tests. They put each built-in agent through the same scenarios, for
// real and against a scripted model, and check that the table in docs/agents.md says what they saw.
//
//	FLEET_TEST_AGENTS=$PWD/.ci/agents/node_modules go test ./fleet/internal/conformance
//
// With -update they rewrite the table instead.
package conformance
