// Package mockagent is a deterministic ACP v1 agent for tests, demos and
// benchmarks. It runs in memory with [Serve] or as a program with [Main].
//
// Given an ordinary prompt it plays a coding agent: it thinks, plans, reads,
// searches, shows an edit, asks once to run the tests, and answers in Markdown.
// The story depends only on the prompt, and no file is touched. It answers
// /usage, /context, /compact, /model and /help, and has the pickers model, mode,
// reasoning_effort and allow_all. It lists the model mock-retired, and rejects it.
// A prompt sent during a turn cancels that turn. Asked for a handover summary, it writes a short one.
// With a state folder it also lists, replays and deletes its sessions.
//
// # Scripts
//
// A prompt that starts with "mock:" is a script:
//
//	mock: think 'One moment'; ask 'Run the tests'; stream 100 rate=50
//
// So is the first code block fenced as "mock" in any other prompt, such as one that quotes a reviewer.
//
// Steps are separated by newlines or ";". Words are split as in a shell, so quote
// text that holds ";", an apostrophe or a backslash; "#" is plain text. TEXT, TITLE
// and MESSAGE at the end of a step may be several words. A relative PATH starts
// at the session's folder. A script with a mistake runs no step and gets error
// -32602, naming the step. A script sends only what its steps say, in their
// order, and then ends the turn with end_turn.
//
// Output:
//
//	say TEXT             a message chunk, with no newline added
//	think TEXT           a thought chunk
//	plan ITEM...         a plan whose first item is in progress
//	title TEXT           the session's title
//	stream N [size=64] [rate=PER_SECOND] [stamp] [from=0]
//	                     N message chunks, Chunk(from, size) onwards; with stamp,
//	                     each carries its send time for ParseChunk
//	big BYTES [tool]     Chunk(0, BYTES) on one line, as text or as a tool's output
//	history              says the session's earlier prompts, one to a line
//	env NAME             says the variable's value
//	cwd                  says the session's folder
//	picks                says the model, the mode and the reasoning effort
//	background           says the text for the model alone that came ahead of the prompt
//	attachments          says a line for each block after the prompt's text: its kind,
//	                     size and the start of its SHA-256. So does a prompt with no text.
//
// Tool calls:
//
//	tool TITLE [OUTPUT]  a call that starts and completes
//	tools N              N such calls, with input and output
//	grow N [size=8]      one call updated N times, each update repeating all the
//	                     output so far and adding Chunk(i, size)
//	open-tool TITLE      a call that never finishes
//	diff PATH OLD NEW    a completed edit; the file is not touched
//
// Permissions. Each step then says "allowed" or "denied", or ends the turn as
// cancelled if that is the outcome. With allow_all on, only the last two still ask.
//
//	ask TITLE            a call to run the command TITLE, and a request for it
//	write PATH TEXT      asks, and really writes the file if allowed
//	ask-bare             a request with a string id, an unknown kind, no input and
//	                     no earlier tool call
//	ask-timed            a request whose title is a chunk stamped as it is sent;
//	                     says only a chunk stamped as the answer arrived
//
// Questions. Each step then says "answered" and the values as JSON, or "declined", or
// ends the turn as cancelled if that is the outcome.
//
//	choose MESSAGE CHOICE...
//	                     one choice, and a box for another answer, as Claude asks;
//	                     a CHOICE may be "TITLE: DESCRIPTION"
//	form MESSAGE SCHEMA  a form with this JSON schema
//
// Timing and endings:
//
//	sleep DURATION       such as 250ms
//	await PATH           waits until the file exists
//	record PATH TEXT     appends a line to the file, without asking
//	wait                 waits to be cancelled
//	on-cancel REASON     answers a later cancel with this stop reason
//	end [REASON]         answers the prompt now; the other steps run afterwards, as
//	                     work that the agent started by itself
//	fail MESSAGE         answers the prompt with error -32603
//
// Faults:
//
//	hang                 goes silent: answers no cancel, close or later prompt
//	exit CODE            exits; Serve returns an *ExitError
//	stdout TEXT          a plain line among the protocol's
//	stderr TEXT          a line on standard error
//	raw JSON             a line sent as it is, with $SESSION replaced by the
//	                     session's id; JSON that opens with { needs no quoting
//	spawn PIDFILE        starts a child in its own session that ignores SIGTERM and
//	                     holds stdout open for ten minutes; needs Main
//
// Only steps that wait or repeat notice a cancel, so "say x; hang" hangs however
// soon the cancel follows the x.
//
// # Stories
//
// A demo gives ordinary prompts turns of their own with [Options.Stories]. A story is
// a series of beats, each a line that starts with "@" and the lines below it. It is told
// a word at a time at [Options.Pace], reports usage as it goes, and touches no file.
//
//	@think, @say         the lines are a thought, or a message
//	@plan ITEMS_DONE     the lines are its items; with none, those of the last plan
//	@read PATH           the lines are the file
//	@search PATTERN      the lines are the matches
//	@edit PATH           asks; each line starts with "-", "+" or a space, as in a diff
//	@run COMMAND         asks; the lines are its output, and " # TITLE" may follow the command
//	@run-failing COMMAND the same, and the call fails
//	@choose MESSAGE      asks a question, and says the answer; the lines are its choices
//	@step SCRIPT         runs steps of a script, such as "exit 1"
//	@pace DURATION       the pace from here on
//
// A denial ends the story, with a message that says so.
//
// # Loading
//
// With [Options.StateDir], a session that was prompted can be loaded by a later
// process. Its pickers come back, allow_all included, and its history is replayed,
// apart from the output of stream, big, grow, tools and raw.
package mockagent
