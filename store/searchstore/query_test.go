package searchstore_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestWhatIsTypedFindsItsMatch(t *testing.T) {
	texts := []string{"Crème brûlée", "Große Straße", "ＦＵＬＬ ｗｉｄｔｈ ｶﾞｲﾄﾞ", "ΟΔΟΣ İstanbul Łódź", "\x1b[1;31mFA\x1b[0mIL \x1b]8;;http://x\x1b\\link\x1b]8;;\a",
		"call parseHTTPRequest now", "a snake_case name", "see src/foo.go:12", "version 1.2.3", "written in C++", "plain C here",
		"run bar() twice", "bar none", "- [x] done", "x => y", "ship it 🚀", "I ❤️ it", "👩‍💻 at work", "修复登录页面的bug了", "登,录", "로그인 오류", "สวัสดีครับ",
		"this AND that", "NEAR(one two)", `print("hi")`, `{"key": "value"}`, "don't stop", "alpha, **beta** gamma", "push --force", "5 * 3",
		"नमस्ते दुनिया", "nul\x00byte \xff", "3fa9c1d2e4b5", strings.Repeat("long", 30) + "end"}
	w, unindexed := newWorld(t), newWorld(t)
	w.say("a", texts...)
	w.follow()
	unindexed.say("a", texts...)
	for query, want := range map[string]string{
		"creme BRULEE": "«Crème» «brûlée»", norm.NFD.String("brûlée"): "Crème «brûlée»", "STRASSE": "Große «Straße»", "gros": "«Groß»e Straße",
		"full ガイド": "«ＦＵＬＬ» ｗｉｄｔｈ «ｶﾞｲﾄﾞ»", "οδός istanbul lodz": "«ΟΔΟΣ» «İstanbul» «Łódź»", "fail link": "«FAIL» «link»", "31m": "",

		"parsehttprequest now": "call «parseHTTPRequest» «now»", "HTTP call": "«call» parse«HTTP»Request now", "httpRequest call": "«call» parse«HTTPRequest» now",
		"reque": "call parseHTTP«Reque»st now", "equest": "", `"parse http"`: "", "reque call": "", `"request now"`: "call parseHTTP«Request now»",
		"SNAKE_CASE": "a «snake_case» name", "case snake": "a «snake»_«case» name", "src/foo.go": "see «src/foo.go»:12", "foo.g": "see src/«foo.g»o:12",
		"1.2.3": "version «1.2.3»", "1.3": "", "3fa9c": "«3fa9c»1d2e4b5", "sn": "a «sn»ake_case name", "z": "",
		strings.Repeat("long", 30) + "end": "«" + strings.Repeat("long", 30) + "end»", strings.Repeat("long", 30) + "x": "",

		"C++": "written in «C++»", "bar()": "run «bar()» twice", "bar": "«bar» none | run «bar»() twice", "[x]": "- «[x]» done", "=>": "x «=>» y",
		"--force": "push «--force»", "🚀": "ship it «🚀»", "❤": "I «❤️» it", "👩‍💻": "«👩‍💻» at work", "5 *": "«5» «*» 3", "<=": "",
		"AND": "this «AND» that", "NEAR(": "«NEAR(»one two)", "this OR bar": "", `print("hi")`: `«print("hi")»`, `"key": "value"`: `{"«key": "value»"}`,
		"don’t": "«don't» stop", "nul\x00byte": "«nul» «byte» ", "(gamma)?": "~alpha, **beta** «gamma»", "gam*": "~alpha, **beta** «gam»ma",

		`"alpha beta"`: "«alpha, **beta»** gamma", "“alpha beta”": "«alpha, **beta»** gamma", `"beta alpha"`: "", `"alpha gamma"`: "",
		`"alpha be"`: "", `"alpha be`: "«alpha, **be»ta** gamma", "gamma alpha": "«alpha», **beta** «gamma»", "gamma bar": "",

		"登录": "修复«登录»页面的bug了", "页": "修复登录«页»面的bug了", "的BUG了": "修复登录页面«的bug了»", "录登": "", "bu": "修复登录页面的«bu»g了",
		"그인": "로«그인» 오류", norm.NFD.String("오류"): "로그인 «오류»", "วัส": "ส«วัส»ดีครับ", "दुनिया": "नमस्ते «दुनिया»",
	} {
		if want = strings.TrimSuffix(want, " "); w.find(query) != want {
			t.Errorf("%q finds %q, want %q", query, w.find(query), want)
		}
		if got := unindexed.find(query); got != want {
			t.Errorf("before indexing, %q finds %q, want %q", query, got, want)
		}
	}
}

