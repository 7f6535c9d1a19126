package eval

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/gateway/gateway/cli/internal/evidence"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

// WriteJUnit writes one test for each case and arm.
func (r *Report) WriteJUnit(out io.Writer) error {
	suite := junitSuite{Name: "gateway eval", Tests: len(r.Outcomes)}
	if r.StandIn {
		suite.Name = "gateway eval (stand-in)"
		suite.Output = evidence.StandInNotice
	}
	for _, o := range r.Outcomes {
		seconds := o.sample(func(t Trial) float64 { return t.Seconds }).Mean()
		c := junitCase{Name: o.title(), Class: suite.Name, File: o.File, Seconds: fmt.Sprintf("%.3f", seconds)}
		problem := &junitProblem{Details: o.details(false)}
		_, first, _ := strings.Cut(problem.Details, "✗ ")
		first, _, _ = strings.Cut(first, "\n")
		problem.Message = strings.TrimSuffix(first, ":")
		switch {
		case o.OK:
		case o.count(broken) > 0:
			c.Error = problem
			suite.Errors++
		default:
			c.Failure = problem
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	}
	return err
}
