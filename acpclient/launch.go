package acpclient

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

// agentCommand returns what starts the agent, asking or not. Call remove once the agent is gone.
func (cfg Config) agentCommand(asking Asking) (command proc.Command, remove func(), err error) {
	p := cfg.Profile
	if err := asking.checkArgs(p.Command); err != nil {
		return command, nil, err
	}
	args, settings := slices.Concat(p.Command, asking.Args), asking.JSONEnv
	if cfg.AllowAll {
		args, settings = append(args, p.AllowAllArgs...), p.AllowAllJSONEnv
	}
	for _, word := range slices.Sorted(maps.Keys(asking.DefaultArgs)) {
		if !strings.Contains(strings.Join(p.Command[1:], " "), word) {
			args = append(args, asking.DefaultArgs[word]...)
		}
	}
	command = cfg.command(args, asking)
	for name, value := range settings {
		if command.Env, err = mergeVariable(command.Env, name, value); err != nil {
			return command, nil, err
		}
	}
	if asking.File.Flag == "" {
		return command, func() {}, nil
	}
	path, err := asking.File.write()
	if err != nil {
		return command, nil, fmt.Errorf("%w, but the file that makes it ask could not be written: %w", ErrMustAsk, err)
	}
	command.Args = append(command.Args, asking.File.Flag, path)
	return command, func() { os.Remove(path) }, nil
}

// TempFile is a file that lasts as long as the agent, and the flag that its path follows.
type TempFile struct {
	Flag string `json:"flag"`
	// Pattern is as in [os.CreateTemp].
	Pattern string `json:"pattern"`
	Text    string `json:"text"`
}

func (f TempFile) write() (path string, err error) {
	file, err := os.CreateTemp("", f.Pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(f.Text)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

// mergeVariable lays a JSON object over the one in a variable, which may have comments.
func mergeVariable(env []string, name, object string) ([]string, error) {
	var theirs string
	env = slices.DeleteFunc(env, func(pair string) bool {
		key, value, _ := strings.Cut(pair, "=")
		if key == name {
			theirs = strings.TrimSpace(string(pretty.Spec([]byte(value))))
		}
		return key == name
	})
	if theirs != "" && !gjson.Valid(theirs) { // the error does not quote it: it may hold a key
		return nil, fmt.Errorf("%s is not valid JSON: correct it, or unset it", name)
	}
	return append(env, name+"="+overlay(gjson.Parse(theirs), gjson.Parse(object))), nil
}

// overlay merges objects in depth. Keys keep their order, which decides among OpenCode's rules, and those of over come last.
func overlay(under, over gjson.Result) string {
	if !under.IsObject() || !over.IsObject() {
		return over.Raw
	}
	var members []string
	below, above := under.Map(), over.Map()
	for key, value := range under.All() {
		if !above[key.Str].Exists() {
			members = append(members, key.Raw+":"+value.Raw)
		}
	}
	for key, value := range over.All() {
		members = append(members, key.Raw+":"+overlay(below[key.Str], value))
	}
	return "{" + strings.Join(members, ",") + "}"
}
