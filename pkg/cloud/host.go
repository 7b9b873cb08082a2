package cloud

import "strings"

// ParseHost reads a host name as people paste it: in any letter case, bare or as
// sb://host/ or https://host:443/. Anything more, such as a path or another
// port, could steer a request elsewhere, and is not a host.
func ParseHost(text string) (host string, ok bool) {
	host = strings.TrimSpace(text)
	if strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		return "", false // some letters, such as the Kelvin sign, turn into ASCII in lower case
	}
	host = strings.ToLower(host)
	if scheme, rest, found := strings.Cut(host, "://"); found {
		if scheme != "https" && scheme != "sb" && scheme != "amqps" {
			return "", false
		}
		host = rest
	}
	host = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(host, "/"), ":443"), ".")
	for label := range strings.SplitSeq(host, ".") {
		if !isLabel(label) {
			return "", false
		}
	}
	if len(host) > 253 {
		return "", false
	}
	return host, true
}

func isLabel(label string) bool {
	return label != "" && len(label) <= 63 && label[0] != '-' && label[len(label)-1] != '-' &&
		strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// ParseSuffix is ParseHost for the part that follows a resource's name, with or without its first dot.
func ParseSuffix(text string) (suffix string, ok bool) {
	return ParseHost(strings.TrimPrefix(strings.TrimSpace(text), "."))
}
