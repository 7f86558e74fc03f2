package wire

import (
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// Hello is a Node's account of itself. It is sent inside the link's handshake,
// once the Host has proved its fingerprint.
type Hello struct {
	HostID string `json:"hostId,omitempty"`
	Grant  string `json:"grant,omitempty"`

	Name      string `json:"name,omitempty"`      // the name that its owner asks for, if any
	KnownName string `json:"knownName,omitempty"` // the name that the Host last gave it
	Hostname  string `json:"hostname"`            // its name if it has neither

	Agents      []fleet.Agent    `json:"agents"`
	MaxSessions int              `json:"maxSessions"`
	YOLO        bool             `json:"yolo,omitempty"`
	Limits      fleet.NodeLimits `json:"limits,omitzero"`
	ChatsPath   string           `json:"chatsPath,omitempty"`
	ExtraRoots  []string         `json:"extraRoots,omitempty"`

	User      string    `json:"user,omitempty"`
	OS        string    `json:"os"`
	Arch      string    `json:"arch"`
	Version   string    `json:"version"`
	MachineID string    `json:"machineId"`
	ProcessID string    `json:"processId"` // random, and new at each start
	Time      time.Time `json:"time"`
}

// Welcome is the Host's answer to a [Hello].
type Welcome struct {
	NodeID string `json:"nodeId,omitempty"`
	Name   string `json:"name,omitempty"`

	Refusal *fleet.Error `json:"refusal,omitempty"`
	Revoked bool         `json:"revoked,omitempty"` // the Node was forgotten or replaced, and must stop its agents
}
