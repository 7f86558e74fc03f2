package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxFieldName = 256
	maxPattern   = 512
	maxExact     = 1<<53 - 1 // past this, a JSON number no longer holds every integer
)

// FieldType says what a field takes.
type FieldType string

// The types of field, and the Go types of their values.
const (
	TextField    FieldType = "text"    // string
	NumberField  FieldType = "number"  // float64
	IntegerField FieldType = "integer" // float64
	BooleanField FieldType = "boolean" // bool
	ChoiceField  FieldType = "choice"  // string
	ChoicesField FieldType = "choices" // []any, of strings
)

// TextFormat is a shape that a text must have.
type TextFormat string

// The formats.
const (
	FormatEmail    TextFormat = "email"
	FormatURI      TextFormat = "uri"
	FormatDate     TextFormat = "date"      // 2027-01-31
	FormatDateTime TextFormat = "date-time" // RFC 3339
)

// Known reports whether the format is one of the above.
func (f TextFormat) Known() bool {
	return f == FormatEmail || f == FormatURI || f == FormatDate || f == FormatDateTime
}

// Field is one thing that a [Question] asks for.
type Field struct {
	Name        string    `json:"name" doc:"Its key among an answer's values."`
	Type        FieldType `json:"type" enum:"text,number,integer,boolean,choice,choices"`
	Title       string    `json:"title,omitempty"`
	Description string    `json:"description,omitempty"`
	Required    bool      `json:"required,omitempty"`
	Default     any       `json:"default,omitempty" doc:"The value that the asker suggests. It is sent only if the answer has it."`

	Min     *float64      `json:"min,omitempty" doc:"The least: characters of a text, value of a number, or number of choices."`
	Max     *float64      `json:"max,omitempty" doc:"The most, likewise."`
	Format  TextFormat    `json:"format,omitempty" enum:"email,uri,date,date-time"`
	Pattern string        `json:"pattern,omitempty" doc:"A regular expression that a text must match."`
	Choices []FieldChoice `json:"choices,omitempty"`
	OtherOf string        `json:"otherOf,omitempty" doc:"On a text: the field just before it, whose choices it adds to or stands in for."`
}

