package notify

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/spelling"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	slackSectionLimit = 3000
	slackLineLimit    = 1400
)

var (
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	slackCutOff  = regexp.MustCompile(`&[a-z]*` + ellipsis + `$`)
	// slackError matches Slack's codes, such as channel_is_archived.
	slackError = regexp.MustCompile(`^[a-z_]{1,60}$`)
)

type object = map[string]any

func slackPost(url string, alert state.Alert, followUp bool) (post, error) {
	if err := CheckURL(url); err != nil {
		return post{}, err
	}
	title := slackLine(headline(alert, followUp))
	body, err := json.Marshal(object{
		"text": title, "blocks": slackBlocks(title, alert),
		"mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false,
	})
	return post{
		url: url, body: body,
		permanent: []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusGone},
		reason: func(reply []byte) string {
			if code := slackError.FindString(strings.TrimSpace(string(reply))); !strings.Contains(url, code) {
				return code
			}
			return ""
		},
	}, err
}

// slackBlocks puts whatever others wrote in plain text, where Slack sees no markup, mention or link.
func slackBlocks(title string, alert state.Alert) []object {
	blocks := []object{plainSection(title)}
	// Once it is over, the old advice would mislead.
	if !alert.Resolved || alert.Notice {
		for _, text := range paragraphs(detailLines(Lines(alert.Content), slackLine), slackSectionLimit) {
			blocks = append(blocks, plainSection(text))
		}
		if alert.Command != "" {
			blocks = append(blocks, commandSection(alert.Command))
		}
	}
	link := "<" + slackEscaper.Replace(NewPayload(alert).Runbook) + "|Runbook>"
	origin := string(alert.Type) + ", raised " + alert.Time.UTC().Format("2006-01-02 15:04:05 UTC")
	return append(blocks, object{"type": "context", "elements": []object{markup(link), plain(slackLine(origin))}})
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
func slackLine(text string) string {
	return slackCutOff.ReplaceAllString(spelling.Cut(slackEscaper.Replace(text), slackLineLimit), ellipsis)
}

// paragraphs joins lines into as few texts as the limit allows.
func paragraphs(lines []string, limit int) (texts []string) {
	for _, line := range lines {
		if last := len(texts) - 1; last >= 0 && len(texts[last])+len(line) < limit {
			texts[last] += "\n" + line
		} else {
			texts = append(texts, line)
		}
	}
	return texts
}

func plainSection(text string) object { return object{"type": "section", "text": plain(text)} }
func plain(text string) object        { return object{"type": "plain_text", "text": text, "emoji": false} }
func markup(text string) object       { return object{"type": "mrkdwn", "text": text, "verbatim": true} }
