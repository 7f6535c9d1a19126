// Command gateway puts an AI agent behind Slack, email and SMS.
package main

import "github.com/gateway/gateway/cli"

func main() { cli.Main() }
