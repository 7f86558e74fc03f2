package fleet

import "time"

// Node is a machine that runs agents.
type Node struct {
	ID           string      `json:"id"`
	Name         string      `json:"name"`
	Online       bool        `json:"online"`
	BuiltIn      bool        `json:"builtIn,omitempty" doc:"It runs inside the Host's process."`
	Agents       []Agent     `json:"agents" doc:"A session that names no agent gets the first available one."`
	MaxSessions  int         `json:"maxSessions"`
	LiveSessions int         `json:"liveSessions"`
	YOLO         bool        `json:"yolo" doc:"Its sessions are YOLO unless their request says otherwise."`
	Limits       NodeLimits  `json:"limits" doc:"What its owner forbids, as it last reported. The Node enforces these, and the Host cannot change them."`
	ExtraRoots   []ExtraRoot `json:"extraRoots,omitempty" doc:"The folders that its owner lets operators browse, besides placements and worktrees."`
	OS           string      `json:"os"`
	Arch         string      `json:"arch"`
	Version      string      `json:"version"`
	MachineID    string      `json:"machineId" doc:"A one-way id by which a client recognises the Node of its own machine."`
	Login        string      `json:"login,omitempty" doc:"Its user and host name, as it last reported them: a guess at its SSH host."`
	SSHHost      string      `json:"sshHost,omitempty" doc:"How people reach it by SSH, for VS Code."`
	Fingerprint  string      `json:"fingerprint"`
	EnrolledAt   time.Time   `json:"enrolledAt"`
	LastSeenAt   time.Time   `json:"lastSeenAt" doc:"When it last connected or disconnected."`
	Rev          int64       `json:"rev"`
}

// NodeLimits is what a Node's owner forbids. The zero value forbids nothing.
type NodeLimits struct {
	Folders     []string `json:"folders,omitempty" doc:"Sessions work only in these folders, below them, and in Chats. Anywhere if absent."`
	NoYOLO      bool     `json:"noYolo,omitempty" doc:"It starts and resumes no YOLO session."`
	NoTerminals bool     `json:"noTerminals,omitempty" doc:"It opens no terminal, and runs no other command that the Host chooses."`
	NoUpdates   bool     `json:"noUpdates,omitempty" doc:"Only stored and reported: a Host cannot update a Node yet."`
}

// Agent is an ACP agent that a Node knows.
type Agent struct {
	Name      string      `json:"name"`
	Available bool        `json:"available" doc:"Its program was found when the Node connected, or at its last check."`
	Problem   string      `json:"problem,omitempty" doc:"Why it is not available, and the fix."`
	Install   string      `json:"install,omitempty" doc:"The command that installs it, if it is a built-in agent that is simply not on the PATH."`
	CLI       bool        `json:"cli,omitempty" doc:"Its own command line was found too, so a terminal can open straight into it."`
	Check     *AgentCheck `json:"check,omitempty" doc:"Its last check, if it has had one."`
	Checking  bool        `json:"checking,omitempty" doc:"A check is under way."`
}

// EnrollmentGrant lets one Node enroll. Its secret is shown once.
type EnrollmentGrant struct {
	HostID          string    `json:"hostId"`
	HostFingerprint string    `json:"hostFingerprint"`
	Grant           string    `json:"grant,omitempty" doc:"ID.SECRET. Absent from the reply to a repeated request."`
	Command         string    `json:"command,omitempty" doc:"The command to run on the machine to enroll. Absent with the grant."`
	Note            string    `json:"note,omitempty" doc:"What must be done before the command can work."`
	ExpiresAt       time.Time `json:"expiresAt"`
}

// GrantRequest asks for an [EnrollmentGrant].
type GrantRequest struct {
	URL   string `json:"url,omitempty" doc:"The address at which the new Node reaches the Host, if not its public URL."`
	Local bool   `json:"local,omitempty" doc:"The new Node runs on the Host's own machine, so a loopback address will do."`
}

// NameRequest creates or renames something.
type NameRequest struct {
	Name string `json:"name"`
}
