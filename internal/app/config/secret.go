package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const maxSecret = 1 << 20

// Secret is a value that the file only points at: { file = "…" } or { env = "…" }.
// Certificates and public keys are given the same way.
type Secret struct {
	File string `toml:"file"`
	Env  string `toml:"env"`

	inline bool
	reveal func() string // a closure, so that no formatting or encoding can reach the value
}

// SecretOf wraps a value that a program already holds.
func SecretOf(value string) Secret {
	return Secret{reveal: func() string { return value }}
}

// Reveal returns the value, or "" if none was given.
func (s Secret) Reveal() string {
	if s.reveal == nil {
		return ""
	}
	return s.reveal()
}

func (s Secret) String() string { return "[secret]" }

// UnmarshalText drops a value written into the file itself, and leaves it to be reported with the other mistakes.
func (s *Secret) UnmarshalText([]byte) error {
	s.inline = true
	return nil
}

// read fetches the value, if one is named. It reports false after a mistake.
func (s *Secret) read(r reviewer, setting string) bool {
	const forms = `{ file = "…" } or { env = "…" }`
	var value, source string
	var err error
	switch {
	case s.inline:
		r.mistake("%s is written into the configuration; move it out, and give %s", setting, forms)
		return false
	case s.File != "" && s.Env != "":
		r.mistake("%s names both a file and a variable; give either %s", setting, forms)
		return false
	case s.File != "":
		source = "file" + quoteName(s.File)
		value, err = readSecretFile(r.directory, s.File)
	case s.Env != "":
		source = "environment variable" + quoteName(s.Env)
		value = os.Getenv(s.Env)
	default:
		return true
	}
	value = strings.TrimSpace(strings.TrimPrefix(value, "\ufeff"))
	switch {
	case err != nil:
		r.mistake("%s cannot be read from its %s: %v; a relative path starts at the configuration's folder", setting, source, err)
	case value == "":
		r.mistake("%s has no value in its %s; put it there", setting, source)
	default:
		s.reveal = SecretOf(value).reveal
	}
	return s.reveal != nil
}

// readSecretFile keeps the path out of its errors; see quoteName.
func readSecretFile(directory, path string) (text string, err error) {
	defer func() {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
	}()
	if !filepath.IsAbs(path) {
		path = filepath.Join(directory, path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSecret+1))
	if len(content) > maxSecret {
		return "", errors.New("it is too large to be a key")
	}
	return string(content), err
}

var namePattern = regexp.MustCompile(`^[\pL\pN_./\\: ~-]{1,200}$`)

// quoteName leaves out a name that may be the secret itself, put where its name belongs.
func quoteName(name string) string {
	if !namePattern.MatchString(name) || !strings.ContainsAny(name, "_./") {
		return ""
	}
	return " " + strconv.Quote(name)
}
