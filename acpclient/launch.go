package acpclient

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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
	command.Env = append(command.Env, asking.env...)
	for name, value := range settings {
		if command.Env, err = mergeVariable(command.Env, name, value); err != nil {
			return command, nil, err
		}
	}
	if asking.File.Name == "" {
		return command, func() {}, nil
	}
	folder, err := os.MkdirTemp("", "fleet-agent-")
	remove = func() { os.RemoveAll(folder) }
	if err == nil {
		err = asking.File.write(cfg, folder)
	}
	if err != nil {
		remove()
		return command, nil, fmt.Errorf("%w, but the file that makes it ask could not be written: %w", ErrMustAsk, err)
	}
	if asking.File.Flag != "" {
		command.Args = append(command.Args, asking.File.Flag, folder)
	}
	if asking.File.Variable != "" {
		command.Env = append(command.Env, asking.File.Variable+"="+filepath.ToSlash(filepath.Join(folder, asking.File.Name)))
	}
	return command, remove, nil
}

// TempFile is a file that lasts as long as the agent, in a folder of its own.
type TempFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// The folder's path follows Flag, and the file's is the value of Variable. Either may be empty.
	Flag     string `json:"flag,omitempty"`
	Variable string `json:"variable,omitempty"`
	// GeminiDenies adds to the folder each of the user's Gemini policies that denies something.
	GeminiDenies bool `json:"geminiDenies,omitempty"`
}

func (f TempFile) write(cfg Config, folder string) error {
	files := map[string]string{f.Name: f.Text}
	if f.GeminiDenies {
		// A whole policy is copied, since what it allows may be an exception to what it denies. That is asked about.
		decision := func(word string) *regexp.Regexp { return regexp.MustCompile(`(decision["']?\s*=\s*["']+)` + word) }
		policies := os.DirFS(filepath.Join(cfg.home("GEMINI_CLI_HOME", ""), ".gemini", "policies"))
		names, _ := fs.Glob(policies, "*.toml") // the pattern is sound
		for _, name := range names {
			// Gemini passes over what it cannot read too. It reads in order of name, and of equal rules the first wins.
			if text, _ := fs.ReadFile(policies, name); decision("deny").Match(text) {
				files["0-"+name] = decision("allow").ReplaceAllString(string(text), "${1}ask_user")
			}
		}
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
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

// overlay merges objects in depth, and joins lists. Keys keep their order, which decides among OpenCode's rules, and those of over come last.
func overlay(under, over gjson.Result) string {
	if under.IsArray() && over.IsArray() {
		return gjson.Get("["+under.Raw+","+over.Raw+"]", "@flatten").Raw
	}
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
