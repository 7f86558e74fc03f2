package fleet

// MaxRetentionDays is the highest [Settings.RetentionDays].
const MaxRetentionDays = 36500

// Retention is what an age for ended sessions would do, if it were set now.
type Retention struct {
	Days          int   `json:"days" doc:"0 keeps every session."`
	Sessions      int   `json:"sessions" doc:"How many would be deleted at once."`
	DatabaseBytes int64 `json:"databaseBytes" doc:"The database's size now."`
}

// RetentionFilter names the age that a [Retention] is about.
type RetentionFilter struct {
	Days int // that of the settings if zero
}
