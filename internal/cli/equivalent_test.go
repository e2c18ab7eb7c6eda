package cli

import "testing"

func TestDiffExplainsSpellings(t *testing.T) {
	const head = "kind: SQLInstance\nproject: acme-prod\nname: orders\n"
	sh := shell{T: t}
	sh.run(2, "diff --explain", exampleDocument, exampleLive).
		prints("settings.tier", "settings.ipConfiguration.privateNetwork", "a network's name or URL equals its path")
	sh.run(2, "diff -o json", exampleDocument, exampleLive).omits("equivalent")
	sh.piping(head+"spec: {settings: {ipConfiguration: {privateNetwork: default}}}").run(0, "diff --explain -o json -", exampleLive).
		prints(`"action": "none"`, `"desired": "default"`, `"rule": "a network's name`)
	sh.piping(head).run(0, "diff --explain -o json -", exampleLive).prints(`"equivalent": []`)
}
