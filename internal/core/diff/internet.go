package diff

import (
	"math"
	"net/netip"
	"slices"
	"strings"
)

// widestOwnRange is the most of the internet that any one organisation has: a /8.
const widestOwnRange = 1.0 / 256

var privateRanges = []netip.Prefix{
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"),
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("fc00::/7"),
}

// openRange is parseRange for text that the APIs may take for the whole internet although it is malformed, such as 0/0.
func openRange(address string) netip.Prefix {
	address = strings.TrimSpace(address)
	if _, bits, _ := strings.Cut(address, "/"); bits != "" && strings.Trim(bits, "0") == "" {
		address = "0.0.0.0/0"
	}
	return parseRange(address).Masked()
}

func contains(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

// openings returns the entries of a list of networks that open it to the internet, if together they admit two /8s of it or more.
// They are the widest, and as few as leave the rest below that. key is the member that holds an entry's range.
func openings(entries any, key string) (open []int) {
	var ranges []netip.Prefix
	var left []int
	for i, entry := range list(entries) {
		prefix := openRange(text(object(entry)[key]))
		if ranges = append(ranges, prefix); prefix.IsValid() && !slices.ContainsFunc(privateRanges, func(private netip.Prefix) bool { return contains(private, prefix) }) {
			left = append(left, i)
		}
	}
	slices.SortStableFunc(left, func(a, b int) int { return ranges[a].Bits() - ranges[b].Bits() })
	for ; len(left) > 0; open, left = append(open, left[0]), left[1:] {
		share := 0.0
		for n, i := range left {
			if !slices.ContainsFunc(left[:n], func(wider int) bool { return contains(ranges[wider], ranges[i]) }) {
				share += math.Ldexp(1, -ranges[i].Bits())
			}
		}
		// An allowlist has a few addresses beside its widest range.
		if share < 2*widestOwnRange {
			break
		}
	}
	return open
}

func isOpen(entries any, key string) bool { return len(openings(entries, key)) > 0 }

// The levels of a list of networks. The last is a loss of its own, so that an opening which was let be hides no wider one.
const (
	closed     = 1
	openToSome = 0
	openToAll  = -1
)

func exposure(entries any, key string) float64 {
	share := 0.0
	for _, i := range openings(entries, key) {
		share += math.Ldexp(1, -openRange(text(object(list(entries)[i])[key])).Bits())
	}
	switch {
	case share == 0:
		return closed
	case share < 1:
		return openToSome
	}
	return openToAll
}

// closesInstance holds for the change that takes away an instance's opening to the internet.
func closesInstance(f field) bool {
	open := func(value func(string) any) bool {
		return value(publicIP) == true && isOpen(value(authorizedNetworks), "value")
	}
	return open(f.in.now) && !open(f.in.effective)
}

// closesCluster does the same for the authorized networks at config.
func closesCluster(config string) condition {
	return func(f field) bool {
		open := func(value func(string) any) bool {
			return value(config+".enabled") != true || isOpen(value(config+".cidrBlocks"), "cidrBlock")
		}
		return open(f.in.now) && !open(f.in.effective)
	}
}
