package policy

import (
	"slices"
	"strings"
)

// programOf returns a program's name without its folder, and in lower case, since many disks ignore case.
func programOf(word string, windows bool) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if !windows {
		return strings.TrimPrefix(name, "=") // zsh's =rm is the path of rm
	}
	for _, extension := range []string{".exe", ".cmd", ".bat", ".com", ".ps1"} {
		name = strings.TrimSuffix(name, extension)
	}
	return unalias(name)
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// found takes a command that the text holds.
func (s *script) found(words []string) {
	if len(words) == 0 {
		return
	}
	if strings.ContainsAny(words[0], `/\`) {
		s.words = append(s.words, words[0])
	}
	s.words = append(s.words, words[1:]...)
	s.sight(words)
}

// descend runs look one level down, if there is budget for something of that size.
func (s *script) descend(size int, look func()) {
	if s.budget -= size + 1; s.budget < 0 || s.depth >= maxDepth {
		s.block(tooMuch)
		return
	}
	s.depth++
	look()
	s.depth--
}

// readNested reads text that another shell is to run.
func (s *script) readNested(text string) {
	const parserCost = 256 // so that a great many short texts cost what they take
	s.descend(len(text)+parserCost, func() {
		if s.windows {
			s.readPowerShell(text)
		} else {
			s.read(text)
		}
	})
}

// sight notes a command that may run, and whatever that would run in its turn.
func (s *script) sight(words []string) {
	s.sighted = append(s.sighted, words)
	program, args := programOf(words[0], s.windows), words[1:]
	if why := unallowable(program, args); why != "" {
		s.block(why)
	}
	if changesFolder(program) && len(args) > 0 {
		s.folders = append(s.folders, args[len(args)-1])
	}
	switch program {
	case "sudo", "doas", "pkexec", "run0", "env", "xargs", "nohup", "nice", "ionice", "setsid", "stdbuf", "time", "command", "builtin", "exec",
		"noglob", "nocorrect", "-", "busybox", "caffeinate", "strace", "unbuffer", "unshare", "arch", "npx", "bunx", "uvx", "wsl", "start-process":
		s.sightWrapped(args, 0)
	case "timeout", "gtimeout", "flock", "chroot", "taskset", "chrt", "repeat":
		s.sightWrapped(args, 1)
	case "find", "fd":
		for i, arg := range args {
			if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir", "--exec", "--exec-batch", "-x", "-X"}, arg) && i+1 < len(args) {
				if s.sightFrom(args[i+1:]); s.depth == 0 { // who allows find * means to allow a search
					s.commands = append(s.commands, args[i+1:])
				}
			}
		}
	case "sh", "bash", "dash", "ash", "ksh", "zsh", "fish", "su", "runuser", "script":
		at := slices.IndexFunc(args, func(arg string) bool {
			return arg == "--command" || isOption(arg) && arg[1] != '-' && strings.Contains(arg, "c")
		})
		if s.hungry = s.hungry || at < 0; at >= 0 {
			s.readEach(args[at+1:])
		}
	case "trap":
		s.readEach(args)
	case "eval", "watch", "ssh", "parallel", "pwsh", "powershell", "cmd", "invoke-expression":
		// These join their arguments into a command line. Two words may come first: an option's value, and ssh's host.
		operands := 0
		for i := 0; i < len(args) && operands < 3; i++ {
			if !isOption(args[i]) && (len(args[i]) != 2 || args[i][0] != '/') {
				s.readNested(strings.Join(args[i:], " "))
				if operands++; program != "ssh" && (i == 0 || !isOption(args[i-1])) {
					break
				}
			}
		}
	case "echo", "printf":
		s.fed = append(s.fed, strings.ReplaceAll(strings.Join(args, " "), `\n`, "\n"))
	}
}

func (s *script) readEach(args []string) {
	for _, arg := range args {
		if !isOption(arg) {
			s.readNested(arg)
		}
	}
}

func (s *script) sightFrom(words []string) {
	s.descend(len(words), func() { s.sight(words) })
}

// sightWrapped finds the command in a wrapper's arguments, which comes after its options and some operands.
// Which options take a value is not known, so a word after an option is taken both ways.
func (s *script) sightWrapped(args []string, operands int) {
	for i, arg := range args {
		switch {
		case isOption(arg):
			continue
		case isAssignment(arg):
			s.block(assigns)
			continue
		case strings.Contains(arg, " "): // env -S and flock -c
			s.readNested(arg)
		default:
			s.sightFrom(args[i:])
		}
		if i == 0 || !isOption(args[i-1]) {
			if operands--; operands < 0 {
				return
			}
		}
	}
}

func changesFolder(program string) bool {
	return program == "cd" || program == "chdir" || program == "pushd" || program == "set-location" || program == "push-location"
}

// unallowable says why no rule may allow a built-in command: it assigns, evaluates text, or changes what later words mean.
func unallowable(program string, args []string) string {
	some := func(test func(string) bool) bool { return slices.ContainsFunc(args, test) }
	var unsafe bool
	switch program {
	case "export", "declare", "typeset", "local", "readonly", "integer", "float", "let", "unset", "read", "mapfile", "readarray", "getopts",
		"getln", "vared", "zparseopts", "zformat", "zstyle", "print", "set-variable", "new-variable":
		return assigns
	case "eval", "alias", "unalias", "trap", "hash", "enable", "disable", "shopt", "setopt", "unsetopt", "emulate", "autoload", "functions",
		"zmodload", "fc", "compgen", "complete", "bind", "jobs", "repeat", "foreach", "coproc", "popd",
		"invoke-expression", "set-alias", "new-alias", "pop-location", "cd..", "cd~":
		unsafe = true
	case "set":
		unsafe = some(func(arg string) bool {
			return arg != "pipefail" && (!isOption(arg) || strings.Trim(arg[1:], "euxo") != "")
		})
	case "printf": // -v and %n assign, and zsh evaluates the argument of %d
		unsafe = len(args) > 0 && (isOption(args[0]) || strings.Contains(strings.NewReplacer("%%", "", "%s", "").Replace(args[0]), "%"))
	case "test", "[": // the name after -v may have a subscript, which is evaluated
		unsafe = some(func(arg string) bool { return arg == "-v" || arg == "-R" || arg == "-t" })
	case "exit", "return", "logout", "bye", "shift", "break", "continue", "wait": // zsh evaluates these arguments, and bash's wait -p assigns
		unsafe = some(func(arg string) bool { return strings.Trim(arg, "0123456789") != "" })
	}
	if unsafe {
		return excerpt(program) + " can change what the shell makes of other commands."
	}
	if changesFolder(program) && (len(args) != 1 || args[0] == "" || strings.ContainsAny(args[0][:1], "-+~") || climbs(args[0])) {
		return "It is not certain where " + excerpt(program) + " would lead."
	}
	return ""
}

// climbs reports whether a word has .. as a step of a path.
func climbs(word string) bool {
	return strings.Contains(word, "..") && slices.Contains(strings.FieldsFunc(word, func(r rune) bool { return r == '/' || r == '\\' || r == '=' }), "..")
}
