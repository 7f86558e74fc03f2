package wire

// MaxChecks is how many agents a Node checks at a time. The reply to a request for one more waits its turn.
const MaxChecks = 2
