package ui

import (
	"slices"
	"strings"
)

// setHeadline says what was lost and how much of it can be restored or, if nothing was, how many alerts there are.
func (v *overview) setHeadline(all []incident) {
	var open losses
	for _, in := range all {
		own := slices.DeleteFunc(slices.Clone(in.Losses), func(l loss) bool { return !l.Outlook.isOpen() })
		open = append(open, own...)
		if len(own) == 0 {
			v.Others++
			if in.Tone == grave {
				v.Critical++
			}
		}
	}
	noun := "alert"
	if v.Live {
		noun = "open alert"
	}
	switch {
	case len(open) > 0:
		v.Headline, v.Tone = lossesHeadline(open), grave
	case v.Others > 0:
		v.Headline, v.Tone, v.Others = count(v.Others, noun), all[0].Tone, 0
	default:
		v.Headline, v.Tone = "No "+noun+"s", good
	}
}

func lossesHeadline(open losses) string {
	var happened, outlooks []string
	deletions := countOf(open, func(l loss) bool { return l.isDeletion })
	if deletions > 0 {
		happened = append(happened, count(deletions, "unexpected deletion"))
	}
	if others := len(open) - deletions; others > 0 {
		happened = append(happened, count(others, "resource")+" overwritten or cut off")
	}
	figures := open.Figures()
	if len(figures) == 1 && figures[0].Outlook == undecided {
		return sentenceOf(happened)
	}
	for _, figure := range figures {
		outlooks = append(outlooks, figure.String())
	}
	return sentenceOf(happened) + ": " + strings.Join(outlooks, ", ")
}
