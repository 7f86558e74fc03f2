package acpclient

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Controls returns the pickers and slash commands that a person may be offered. Allow-all is never
// among them, since [Config.AllowAll] decides that, nor is what would stop the session asking.
//
// ACP does not say which modes ask. So an agent whose profile pins nothing is offered only in the mode
// in which it opened the session, and in those whose names are known to ask.
func (s *Session) Controls() ([]Option, []Command) {
	var options []Option
	for _, o := range s.Options() {
		o.Choices = slices.DeleteFunc(o.Choices, func(c Choice) bool { return !s.mayOffer(o, c.Value) })
		if len(o.Choices) > 0 {
			options = append(options, o)
		}
	}
	return options, slices.DeleteFunc(s.Commands(), func(c Command) bool { return s.checkCommand(c.Name) != nil })
}

// Pick is [Session.SetOption] for a value that [Session.Controls] offers, and refuses any other.
func (s *Session) Pick(ctx context.Context, id, value string) error {
	for _, o := range s.Options() {
		if o.ID == id && o.offers(value) {
			if !s.mayOffer(o, value) {
				return fmt.Errorf("%s %q is refused: whether a session asks before it acts is decided when it starts", id, value)
			}
			return s.SetOption(ctx, id, value)
		}
	}
	return fmt.Errorf("%s does not offer %q for %s now", s.profile.Name, shorten(value, 200), shorten(id, 200))
}

func (s *Session) mayOffer(o Option, value string) bool {
	pinned := slices.ContainsFunc(s.profile.Asking.Set, func(pin Setting) bool { return pin.ID == o.ID })
	switch {
	case pinned, !o.isMode() && mentions(o.ID+o.Category, "allowall", "yolo", "permission", "approv", "sandbox"):
		return false
	case s.allowAll:
		return true
	case s.asking.checkSetting(Setting{o.ID, value}) != nil, mentions(value, "allowall", "yolo", "bypass", "fullaccess"):
		return false
	case o.isMode() && len(s.asking.Set) == 0 && len(s.asking.Modes) == 0:
		return value == s.firstMode || slices.Contains([]string{"default", "ask", "plan", "readonly", "build"}, letters(value[strings.LastIndex(value, "#")+1:]))
	}
	return true
}

func (o Option) offers(value string) bool {
	return slices.ContainsFunc(o.Choices, func(c Choice) bool { return c.Value == value })
}

func (o Option) isMode() bool { return o.Category == modeID || o.ID == modeID }

// letters makes allow_all, allow-all and allowAll the same word.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func mentions(name string, words ...string) bool {
	name = letters(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