func TestEachPartOfAnEntryIsFound(t *testing.T) {
	w := newWorld(t)
	w.put("a",
		fleet.Entry{Kind: fleet.KindPrompt, Text: "asked", Attachments: []fleet.Attachment{{Name: "attached.png"}}},
		fleet.Entry{Kind: fleet.KindThought, Text: "mused"},
		fleet.Entry{Kind: fleet.KindTool, Text: "printed", Tool: &fleet.Tool{
			Title: "titled", Input: []byte(`{"keyed":["one\ngiven",{"n":8080}]}`), Paths: []string{"/located"},
			Diffs: []fleet.Diff{{Path: "edited", OldText: "removed", NewText: "added"}},
		}},
		fleet.Entry{Kind: fleet.KindPlan, Plan: []fleet.PlanItem{{Text: "planned"}}},
		fleet.Entry{Kind: fleet.KindApproval, Approval: &fleet.Approval{Title: "wanted", Input: []byte(`"argued"`), Command: "commanded"}},
		fleet.Entry{Kind: fleet.KindQuestion, Question: &fleet.Question{
			Message: "wondered", Fields: []fleet.Field{{Title: "labelled", Choices: []fleet.FieldChoice{{Title: "offered"}}}},
			Answer: &fleet.Answer{Values: map[string]any{"a": "replied"}},
		}},
		fleet.Entry{Kind: fleet.KindNotice, Text: "noticed"},
		fleet.Entry{Kind: fleet.KindTurn, Error: "broke"},
	)
	w.follow()
	for kind, query := range map[fleet.EntryKind]string{
		fleet.KindPrompt: "asked attached.png", fleet.KindThought: "mused", fleet.KindTool: "printed titled given 8080 located edited removed added",
		fleet.KindPlan: "planned", fleet.KindApproval: "wanted argued commanded", fleet.KindQuestion: "wondered labelled offered replied",
		fleet.KindNotice: "noticed", fleet.KindTurn: "broke",
	} {
		if hits := w.all(fleet.SearchFilter{Q: query, Kind: kind}, 0).Items; len(hits) != 1 || hits[0].Kind != kind || hits[0].SessionName != "Session a" {
			t.Errorf("%q finds %+v", query, hits)
		}
		if hits := w.all(fleet.SearchFilter{Q: query, Kind: fleet.KindMessage}, 0).Items; len(hits) != 0 {
			t.Errorf("%q is among the messages", query)
		}
	}
	w.want(t, "keyed", "")
}

func TestAWordAcrossTheSeamIsFoundOnce(t *testing.T) {
	w := newWorld(t)
	w.say("a", strings.Repeat("filler ", 2000)+"early strad")
	w.put("a", fleet.Entry{Kind: fleet.KindNotice, Text: "between"})
	second := w.put("a", fleet.Entry{Kind: fleet.KindMessage, Text: "dling late", Continues: true})
	w.follow()
	for query, want := range map[string]int64{"straddling": second, `"early straddling late"`: second, "early": second - 2} {
		if hits := w.all(fleet.SearchFilter{Q: query}, 0).Items; len(hits) != 1 || hits[0].EntryID != want {
			t.Errorf("%q finds %+v, want entry %d", query, hits, want)
		}
	}
}

func TestASnippetIsOneShortLineAroundItsMatch(t *testing.T) {
	w := newWorld(t)
	w.say("a", strings.Repeat("before\n", 500)+"<b>needle</b>\u202e"+strings.Repeat("\t\t after", 500))
	want := "…" + strings.Repeat("before ", 6) + "<b>«needle»</b>" + strings.Repeat(" after", 30) + "…"
	w.want(t, "needle", want)
}

func TestASnippetShowsWhereTheWordsAreTogether(t *testing.T) {
	w := newWorld(t)
	w.say("a", strings.Repeat("connection opened\n", 100)+"connection lost")
	w.want(t, "connection lost", "…«connection» opened «connection» opened «connection» «lost»")
}

