// Package rules holds the tests of the repository itself: who imports whom, and where the manual's links lead.
package rules
