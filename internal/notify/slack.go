package notify

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	slackSectionLimit = 3000
	slackLineLimit    = 1400
	slackListedLimit  = 250
	// slackBlocksLimit is for all the blocks, as JSON. Slack does not document its own, which users report at about 13,000 characters.
	slackBlocksLimit = 11_000
	// slackShortestLine is as far as lines are cut to fit. Eighty of them, a title and a command are still within Slack's limit.
	slackShortestLine = 50
	// slackShortestLead is as far as the impact, recovery and next step are cut.
	slackShortestLead = 400
	slackSeeAll       = "holdfast alerts -o json prints it all."
)

var (
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	slackCutOff  = regexp.MustCompile(`&[a-z]*` + ellipsis + `$`)
	// slackError matches Slack's codes, such as channel_is_archived.
	slackError       = regexp.MustCompile(`^[a-z_]{1,60}$`)
	slackBlocksError = regexp.MustCompile(`invalid_blocks|too_long`)
)

type object = map[string]any

// slackPost builds a message about the alert and the warnings of its batch. more counts the warnings that are not listed.
func slackPost(url string, alert state.Alert, more int, followUp bool) (post, error) {
	if err := CheckURL(url); err != nil {
		return post{}, err
	}
	alert = withLeader(alert)
	title := headline(alert, followUp)
	if len(alert.With) > 0 {
		title += fmt.Sprintf(" (and %d more from this caller)", len(alert.With)+more)
	}
	title = slackLine(title, slackLineLimit)
	message := object{"text": slackText(title, alert), "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false}
	textOnly, textErr := json.Marshal(message)
	message["text"], message["blocks"] = title, fittingBlocks(title, alert)
	body, err := json.Marshal(message)
	return post{
		url: url, body: body,
		permanent: []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusGone},
		reason: func(reply []byte) string {
			if code := slackError.FindString(strings.TrimSpace(string(reply))); !strings.Contains(url, code) {
				return code
			}
			return ""
		},
		simpler: func(reply []byte) []byte {
			if slackBlocksError.Match(reply) {
				return textOnly
			}
			return nil
		},
	}, errors.Join(err, textErr)
}

// slackText is the message for a Slack that refuses the blocks, since a refusal is final and the alert would be lost.
func slackText(title string, alert state.Alert) string {
	lines := []string{title}
	if hasAdvice(alert) {
		lines = append(lines, slackLines(leadLines(alert.Content), slackShortestLead)...)
	}
	command := slackEscaper.Replace(alert.Command)
	if hasAdvice(alert) && command != "" && showable(alert.Command) && len(title+command) < slackSectionLimit {
		lines = append(lines, "Run: "+command)
	}
	return strings.Join(append(lines, "Slack refused the details; "+slackSeeAll), "\n")
}

// hasAdvice is false once the alert is resolved, when its details and command would mislead.
func hasAdvice(alert state.Alert) bool { return !alert.Resolved || alert.Notice }

// withLeader lets a mass deletion, or else a warning that is still open, head the message on a batch.
func withLeader(alert state.Alert) state.Alert {
	if len(alert.With) == 0 || alert.Severity == state.Critical {
		return alert
	}
	all := append([]state.Alert{alert}, alert.With...)
	at := slices.IndexFunc(all, func(a state.Alert) bool {
		return !a.Resolved && a.Severity == state.Warning && a.Type == state.MassDeletion
	})
	if at < 0 {
		at = max(slices.IndexFunc(all, func(a state.Alert) bool { return !a.Resolved && a.Severity == state.Warning }), 0)
	}
	leader := all[at]
	leader.With = slices.Delete(all, at, at+1)
	return leader
}

// batchLines lists the other alerts of a batch or a teardown, and says where to find those that come too late for the message.
func batchLines(alert state.Alert, limit int) (lines []string) {
	for _, other := range alert.With {
		lines = append(lines, slackLine(humantext.Cut(headline(other, false), slackListedLimit), limit))
	}
	if alert.Deletion != nil && alert.Severity == state.Critical && len(alert.With) > 0 {
		lines = append(lines, slackLine(humantext.Visible(incidentCommand(alert))+" shows the recovery of each.", slackLineLimit))
	}
	if alert.IsCallersWarning() {
		lines = append(lines, "This caller's further warnings in these ten minutes may not be sent. holdfast alerts lists them all, and what became of them.")
	}
	return lines
}

// fittingBlocks cuts the longest lines until the whole fits, so that every line is there, and the command is whole.
func fittingBlocks(title string, alert state.Alert) []object {
	for limit := slackLineLimit; ; limit = max(limit*4/5, slackShortestLine) {
		blocks := slackBlocks(title, alert, limit)
		if limit == slackShortestLine || len(diff.Encode(blocks)) <= slackBlocksLimit {
			return blocks
		}
	}
}

// slackBlocks puts whatever others wrote in plain text, where Slack sees no markup, mention or link.
func slackBlocks(title string, alert state.Alert, lineLimit int) []object {
	blocks := []object{plainSection(title)}
	if hasAdvice(alert) {
		blocks = append(blocks, sections(slackLines(leadLines(alert.Content), max(lineLimit, slackShortestLead)))...)
		if alert.Command != "" {
			blocks = append(blocks, commandSection(alert.Command))
		}
		blocks = append(blocks, sections(slackLines(Lines(alert.Content), lineLimit))...)
	}
	blocks = append(blocks, sections(batchLines(alert, lineLimit))...)
	if lineLimit < slackLineLimit {
		blocks = append(blocks, plainSection("Long lines were cut; "+slackSeeAll))
	}
	link := "<" + slackEscaper.Replace(runbook(alert.Type)) + "|Runbook>"
	origin := string(alert.Type) + ", raised " + state.When(alert.Time)
	return append(blocks, object{"type": "context", "elements": []object{markup(link), plain(slackLine(origin, slackLineLimit))}})
}

func commandSection(command string) object {
	escaped := slackEscaper.Replace(command)
	fenced := "```" + escaped + "```"
	switch {
	case !showable(command) || len(fenced) > slackSectionLimit:
		return plainSection(commandLeftOut)
	case strings.Contains(command, "`"):
		// Slack has no escape for a backtick, which could end the fence.
		return plainSection(escaped)
	}
	return object{"type": "section", "text": markup(fenced)}
}

// slackLine escapes and cuts, leaving no half of an entity.
func slackLine(text string, limit int) string {
	return slackCutOff.ReplaceAllString(humantext.Cut(slackEscaper.Replace(text), limit), ellipsis)
}

func slackLines(details []string, limit int) []string {
	return detailLines(details, func(line string) string { return slackLine(line, limit) })
}

// sections joins lines into as few sections as Slack's limit allows.
func sections(lines []string) (blocks []object) {
	for len(lines) > 0 {
		text, rest := lines[0], lines[1:]
		for len(rest) > 0 && len(text)+len(rest[0]) < slackSectionLimit {
			text, rest = text+"\n"+rest[0], rest[1:]
		}
		blocks, lines = append(blocks, plainSection(text)), rest
	}
	return blocks
}

func plainSection(text string) object { return object{"type": "section", "text": plain(text)} }
func plain(text string) object        { return object{"type": "plain_text", "text": text, "emoji": false} }
func markup(text string) object       { return object{"type": "mrkdwn", "text": text, "verbatim": true} }
