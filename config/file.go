package config

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is where a configuration is, or a text that belongs to one.
type File struct {
	// FS holds the file, if it is embedded in the program. Otherwise it is on disk.
	FS   fs.FS
	Path string
}

// Dir is the directory on disk in which .env lies and relative paths start: for an embedded file, the working directory.
func (f File) Dir() string {
	if f.FS != nil {
		return "."
	}
	return filepath.Dir(f.Path)
}

// Beside returns the file that f means by a name. It is embedded if f is, unless the name is absolute.
func (f File) Beside(name string) File {
	if f.FS == nil || filepath.IsAbs(name) {
		return File{Path: f.onDisk(name)}
	}
	return File{FS: f.FS, Path: path.Join(path.Dir(f.Path), name)}
}

// onDisk resolves a path that f gives, of something that is never embedded, such as the store or a key.
func (f File) onDisk(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	name = filepath.Join(f.Dir(), name)
	if abs, err := filepath.Abs(name); err == nil {
		return abs
	}
	return name
}

// Text reads the file, whatever its byte order mark and line ends.
func (f File) Text() (string, error) {
	data, err := f.bytes()
	if err != nil {
		return "", err
	}
	return decodeText(f.Path, data)
}

// ReadText is [File.Text] for a file on disk.
func ReadText(path string) (string, error) { return File{Path: path}.Text() }

func (f File) bytes() ([]byte, error) {
	if f.FS == nil {
		return os.ReadFile(f.Path)
	}
	data, err := fs.ReadFile(f.FS, f.Path)
	if err != nil {
		return nil, fmt.Errorf("among the embedded files: %w", err)
	}
	return data, nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// decodeText gives UTF-8 with plain line ends for whatever an editor or a Windows shell saved.
// It refuses encodings with no byte order mark, which can't be told apart with certainty.
func decodeText(name string, data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	text := lineEnds.Replace(strings.TrimLeft(string(decoded), "\uFEFF"))
	for i, line := range strings.Split(text, "\n") {
		if strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("%s:%d: the file has zero bytes, so it is UTF-16 with no byte order mark, UTF-32 or not text; save it as UTF-8", name, i+1)
		}
		if strings.ContainsRune(line, utf8.RuneError) && !utf8.Valid(data) {
			return "", fmt.Errorf("%s:%d: the file's encoding is not UTF-8 (perhaps it is Windows-1252, or broken UTF-16); save it as UTF-8", name, i+1)
		}
	}
	return text, nil
}