func TestASnippetDoesNotRepeatACallsPath(t *testing.T) {
	w := newWorld(t)
	w.put("a", fleet.Entry{Kind: fleet.KindTool, Text: "package a", Tool: &fleet.Tool{Title: "Read a.go", Input: []byte(`{"path":"a.go"}`), Paths: []string{"a.go"}}})
	w.want(t, "package", "Read a.go «package» a")
}

// fragments are what text is made of in the properties: some of everything that folding and splitting care about.
var fragments = []string{
	"a", "b", "C", "X", "id", "ID", "Get", "HTTP", "url", "7", "42", "é", "e\u0301", "ß", "İ", "ﬁ", "Ｗ", "ж", "Σ", "ς", "登", "录", "か", "が", "ー", "한", "글", "ก", "ั", "क", "ि",
	" ", " ", " ", " ", "\n", "_", ".", "/", "-", "+", "(", ")", "[", "*", `"`, "'", ":", "^", "=>", "，", "🚀", "👍🏽", "AND", "NOT", "NEAR(",
}

func drawText(t *rapid.T, from []string, label string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(from), 1, 24).Draw(t, label), "")
}

func (w *world) finds(query string, id int64) bool {
	w.follow()
	page := must(w.index.Search(w.ctx, fleet.SearchFilter{Q: query}, fleet.PageRequest{Limit: 1}))
	return len(page.Items) == 1 && page.Items[0].EntryID == id && !page.Loose && utf8.ValidString(page.Items[0].Snippet) &&
		slices.ContainsFunc(page.Items[0].Parts, func(p fleet.SnippetPart) bool { return p.Match })
}

func TestAnyWordsOfATextFindIt(t *testing.T) {
	w := newWorld(t)
	w.index.SetShardBytes(1 << 20)
	rapid.Check(t, func(t *rapid.T) {
		text := "start " + drawText(t, fragments, "text")
		id, words := w.say("a", text), strings.Fields(text)
		for i, word := range words {
			run := strings.Join(words[i:], " ")
			queries := []string{word, strings.ToUpper(word), norm.NFD.String(word), run}
			if !strings.Contains(run, `"`) {
				queries = append(queries, `"`+run+`"`, word+" start")
			}
			for end := range word {
				if end > 0 && norm.NFKC.PropertiesString(word[end:]).BoundaryBefore() { // as it is being typed
					queries = append(queries, word[:end])
				}
			}
			for _, query := range queries {
				if !w.finds(query, id) {
					t.Fatalf("%q does not find %q", query, text)
				}
			}
		}
	})
}

func TestAnySubstringOfUnspacedTextFindsIt(t *testing.T) {
	w := newWorld(t)
	w.index.SetShardBytes(1 << 20)
	rapid.Check(t, func(t *rapid.T) {
		text := []rune(drawText(t, strings.Split("修复登录的𠮷かがカー々한글로กวัดี。", ""), "text"))
		start := rapid.IntRange(0, len(text)-1).Draw(t, "start")
		query := string(text[start:rapid.IntRange(start+1, len(text)).Draw(t, "end")])
		if !w.finds(query, w.say("a", "x"+string(text)+"y")) {
			t.Fatalf("%q does not find %q", query, string(text))
		}
	})
}

func TestNothingTypedIsAnError(t *testing.T) {
	w := newWorld(t)
	syntax := append([]string{"\x00", "\x01", "\x02", "\x1b[", "\xff", "\t", "\u200d", "\u0301", "{", "}", "terms:", `""`, "OR", "\\", strings.Repeat("a+b ", 400)}, fragments...)
	rapid.Check(t, func(t *rapid.T) {
		typed := rapid.OneOf(rapid.String(), rapid.Custom(func(t *rapid.T) string { return drawText(t, syntax, "parts") })).Draw(t, "typed")
		w.say("a", typed)
		w.follow()
		w.all(fleet.SearchFilter{Q: typed}, 0)
		w.all(fleet.SearchFilter{Q: "a", SessionID: typed}, 0)
		w.all(fleet.SearchFilter{Q: "a", WorkspaceID: typed, Kind: fleet.EntryKind(typed)}, 0)
		if w.log.Len() > 0 {
			t.Fatal(&w.log)
		}
	})
}
