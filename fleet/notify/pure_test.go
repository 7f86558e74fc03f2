package notify

import (
	"encoding/json"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/notifystore"
)

// Nothing in this file dials.

func TestWhichAddressesMayBeReached(t *testing.T) {
	for want, addresses := range map[[2]error]string{
		{errNeverThere, errNeverThere}: "169.254.169.254 ::ffff:169.254.170.2 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe:: fe80::1%eth0 fd00:ec2::254 fd20:ce::254 " +
			"100.100.100.200 168.63.129.16 192.0.0.192 0.0.0.0 0.1.2.3 :: 224.0.0.1 ff02::1 255.255.255.255",
		{nil, errNotPublic}: "127.0.0.1 ::1 ::ffff:127.0.0.1 ::127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd12::1 64:ff9b::a00:1 198.18.0.1 240.0.0.1",
		{nil, nil}:          "17.0.0.1 172.32.0.1 2620:149::1 64:ff9b::1100:1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			a := netip.MustParseAddr(address)
			if got := [2]error{checkAddress(a, true), checkAddress(a, false)}; got != want {
				t.Errorf("%s: %v, want %v", address, got, want)
			}
		}
	}
}

func TestURLsAsTheyArePasted(t *testing.T) {
	for pasted, want := range map[string]string{
		" <https://Hooks.Slack.com/services/T/B/x>\r\n":      "https://hooks.slack.com/services/T/B/x slack slack.com",
		`"https://discord.com/api/webhooks/1/x?thread_id=2"`: "https://discord.com/api/webhooks/1/x/slack?thread_id=2 slack discord.com",
		"https://discord.com/api/webhooks/1/x/slack":         "https://discord.com/api/webhooks/1/x/slack slack discord.com",
		"HTTPS://user:word@key.in.example.com:8443/#part":    "https://user:word@key.in.example.com:8443/ json in.example.com",
		"example.com/hook": "", "ftp://example.com": "", "https://": "", "https://example.com/a b": "", "https://example.com:84433": "",
	} {
		got := ""
		if u, err := parseURL(pasted, true); err == nil {
			got = addressFor(u) + " " + string(formOf(u)) + " " + domainOf(u.String())
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", pasted, got, want)
		}
	}
}

func TestTheSubjectIsOneThatAppleTakes(t *testing.T) {
	for _, publicURL := range []string{"", "http://fleet.example.com", "https://localhost", "https://nas", "https://10.0.0.2", "https://nas.local:8443"} {
		if got := subjectOf(publicURL); got != projectURL {
			t.Errorf("%q gives %q", publicURL, got)
		}
	}
}

func hostileText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"`", "```", "\n", "\u2028", "\u202e", "\\", "<!here>", "<@U1>", "@everyone", "#general", "https://example.com", "www.example.com", "[a](b)", "&lt;", ":tada:", "\x00", "😀",
	})
	return rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(strings.Join(rapid.SliceOf(rapid.OneOf(pieces, rapid.String())).Draw(t, "pieces"), ""), rapid.IntRange(1, 200).Draw(t, "times"))
	})
}

func TestAgentTextStaysInOneInertCodeSpan(t *testing.T) {
	shape, live := regexp.MustCompile("^Title\n`[^`<>&\n\r\u2028\u202e]*`$"), regexp.MustCompile("[@#:.\\\\][^\u200b]")
	rapid.Check(t, func(t *rapid.T) {
		text := slackMessageOf(fleet.Notification{Data: fleet.NotificationData{Title: "Title", Text: hostileText().Draw(t, "text")}}).Text
		if !shape.MatchString(text) || live.MatchString(text) || len([]rune(text)) > 2000 { // Discord's limit
			t.Fatalf("%q", text)
		}
	})
}

func TestEveryPushFitsAndNeverListsOnlySomeOpenSignals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := pushMessage{Title: "Title", Body: cut(hostileText().Draw(t, "body"), maxText), OpenRev: 1}
		for range rapid.IntRange(0, 200).Draw(t, "open") {
			m.Open = append(m.Open, fleet.NewID())
		}
		var got pushMessage
		text := m.encode()
		if err := json.Unmarshal(text, &got); err != nil || len(text)+recordOverhead > maxRecord || got.OpenRev != 0 && len(got.Open) != len(m.Open) {
			t.Fatalf("%d bytes: %s (%v)", len(text), text, err)
		}
	})
}

// Whatever opens, closes and restarts, each key is told as opened and closed in turn, and what is open has been told.
func TestOpeningsAndClosingsAlternate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		told, open, heard := map[string]condition{}, map[string]notifystore.Condition{}, map[string]string{}
		clock := time.Unix(0, 0)
		raise := func(key string) {
			clock = clock.Add(time.Second)
			open[key] = notifystore.Condition{Key: key, Occurrence: fleet.NewID(), Since: clock, Signal: &fleet.Signal{}}
		}
		reconcile := func(early bool) difference {
			var list []notifystore.Condition
			for _, c := range open {
				list = append(list, c)
			}
			diff := compare(told, list, func(*fleet.Signal) []string { return nil }, func(c condition) bool { return c.inherited && early })
			for _, c := range diff.closed {
				if heard[c.Key] != c.Occurrence {
					t.Fatalf("%s closed unopened", c.Key)
				}
				delete(heard, c.Key)
			}
			for _, c := range diff.opened {
				if heard[c.Key] != "" {
					t.Fatalf("%s opened twice", c.Key)
				}
				heard[c.Key] = c.Occurrence
			}
			told = diff.told
			return diff
		}
		key := rapid.SampledFrom([]string{"a", "b", "c"})
		t.Repeat(map[string]func(*rapid.T){
			"raise": func(t *rapid.T) { raise(key.Draw(t, "key")) },
			"clear": func(t *rapid.T) { delete(open, key.Draw(t, "key")) },
			"reconcile": func(t *rapid.T) {
				if reconcile(false); len(heard) != len(open) {
					t.Fatalf("%v is open, and %v was told", open, heard)
				}
			},
			"restart": func(t *rapid.T) {
				reconcile(false)
				for key, c := range told {
					told[key] = condition{c.Condition, true}
				}
				clear(open)
				for key := range told { // found again one at a time, with new dates
					raise(key)
					if diff := reconcile(true); len(diff.opened)+len(diff.closed) > 0 {
						t.Fatalf("a restart told of %+v", diff)
					}
				}
			},
		})
	})
}
