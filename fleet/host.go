package fleet

// HostInfo is a Host's account of itself.
type HostInfo struct {
	ID          string `json:"id"`
	Fingerprint string `json:"fingerprint" doc:"That of the key which Nodes pin."`
	Version     string `json:"version"`
	PublicURL   string `json:"publicUrl,omitempty" doc:"Where other machines reach it, if it was told."`
}

// SettingsID is the id of the settings in a change frame.
const SettingsID = "host"

// Settings are the Host's own. The defaults only fill in a form: a request means the same whatever they are.
type Settings struct {
	AutoResume         bool   `json:"autoResume" doc:"Sessions that a Node's restart ended resume by themselves, with no prompt."`
	DefaultAgent       string `json:"defaultAgent,omitempty" doc:"The agent that the form for a new session opens with."`
	DefaultYOLO        bool   `json:"defaultYolo,omitempty" doc:"That form opens with its YOLO switch on. It makes no request YOLO."`
	DefaultWorkspaceID string `json:"defaultWorkspaceId,omitempty" doc:"The workspace that it opens with. Deleting the workspace clears this."`
	RetentionDays      int    `json:"retentionDays,omitempty" doc:"Sessions are deleted this long after they end, unless they have an open signal or an undelivered prompt. They are kept for ever if absent."`
	Rev                int64  `json:"rev,omitempty" doc:"Ignored in a request."`
}
