package nodeapp

import "strings"

// Named returns the agents that a flag or setting asks for, unlike the built-in ones that are merely looked for.
func (f *Flags) Named() (names []string) {
	if f.mock && !f.noMock {
		names = append(names, "mock")
	}
	if f.copilot != "" {
		names = append(names, "copilot")
	}
	for _, spec := range f.agents {
		name, _, _ := strings.Cut(spec, "=")
		names = append(names, strings.TrimSpace(name))
	}
	return names
}
