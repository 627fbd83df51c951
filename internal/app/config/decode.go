package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// decode reports whether it reached the end of the file. It leaves out the decoder's
// excerpts, which could show a secret that was pasted in.
func (c *Config) decode(r reviewer, text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, key := range unknown.Errors {
			line, _ := key.Position()
			r.mistake("line %d: %q is not a setting; check its spelling, and the section it stands under", line, strings.Join(key.Key(), "."))
		}
		return true
	}
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		r.mistake("line %d: %s", line, explain(broken))
	} else if err != nil {
		r.mistake("%v", err)
	}
	return err == nil
}

var wrongType = regexp.MustCompile(`^cannot decode TOML (.+?) into .*?(\S+)$`)

// explain rewords the decoder's commonest complaint, which speaks of Go types.
func explain(err *toml.DecodeError) string {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	match := wrongType.FindStringSubmatch(message)
	if match == nil {
		return "this is not valid TOML in UTF-8: " + message
	}
	want := "a table"
	switch goType := strings.TrimPrefix(match[2], "*"); {
	case strings.HasPrefix(goType, "[]"):
		want = "a list, in [ ]"
	case goType == "channel.Receiver":
		want = `a table, such as { account = "…", name = "…" }`
	case goType == "string" || strings.HasPrefix(goType, "channel."):
		want = "text in quotes, even if it is all digits"
	case goType == "bool":
		want = "true or false"
	case goType == "int" || strings.HasPrefix(goType, "money."):
		want = "a whole number without quotes (amounts are in fen)"
	}
	return fmt.Sprintf("%s is written as a TOML %s; give %s", strings.Join(err.Key(), "."), match[1], want)
}
