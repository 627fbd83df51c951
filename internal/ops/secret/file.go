package secret

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// KeyFromFile reads the key in a file, making the file if there is none. Callers that might make it at the same time must hold a lock.
func KeyFromFile(path string) (*Key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		text = []byte(NewKeyText() + "\n")
		err = writeAtomically(path, text)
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

// writeAtomically makes a file that only its owner can read. The file is on disk before anything is sealed
// with the key in it, and a crash never leaves part of it. The errors of package os name the step and the path.
func writeAtomically(path string, content []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".zhangfang-key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if _, err := draft.Write(content); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	if err := draft.Close(); err != nil {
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
