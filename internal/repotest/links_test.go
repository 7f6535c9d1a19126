package repotest

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`) // with no colon, so it is relative
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksResolve(t *testing.T) {
	eachFile(t, ".md", func(name, text string) {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which doesn't exist", name, match[1])
			} else if anchor != "" && !hasAnchor(target, anchor) {
				t.Errorf("%s links to %s, which is no heading", name, match[1])
			}
		}
	})
}

// hasAnchor names headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	text, _ := fs.ReadFile(repository, page) // a directory has no headings
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(string(text), ""), -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
