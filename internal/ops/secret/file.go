package secret

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// KeyFromFile reads the key in a file, making the file if there is none. Callers that could both make it must take turns.
func KeyFromFile(path string) (*Key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		text = []byte(NewKeyText() + "\n")
		err = writeWhole(path, text)
	}
	if err != nil {
		return nil, fmt.Errorf("the secret key's file: %w", err)
	}
	key, err := ParseKey(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// writeWhole makes a file that only its owner can read. It is on disk before anything is sealed with it, and a crash leaves no part of it.
func writeWhole(path string, content []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".zhangfang-key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = folder.Sync() // some systems cannot flush a folder
	return folder.Close()
}
