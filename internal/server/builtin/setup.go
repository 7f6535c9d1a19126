package builtin

// Setup is what `gateway init` asks and writes for a kind of channel.
type Setup struct {
	Questions []Question
	// YourAddress is the text of the question after the user's own address. Its flag is your- and the section's PersonKey.
	YourAddress    string
	NeedsPublicURL bool
	// Templates defines "settings", for gateway.yaml, and "secrets", for .env. Both are given the [Answers].
	Templates string
	// File, if set, is a further file to write.
	File func(Answers) (name string, text []byte)
	// NextStep is what the user must then do at the provider, if anything.
	NextStep string
}

// Answers are what a deployment is made from, by flag. None is a secret: those go straight into .env.
type Answers map[string]string

// Question is one answer's flag and prompt.
type Question struct {
	Flag, Text string
	// Default may be nil. It is given the earlier answers.
	Default  func(Answers) string
	Required bool
}
