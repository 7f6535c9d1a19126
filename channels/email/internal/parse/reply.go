package parse

import "strings"

// NewText returns the text without the history that it quotes.
func (m *Mail) NewText() string {
	lines := strings.Split(strings.TrimSuffix(m.Text, m.attached), "\n")
	for len(lines) > 0 && (lines[len(lines)-1] == "" || lines[len(lines)-1][0] == '>') {
		lines = lines[:len(lines)-1]
	}
	return paragraphs(strings.Join(lines, "\n"), m.attached)
}
