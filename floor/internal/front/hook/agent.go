// Package hook runs the gate when a coding agent wants to end its turn.
//
// It compares with the work tree as it was when the turn began. So it sees what
// the agent has committed since, and does not blame it for what was there.
package hook

import (
	"fmt"
	"slices"
	"strings"
)

// An Agent is a coding agent's hook protocol. They all send one JSON object on
// standard input, take exit status 2 or a decision to block as "go on working",
// and show a systemMessage on standard output to the person.
type Agent struct {
	Name     string // on our command line
	Title    string
	Settings string // the project's file that lists hooks
	// AfterInstall is what a person must still do before the hook runs.
	AfterInstall string
	// ProjectDir is the variable that names where the session began, if its events'
	// folder can move away from there.
	ProjectDir string

	prompt, stop string // the names of the events that begin and end a turn
	timeout      int    // two minutes, in the agent's unit
}

// sessionStart is the same event for all of them.
const sessionStart = "SessionStart"

var agents = []Agent{
	{
		Name: "claude", Title: "Claude Code", Settings: ".claude/settings.json", ProjectDir: "CLAUDE_PROJECT_DIR",
		prompt: "UserPromptSubmit", stop: "Stop", timeout: 120,
		AfterInstall: "Start a new session; /hooks lists the hook.",
	},
	{
		Name: "codex", Title: "Codex", Settings: ".codex/hooks.json",
		prompt: "UserPromptSubmit", stop: "Stop", timeout: 120,
		AfterInstall: "Start a new session, and trust the hook if Codex asks. Older versions need codex_hooks = true under [features] in config.toml.",
	},
	{
		Name: "gemini", Title: "Gemini CLI", Settings: ".gemini/settings.json", ProjectDir: "GEMINI_PROJECT_DIR",
		prompt: "BeforeAgent", stop: "AfterAgent", timeout: 120_000,
		AfterInstall: "Start a new session in a trusted folder.",
	},
}

// Names lists the agents that [Lookup] knows.
func Names() []string {
	names := make([]string, len(agents))
	for i, a := range agents {
		names[i] = a.Name
	}
	return names
}

// Lookup returns an agent by its name, or by its product's: "claude-code" too.
func Lookup(name string) (Agent, error) {
	i := slices.IndexFunc(agents, func(a Agent) bool {
		return strings.EqualFold(name, a.Name) || strings.EqualFold(name, strings.ReplaceAll(a.Title, " ", "-"))
	})
	if i < 0 {
		return Agent{}, fmt.Errorf("unknown agent %q; the agents are %s", name, strings.Join(Names(), ", "))
	}
	return agents[i], nil
}
