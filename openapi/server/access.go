package server

import "github.com/agentfleet/agentfleet/fleet"

// access maps every route to the scopes that it needs. A route that is not here is refused to everyone.
//
// Two needs follow from what a request says, and are checked by its operation: starting a
// YOLO session also needs approve, and removing an administrator also needs sensitive.
func access() map[string][]fleet.Scope {
	var (
		anyone           = []fleet.Scope{}
		read             = []fleet.Scope{fleet.ScopeRead}
		run              = []fleet.Scope{fleet.ScopeRun}
		approve          = []fleet.Scope{fleet.ScopeApprove}
		place            = []fleet.Scope{fleet.ScopePlace}
		account          = []fleet.Scope{fleet.ScopeAccount}
		accountSensitive = []fleet.Scope{fleet.ScopeAccount, fleet.ScopeSensitive}
		admin            = []fleet.Scope{fleet.ScopeAdmin}
		adminSensitive   = []fleet.Scope{fleet.ScopeAdmin, fleet.ScopeSensitive}
	)
	return map[string][]fleet.Scope{
		"GET /api/health":       anyone,
		"GET /api/openapi.json": anyone,
		"GET /api/host":         read,
		"GET /api/settings":     read,
		"PUT /api/settings":     admin,
		"GET /api/retention":    read,
		"GET /api/audit":        admin,
		"GET /ws/browser":       read,

		"POST /api/enrollment-grants": adminSensitive,
		"GET /api/nodes":              read,
		"GET /api/nodes/{id}":         read,
		"PATCH /api/nodes/{id}":       admin,
		"DELETE /api/nodes/{id}":      admin,
		"POST /api/nodes/{id}/doctor": run,
		"GET /api/nodes/{id}/folders": place,

		"GET /api/nodes/{id}/agent-sessions":        run, // its owner's private conversations
		"DELETE /api/sessions/{id}/with-agent-copy": run,

		"GET /api/workspaces":            read,
		"POST /api/workspaces":           place,
		"GET /api/workspaces/{id}":       read,
		"PATCH /api/workspaces/{id}":     place,
		"DELETE /api/workspaces/{id}":    place,
		"POST /api/workspaces/{id}/move": place,
		"GET /api/placements":            read,
		"POST /api/placements":           place,
		"GET /api/placements/{id}":       read,
		"PATCH /api/placements/{id}":     place,
		"DELETE /api/placements/{id}":    place,
		"POST /api/placements/{id}/move": place,

		"PUT /api/nodes/{id}/ssh-host":               admin,
		"GET /api/nodes/{id}/vscode":                 read,
		"POST /api/sessions/{id}/setup":              run,
		"PUT /api/workspaces/{id}/worktree-settings": {fleet.ScopePlace, fleet.ScopeApprove}, // its set-up command runs unasked
		"POST /api/workspaces/{id}/archive":          place,
		"POST /api/workspaces/{id}/unarchive":        place,

		"GET /api/worktrees":                read,
		"POST /api/worktrees":               run,
		"GET /api/worktrees/{id}":           read,
		"DELETE /api/worktrees/{id}":        run,
		"POST /api/worktrees/{id}/refresh":  read,
		"POST /api/worktrees/{id}/sync":     run,
		"GET /api/worktrees/{id}/archive":   read,
		"POST /api/worktrees/{id}/archive":  run, // force also needs approve
		"POST /api/worktrees/{id}/restore":  run,
		"GET /api/placements/{id}/branches": read,

		"GET /api/reviews":                                 read,
		"GET /api/worktrees/{id}/diff":                     read,
		"GET /api/worktrees/{id}/diff/file":                read,
		"GET /api/worktrees/{id}/diff/content":             read,
		"GET /api/worktrees/{id}/diff/patch":               read,
		"GET /api/worktrees/{id}/comments":                 read,
		"POST /api/worktrees/{id}/comments":                run,
		"PATCH /api/worktrees/{id}/comments/{commentId}":   run,
		"DELETE /api/worktrees/{id}/comments/{commentId}":  run,
		"GET /api/worktrees/{id}/verdicts":                 read,
		"POST /api/worktrees/{id}/request-changes":         run,
		"POST /api/worktrees/{id}/request-changes/preview": run,
		"POST /api/worktrees/{id}/approve":                 approve,
		"POST /api/worktrees/{id}/integrate":               approve,
		"GET /api/worktrees/{id}/remote":                   read,
		"POST /api/worktrees/{id}/push":                    approve,
		"POST /api/worktrees/{id}/pull-request":            approve,

		"GET /api/sessions":                 read,
		"POST /api/sessions":                run,
		"POST /api/sessions/clear-ended":    run,
		"GET /api/sessions/{id}":            read,
		"PATCH /api/sessions/{id}":          run,
		"DELETE /api/sessions/{id}":         run,
		"POST /api/sessions/{id}/cancel":    run,
		"POST /api/sessions/{id}/stop":      run,
		"POST /api/sessions/{id}/resume":    run,
		"GET /api/sessions/{id}/transcript": read,
		"GET /api/sessions/{id}/entries":    read,
		"GET /api/sessions/{id}/prompts":    read,
		"GET /api/sessions/{id}/export":     read,
		"GET /api/sessions/{id}/controls":   read,
		"POST /api/sessions/{id}/controls":  run,
		"POST /api/sessions/{id}/move":      run,
		"GET /api/sessions/{id}/usage":      read,
		"GET /api/sessions/{id}/summary":    read,
		"POST /api/sessions/{id}/summarize": run,
		"POST /api/sessions/{id}/compact":   run,
		"GET /api/search":                   read,
		"GET /api/tails":                    read,
		"GET /api/activity":                 read,

		"POST /api/sessions/{id}/prompt":                  run,
		"GET /api/sessions/{id}/queue":                    read,
		"GET /api/sessions/{id}/turns/{turnId}":           read,
		"PATCH /api/sessions/{id}/turns/{turnId}":         run,
		"DELETE /api/sessions/{id}/turns/{turnId}":        run,
		"POST /api/sessions/{id}/turns/{turnId}/release":  run,
		"POST /api/sessions/{id}/turns/{turnId}/send-now": run,

		"GET /api/approvals":       read,
		"GET /api/approvals/{id}":  read,
		"POST /api/approvals/{id}": approve,
		"GET /api/questions":       read,
		"GET /api/questions/{id}":  read,
		"POST /api/questions/{id}": run,
		"GET /api/signals":         read,
		"DELETE /api/signals/{id}": run,

		"GET /api/terminals":                            {fleet.ScopeRun, fleet.ScopeApprove},
		"POST /api/terminals":                           {fleet.ScopeRun, fleet.ScopeApprove},
		"GET /api/terminals/{id}":                       {fleet.ScopeRun, fleet.ScopeApprove},
		"PATCH /api/terminals/{id}":                     {fleet.ScopeRun, fleet.ScopeApprove},
		"DELETE /api/terminals/{id}":                    {fleet.ScopeRun, fleet.ScopeApprove},
		"POST /api/terminals/{id}/uploads":              {fleet.ScopeRun, fleet.ScopeApprove},
		"GET /ws/terminals/{id}":                        {fleet.ScopeRun, fleet.ScopeApprove},
		"GET /api/nodes/{id}/tmux-sessions":             {fleet.ScopeRun, fleet.ScopeApprove},
		"DELETE /api/nodes/{id}/tmux-sessions/{tmuxId}": {fleet.ScopeRun, fleet.ScopeApprove},

		"GET /api/placements/{id}/files":      run,
		"GET /api/placements/{id}/files/info": run,
		"GET /api/placements/{id}/files/find": run,
		"GET /api/placements/{id}/files/raw":  run,
		"PUT /api/placements/{id}/files/raw":  {fleet.ScopeRun, fleet.ScopeApprove},
		"GET /api/worktrees/{id}/files":       run,
		"GET /api/worktrees/{id}/files/info":  run,
		"GET /api/worktrees/{id}/files/find":  run,
		"GET /api/worktrees/{id}/files/raw":   run,
		"PUT /api/worktrees/{id}/files/raw":   {fleet.ScopeRun, fleet.ScopeApprove},
		"GET /api/roots/{id}/files":           run,
		"GET /api/roots/{id}/files/info":      run,
		"GET /api/roots/{id}/files/find":      run,
		"GET /api/roots/{id}/files/raw":       run,
		"PUT /api/roots/{id}/files/raw":       {fleet.ScopeRun, fleet.ScopeApprove},

		"GET /api/webhooks":                     admin,
		"POST /api/webhooks":                    adminSensitive,
		"PATCH /api/webhooks/{id}":              admin, // a new URL also needs sensitive
		"DELETE /api/webhooks/{id}":             admin,
		"POST /api/webhooks/{id}/rotate-secret": adminSensitive,
		"POST /api/webhooks/{id}/test":          admin,
		"GET /api/webhooks/{id}/deliveries":     admin,

		"POST /api/webhooks/{id}/deliveries/{deliveryId}/redeliver": admin,

		"POST /api/push/key":               {fleet.ScopeRead, fleet.ScopeAccount},
		"POST /api/push/devices":           {fleet.ScopeRead, fleet.ScopeAccount},
		"GET /api/push/devices":            account,
		"DELETE /api/push/devices/{id}":    account,
		"POST /api/push/devices/{id}/test": account,

		"GET /api/rules":         read,
		"POST /api/rules":        approve,
		"GET /api/rules/{id}":    read,
		"PUT /api/rules/{id}":    approve,
		"DELETE /api/rules/{id}": approve,
		"POST /api/rules/try":    read,
		"POST /api/rules/check":  read,

		"GET /api/auth/status":          anyone,
		"POST /api/auth/code":           anyone,
		"POST /api/auth/redeem":         anyone,
		"POST /api/auth/sign-in":        anyone,
		"POST /api/auth/passkey":        anyone,
		"POST /api/auth/passkey/finish": anyone,
		"POST /api/auth/provider":       anyone,
		"GET /api/auth/callback":        anyone,
		"POST /api/auth/device":         anyone,
		"POST /api/auth/device/finish":  anyone,
		"POST /api/auth/pairing":        anyone,
		"POST /api/auth/pairing/finish": anyone,
		"POST /api/auth/sign-out":       account,

		"PUT /api/account/password":       accountSensitive,
		"DELETE /api/account/password":    accountSensitive,
		"POST /api/account/provider":      accountSensitive,
		"GET /api/passkeys":               account,
		"POST /api/passkeys/begin":        accountSensitive,
		"POST /api/passkeys":              accountSensitive,
		"DELETE /api/passkeys/{id}":       accountSensitive,
		"GET /api/sign-ins":               account,
		"DELETE /api/sign-ins/{id}":       account,
		"POST /api/pairings":              account,
		"GET /api/pairings/{id}":          account,
		"POST /api/pairings/{id}/confirm": account,
		"DELETE /api/pairings/{id}":       account,
		"GET /api/tokens":                 account,
		"POST /api/tokens":                accountSensitive,
		"DELETE /api/tokens/{id}":         account,

		// Approving and promoting are sensitive too, or a stolen cookie could make its thief an administrator.
		"GET /api/people":                        admin,
		"PATCH /api/people/{id}":                 adminSensitive,
		"POST /api/people/{id}/approve":          adminSensitive,
		"DELETE /api/people/{id}":                admin,
		"GET /api/invitations":                   admin,
		"POST /api/invitations":                  admin,
		"DELETE /api/invitations/{id}":           admin,
		"PATCH /api/sign-in-methods":             adminSensitive,
		"POST /api/sign-in-methods/check-device": adminSensitive,
	}
}
