//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

const (
	vocabulary     = 100_000
	sessionEntries = 500
	liveSessions   = 10 // whose entries are interleaved

	// Each is in a tenth of the entries that have text, and no entry has both.
	evenWord, oddWord = "wombat", "heron"
	// The oldest session is this small one, alone in its workspace. Only it has the rare word.
	smallSession, smallWorkspace, rareWord = "small", "small", "zyzzyva"
)

// corpus makes transcripts whose words follow Zipf's law, with code and some Chinese. It is the same every time.
type corpus struct {
	*rand.Rand
	words, characters []string // the commonest first
	word, character   *rand.Zipf
	bytes             int
}

func newCorpus() *corpus {
	c := &corpus{Rand: rand.New(rand.NewPCG(1, 2))}
	c.words = strings.Fields(`the to a of and in is it that for this with test not on file be as are we error if from so but an will at by function
		then return can which run there value code now when line type all new no change check string data should name use call config context`)
	syllables := strings.Fields(`con re in de pro com ex st th pre ter tion al er ing ed es ly ent ma ti ca li ra lo mi ne se pa to ve fi ba
		ge hu wo ki du sho cha an or ul ad em ob un ist ack ound ight ple que ya zo ja`)
	for seen := map[string]bool{}; len(c.words) < vocabulary; {
		word := ""
		for range 2 + c.IntN(3) {
			word += syllables[int(float64(len(syllables))*math.Pow(c.Float64(), 1.5))]
		}
		if !seen[word] {
			seen[word], c.words = true, append(c.words, word)
		}
	}
	c.characters = strings.Split("的一是不了在有这个我们文件测试", "")
	for i := range 3000 {
		c.characters = append(c.characters, string(rune(0x5000+5*i)))
	}
	c.word, c.character = rand.NewZipf(c.Rand, 1.1, 2.7, vocabulary-1), rand.NewZipf(c.Rand, 1.1, 2.7, uint64(len(c.characters)-1))
	return c
}

// length is log-normal: most are near the median, and one in a hundred is ten times that.
func (c *corpus) length(median float64) int { return 1 + int(median*math.Exp(c.NormFloat64())) }

func (c *corpus) any() string { return c.words[c.word.Uint64()] }

// name is a word that code would use, so not one of the very commonest.
func (c *corpus) name() string { return c.words[min(c.word.Uint64()+12, vocabulary-1)] }

func (c *corpus) identifier() string {
	switch second := c.name(); c.IntN(4) {
	case 0:
		return c.name() + strings.ToUpper(second[:1]) + second[1:]
	case 1:
		return c.name() + "_" + second
	default:
		return second
	}
}

func (c *corpus) prose(median float64) string {
	var text strings.Builder
	chinese := c.IntN(15) == 0
	for range c.length(median) {
		switch roll := c.IntN(30); {
		case roll == 0:
			text.WriteString("`" + c.identifier() + "` ")
		case chinese && roll < 4:
			text.WriteString("，")
		case chinese:
			text.WriteString(c.characters[c.character.Uint64()] + c.characters[c.character.Uint64()])
		case roll < 4:
			text.WriteString(c.any() + []string{", ", ". ", ".\n"}[roll-1])
		default:
			text.WriteString(c.any() + " ")
		}
	}
	return text.String()
}

func (c *corpus) code() string {
	lines := []string{
		"func %s(%s int) error { // %s\n", "\t%s := %s.%s()\n", "\tif %s != nil { return %s(%s) }\n",
		"const %s = (%s) => %s[0];\n", "src/%s/%s.go:42: %s\n", "\x1b[32mok\x1b[0m  %s/%s %s 0.01s\n",
	}
	var text strings.Builder
	for range c.length(5) {
		fmt.Fprintf(&text, lines[c.IntN(len(lines))], c.identifier(), c.identifier(), c.identifier())
	}
	return text.String()
}

func (c *corpus) entry(id int64) fleet.Entry {
	e := fleet.Entry{ID: id, Seq: id, At: time.Now()}
	switch roll := c.IntN(100); {
	case roll < 8:
		e.Kind, e.Outcome = fleet.KindTurn, fleet.Completed
		return e
	case roll < 16:
		e.Kind, e.Text = fleet.KindPrompt, c.prose(15)
	case roll < 30:
		e.Kind, e.Text = fleet.KindThought, c.prose(25)
	case roll < 60:
		e.Kind, e.Text = fleet.KindMessage, c.prose(25)
	default:
		path := fmt.Sprintf("src/%s/%s.go", c.name(), c.identifier())
		e.Kind, e.Text = fleet.KindTool, c.code()
		e.Tool = &fleet.Tool{Title: "Read " + path, Kind: "read", Status: fleet.ToolCompleted, Input: must(json.Marshal(map[string]string{"path": path}))}
	}
	if c.IntN(5) == 0 {
		e.Text += " " + []string{evenWord, oddWord}[id%2]
	}
	c.bytes += len(e.Text)
	return e
}

// seed stores ended sessions in a Host's folder, as a Host would have.
func (c *corpus) seed(ctx context.Context, dir string, entries int) {
	db := must(store.Open(ctx, dir))
	defer db.Close()
	rows := must(hoststore.Open(ctx, db))
	var id int64
	batch := func(session, workspace string, count int) hoststore.Batch {
		b := hoststore.Batch{Changed: true}
		b.Session.Session = fleet.Session{ID: session, Title: "A task in " + workspace, WorkspaceID: workspace, PlacementID: workspace, State: fleet.StateStopped}
		for range count {
			id++
			b.Entries = append(b.Entries, c.entry(id))
		}
		b.Session.Seq = id
		return b
	}
	small := batch(smallSession, smallWorkspace, 50)
	small.Entries[0] = fleet.Entry{ID: 1, Seq: 1, Kind: fleet.KindPrompt, Text: "Find the " + rareWord + " in the function."}
	check(rows.Update(ctx, func(tx *hoststore.Tx) { tx.Write(small) }))
	for first := 0; id < int64(entries); first += liveSessions {
		check(rows.Update(ctx, func(tx *hoststore.Tx) {
			for i := range sessionEntries / 10 * liveSessions {
				session := first + i%liveSessions
				tx.Write(batch(fmt.Sprint("session-", session), fmt.Sprint("workspace-", session%7), 10))
			}
		}))
	}
}
