package fleet_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestWorktreeSettingsAsPeopleTypeThem(t *testing.T) {
	got, err := fleet.WorktreeSettings{
		Base: " refs/heads/release/1.x\n", Copy: []string{" ./.env\r", "", `config\local.yml`, ".env, certs/", "**/.env.{a,b}"}, Setup: "npm ci\r\n\tmake\r\n",
	}.Clean()
	want := fleet.WorktreeSettings{Base: "release/1.x", Copy: []string{".env", "config/local.yml", "certs", "**/.env.{a,b}"}, Setup: "npm ci\n\tmake"}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%#v, %v", got, err)
	}
	refused := []fleet.WorktreeSettings{{Base: "--force"}, {Base: "my branch"}, {Setup: "a\x00b"}, {Setup: strings.Repeat("x", fleet.MaxSetupBytes+1)}}
	for _, name := range []string{"/etc/hosts", "../.env", "a/../../b", "~/.npmrc", `C:\keys`, ".", "a/.GIT/config", "a\nb"} {
		refused = append(refused, fleet.WorktreeSettings{Copy: []string{name}})
	}
	for _, s := range refused {
		if _, err := s.Clean(); !errors.Is(err, fleet.ErrInvalid) {
			t.Errorf("%.80q: %v", []any{s.Base, s.Copy, s.Setup}, err)
		}
	}
}
