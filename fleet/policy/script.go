package policy

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// A longer command is never allowed, and is only skimmed: its syntax tree could take a hundred times its size.
	maxParsed = 64 << 10
	// Wrappers and shells are followed this deep, and over this many bytes and words in all.
	maxDepth   = 16
	maxReading = 4 << 20

	assigns = "It sets a variable."
	expands = "It has a substitution or an expansion, so its words are not known until it runs."
)

// script is a command line, read in two ways: strictly for allowing, and generously for the rest.
type script struct {
	windows  bool
	commands [][]string // its simple commands, which are all of it unless there is an obstacle
	obstacle string     // why it cannot be allowed

	sighted   [][]string            // every command that it might run, at any depth
	byProgram map[string][][]string // the same, as patterns are compared with them
	compared  [][]string
	words     []string // all that might be a path
	files     []string // what it redirects to or from
	folders   []string // where it may change to
	fed       []string // what it may feed to a program
	hungry    bool     // it runs a shell that reads its input

	depth, budget int
}

func readScript(text string, windows bool) *script {
	s := &script{windows: windows, budget: maxReading}
	if windows {
		s.readPowerShell(text)
	} else {
		s.read(text)
	}
	for i := 0; s.hungry && i < len(s.fed); i++ {
		s.readNested(s.fed[i])
	}
	if len(s.commands) == 0 {
		s.block("It has no command.")
	}
	return s
}

func (s *script) block(why string) { s.obstacle = cmp.Or(s.obstacle, why) }

// running returns the sighted commands of one program, or all of them if program is empty.
func (s *script) running(program string) [][]string {
	if s.byProgram == nil {
		s.byProgram = map[string][][]string{}
		for _, words := range s.sighted {
			words = foldWords(words, s.windows)
			name := programOf(words[0], s.windows)
			s.compared, s.byProgram[name] = append(s.compared, words), append(s.byProgram[name], words)
		}
	}
	if program == "" {
		return s.compared
	}
	return s.byProgram[program]
}

// hasControl finds what a terminal or a shell would act on, though the parser takes it for text or for a space.
func hasControl(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

func (s *script) read(text string) {
	if len(text) > maxParsed {
		s.block(tooMuch)
		s.skim(text, '\\')
		return
	}
	if hasControl(text) || !utf8.ValidString(text) {
		s.block("It has a control character.")
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil {
		s.block("It cannot be read as shell.")
		s.skim(text, '\\') // a shell runs the lines before the one that it cannot read
		return
	}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Stmt:
			s.statement(n, text)
		case *syntax.Redirect:
			s.redirect(n, text)
		case *syntax.Assign:
			if s.block(assigns); n.Value != nil {
				s.words = append(s.words, s.word(n.Value, text))
			}
		case *syntax.WordIter:
			for _, item := range n.Items {
				s.words = append(s.words, s.word(item, text))
			}
		case *syntax.Comment:
			// Shells differ on where a comment starts and ends, and an interactive zsh has none.
			start := int(n.Hash.Offset())
			if !madeOf(n.Text, " .,:/_-") || start > 0 && start <= len(text) && !strings.ContainsRune(" \t\n", rune(text[start-1])) {
				s.block("It has a comment that some shells would run.")
			}
		}
	}
}

func (s *script) statement(stmt *syntax.Stmt, source string) {
	const beyond = "It is more than a plain list of commands."
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
	case *syntax.CallExpr:
		words := make([]string, len(cmd.Args))
		for i, arg := range cmd.Args {
			words[i] = s.word(arg, source)
		}
		if len(cmd.Assigns) > 0 {
			s.block(assigns)
		}
		if len(words) > 0 && s.depth == 0 {
			s.commands = append(s.commands, words)
		}
		s.found(words)
	case *syntax.DeclClause:
		words := []string{cmd.Variant.Value}
		for _, arg := range cmd.Args {
			words = append(words, textOf(arg, source))
		}
		s.block(assigns)
		s.found(words)
	case nil:
		if len(stmt.Redirs) > 0 {
			s.redirect(stmt.Redirs[0], source)
		}
		s.block(beyond)
	default:
		s.block(beyond)
	}
	if stmt.Negated || stmt.Coprocess || stmt.Disown {
		s.block(beyond)
	}
}

func (s *script) redirect(r *syntax.Redirect, source string) {
	standard := func(fd string) bool { return fd == "1" || fd == "2" }
	switch {
	case r.Op == syntax.DplOut && standard(r.Word.Lit()) && (r.N == nil || standard(r.N.Value)):
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc:
		s.block("It has a here-document.")
		s.fed = append(s.fed, s.word(cmp.Or(r.Hdoc, r.Word), source))
	default:
		s.block("It redirects to or from a file.")
		s.files = append(s.files, s.word(r.Word, source))
	}
}

// word returns a word without its quotes. An expansion in it stays as it was written.
func (s *script) word(w *syntax.Word, source string) string {
	pieces := piecesOf(w, source)
	switch found := expansionIn(pieces); found {
	case "":
	case "$":
		s.block(expands)
	default:
		s.block("The " + found + " in " + excerpt(join(pieces)) + " is open to expansion, so its words are not known until it runs.")
	}
	return join(pieces)
}

// skim finds the commands in text that cannot be parsed, by cutting it wherever one could start.
func (s *script) skim(text string, escape rune) {
	unquote := strings.NewReplacer(`'`, "", `"`, "", string(escape)+"\n", "", string(escape), "", ">", " ", "<", " ")
	text = unquote.Replace(text)
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\n\r;&|(){}`", r) }) {
		words := strings.Fields(piece)
		for len(words) > 0 && (syntax.IsKeyword(words[0]) || isAssignment(words[0]) || words[0] == "." || words[0] == "=" || words[0][0] == '$') {
			words = words[1:]
		}
		s.found(words)
	}
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && syntax.ValidName(strings.TrimSuffix(name, "+"))
}

// madeOf reports whether text has only letters, digits and some other characters.
func madeOf(text, others string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(others, r)
	})
}