// FieldChoice is one of the values that a [Field] offers.
type FieldChoice struct {
	Value       string `json:"value"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Preview     string `json:"preview,omitempty" doc:"A sample of what choosing it would give, such as code."`
}

// Label returns what to call the field.
func (f Field) Label() string { return cmp.Or(f.Title, f.Name) }

// Describe returns one of the field's values as a person reads it.
func (f Field) Describe(value any) string {
	switch value := value.(type) {
	case bool:
		if value {
			return "yes"
		}
		return "no"
	case float64:
		return figure(value)
	case []any:
		words := make([]string, len(value))
		for i, item := range value {
			words[i] = f.Describe(item)
		}
		return cmp.Or(strings.Join(words, ", "), "none")
	}
	if at := f.choice(value); at >= 0 {
		return f.Choices[at].Title
	}
	return fmt.Sprint(value)
}

// Accept returns a value in the form that JSON decodes to, or nil for a blank that the
// field allows. If the value does not fit, the error starts with the field's name and a colon.
func (f Field) Accept(value any) (any, error) {
	var plain any // so that a Go caller can give an int or a []string
	if encoded, err := json.Marshal(value); err != nil || json.Unmarshal(encoded, &plain) != nil {
		return nil, Errorf(ErrInvalid, "%s: must be a string, a finite number, a boolean or a list of strings", f.Name)
	}
	if text, ok := plain.(string); ok && f.Format != "" {
		plain = strings.TrimSpace(text) // as pasted
	}
	var problem string
	switch blank := f.isBlank(plain); {
	case blank && !f.Required:
		return nil, nil
	case blank:
		problem = "needs an answer"
	default:
		problem = f.misfit(plain)
	}
	if problem != "" {
		return nil, Errorf(ErrInvalid, "%s: %s", f.Name, problem)
	}
	return plain, nil
}

func (f Field) isBlank(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value) == "" && f.choice(value) < 0
	case []any:
		return len(value) == 0 && f.Type == ChoicesField && !f.Required // where a list is required, none of them is an answer
	}
	return value == nil
}

func (f Field) choice(value any) int {
	text, ok := value.(string)
	return slices.IndexFunc(f.Choices, func(c FieldChoice) bool { return ok && c.Value == text })
}

// misfit says what is wrong with a value, if anything. It never repeats the value, which may be a secret.
func (f Field) misfit(value any) string {
	switch f.Type {
	case TextField:
		text, ok := value.(string)
		if !ok {
			return "must be text"
		}
		return cmp.Or(f.outside(float64(utf8.RuneCountInString(text)), "must have %s characters"), f.misshapen(text))
	case NumberField, IntegerField:
		n, ok := value.(float64)
		if f.Type == IntegerField && (!ok || n != math.Trunc(n) || math.Abs(n) > maxExact) {
			return "must be a whole number, of at most 15 digits"
		} else if !ok {
			return "must be a number"
		}
		return f.outside(n, "must be %s")
	case BooleanField:
		if _, ok := value.(bool); !ok {
			return "must be true or false"
		}
	case ChoiceField:
		if f.choice(value) < 0 {
			return "must be one of its choices"
		}
	case ChoicesField:
		list, ok := value.([]any)
		if !ok || slices.ContainsFunc(list, func(item any) bool { return f.choice(item) < 0 }) {
			return "must be a list of its choices"
		}
		for i, item := range list {
			if slices.Contains(list[:i], item) {
				return "has a choice twice"
			}
		}
		return f.outside(float64(len(list)), "needs %s of its choices")
	}
	return ""
}

func figure(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func (f Field) outside(n float64, format string) string {
	switch {
	case f.Min != nil && n < *f.Min:
		return fmt.Sprintf(format, "at least "+figure(*f.Min))
	case f.Max != nil && n > *f.Max:
		return fmt.Sprintf(format, "at most "+figure(*f.Max))
	}
	return ""
}

func (f Field) misshapen(text string) string {
	switch f.Format {
	case FormatEmail:
		if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
			return "must be an email address, such as name@example.com"
		}
	case FormatURI:
		if address, err := url.Parse(text); err != nil || !address.IsAbs() || strings.Contains(text, " ") {
			return "must be a whole address, such as https://example.com"
		}
	case FormatDate:
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return "must be a date, such as 2027-01-31"
		}
	case FormatDateTime:
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return "must be a date and time with its zone, such as 2027-01-31T09:30:00Z"
		}
	}
	// A pattern that only JavaScript can read, as one that looks ahead, is left for the asker to check.
	if pattern, err := regexp.Compile(f.Pattern); err == nil && !pattern.MatchString(text) {
		return "must match " + f.Pattern
	}
	return ""
}

// flaw says why the field cannot be shown or answered after those before it, if there is a reason.
func (f Field) flaw(before []Field) string {
	chooses := f.Type == ChoiceField || f.Type == ChoicesField
	switch {
	case f.Name == "" || len(f.Name) > maxFieldName || slices.ContainsFunc(before, func(other Field) bool { return other.Name == f.Name }):
		return fmt.Sprintf("needs a name of its own, of at most %d bytes", maxFieldName)
	case !chooses && !slices.Contains([]FieldType{TextField, NumberField, IntegerField, BooleanField}, f.Type):
		return "is not a text, a number, a yes or no, or a choice"
	case chooses != (len(f.Choices) > 0) || len(f.Choices) > MaxChoices:
		return fmt.Sprintf("must be a choice among 1 to %d values, or offer none", MaxChoices)
	case f.Format != "" && (f.Type != TextField || !f.Format.Known()):
		return "has an unknown format"
	case len(f.Pattern) > maxPattern:
		return fmt.Sprintf("has a pattern of more than %d bytes", maxPattern)
	case f.Min != nil && (f.Max != nil && *f.Min > *f.Max || f.Type == ChoicesField && *f.Min > float64(len(f.Choices))):
		return "has limits that no answer can meet"
	case f.OtherOf != "" && (f.Type != TextField || len(before) == 0 || before[len(before)-1].Name != f.OtherOf || len(before[len(before)-1].Choices) == 0):
		return "does not follow the choices that it adds to"
	}
	for i, c := range f.Choices {
		if f.choice(c.Value) != i {
			return "offers a value twice"
		}
	}
	f.Pattern = "" // the Host checks questions while it holds a lock, and a pattern can be slow
	if f.Default != nil {
		if _, err := f.Accept(f.Default); err != nil {
			return "has a default that it does not accept"
		}
	}
	return ""
}
