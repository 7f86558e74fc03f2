package param

// Diff says which two states of a worktree to compare.
type Diff struct {
	Revision string `query:"revision" doc:"One that a diff gave, or its first 7 characters or more. The present one if absent."`
	Since    string `query:"since" doc:"Only what changed since this earlier revision, less what came from the base. \"reviewed\" is that of the latest verdict, if any."`
}

// Comment names one comment of a worktree.
type Comment struct {
	ID        string `path:"id"`
	CommentID string `path:"commentId"`
}
