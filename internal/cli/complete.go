package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/packs"
)

// completionTimeout is how long a press of Tab may wait for Firestore.
const completionTimeout = 2 * time.Second

var flagValues = map[string][]string{
	"severity": {string(state.Info), string(state.Warning), string(state.Critical)},
	"state":    command.StateNames,
	"pack":     packs.Names,
	"for":      {"30m", "1h", "4h", "1d", "7d"},
}

// complete sets up shell completion for cmd and its subcommands. The placeholders in each usage line, such as REF, decide what is offered.
func (a *app) complete(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		// This fails only for a flag that already has a completion, which is then kept.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagCompletion(flag))
	})
	uses := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(cmd.Use, word) })
	}
	switch {
	case uses("PATH", "FILE", "DESIRED", "review"):
	case uses("REF") && cmd.Flag("home-project") != nil:
		cmd.ValidArgsFunction = a.fromDeployment(knownRefs)
	case uses("NAME"):
		cmd.ValidArgsFunction = cobra.FixedCompletions(packs.Names, cobra.ShellCompDirectiveNoFileComp)
	case uses("KEY"):
		cmd.ValidArgsFunction = a.fromDeployment(dismissableKeys)
	default:
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range cmd.Commands() {
		a.complete(sub)
	}
}

func flagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	switch name, _ := pflag.UnquoteUsage(flag); {
	case name == "FILE", name == "PATH", name == "PLAN":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case name == "FOLDER":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case strings.Contains(name, "|"):
		return cobra.FixedCompletions(strings.Split(name, "|"), cobra.ShellCompDirectiveNoFileComp)
	}
	return cobra.FixedCompletions(flagValues[flag.Name], cobra.ShellCompDirectiveNoFileComp)
}

// plainWord leaves out a name that a shell would expand: some completion scripts do not quote what they are given.
var plainWord = regexp.MustCompile(`^[\w./@:%+-]+$`)

func (a *app) fromDeployment(list func(context.Context, connect.Deployment) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (words []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		a.Timeout = completionTimeout
		// If the deployment cannot be reached, there is nothing to offer, and nowhere to show the error.
		_ = a.Connect(cmd.Context(), func(ctx context.Context, d connect.Deployment) (err error) {
			words, err = list(ctx, d)
			return err
		})
		return slices.DeleteFunc(words, func(word string) bool {
			return !strings.HasPrefix(word, typed) || !plainWord.MatchString(word)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func knownRefs(ctx context.Context, d connect.Deployment) ([]string, error) {
	statuses, err := d.Statuses(ctx, resource.Ref{})
	return command.Each(statuses, (*state.Status).String), err
}

func dismissableKeys(ctx context.Context, d connect.Deployment) ([]string, error) {
	alerts, err := d.Dismissable(ctx)
	return state.KeysOf(alerts), err
}
