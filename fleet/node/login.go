package node

import (
	"os/user"
	"strings"
)

// userName returns the name under which one would log in to this Node by SSH, if it can tell.
func userName() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	return current.Username[strings.LastIndex(current.Username, `\`)+1:] // Windows puts the machine's name first
}
