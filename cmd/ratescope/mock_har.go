package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// harFile is where --har goes. An earlier file stays as it is until the new one is whole. Without a path it does nothing.
type harFile struct{ path string }

// checkHAR finds a bad path before the run, so that none is wasted. The source is the scenario's file, if any.
func checkHAR(path, source string) (harFile, error) {
	if path == "" {
		return harFile{}, nil
	}
	if path == "-" {
		return harFile{}, errors.New("--har needs a file, since the audit goes to standard output")
	}
	h := harFile{path}
	if err := h.check(source); err != nil {
		return h, fmt.Errorf("--har %s: %w", path, withoutPath(err))
	}
	return h, nil
}

func (h harFile) check(source string) error {
	switch earlier, err := os.Stat(h.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case earlier.IsDir():
		return errors.New("it is a folder")
	case !earlier.Mode().IsRegular():
		return nil
	default:
		if served, err := os.Stat(source); err == nil && os.SameFile(served, earlier) {
			return errors.New("it is the scenario that the mock serves; choose another name")
		}
		if err := h.checkReplaceable(); err != nil {
			return err
		}
	}
	trial, err := h.createDraft()
	if err != nil {
		return err
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// checkReplaceable protects whatever else a slip may name, such as a file that the scenario includes or the command's script.
func (h harFile) checkReplaceable() error {
	file, err := os.OpenFile(h.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 64))
	head = bytes.Join(bytes.Fields(head), nil)
	if len(head) > 0 && !bytes.HasPrefix(head, []byte(`{"log":`)) && !strings.EqualFold(filepath.Ext(h.path), ".har") {
		return errors.New("the file exists and is not a HAR; choose another name")
	}
	return err
}

// target follows a link, which renaming would replace.
func (h harFile) target() string {
	if linked, err := filepath.EvalSymlinks(h.path); err == nil {
		return linked
	}
	return h.path
}

// createDraft makes a file beside the target, since a rename does not cross disks.
func (h harFile) createDraft() (*os.File, error) {
	name := filepath.Join(filepath.Dir(h.target()), ".ratescope-"+rand.Text()+".har")
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (h harFile) write(contents func(io.Writer) error) error {
	if h.path == "" {
		return nil
	}
	if err := h.replace(contents); err != nil {
		return fmt.Errorf("--har %s was not written: %w", h.path, withoutPath(err))
	}
	return nil
}

func (h harFile) replace(contents func(io.Writer) error) error {
	earlier, absent := os.Stat(h.path)
	if absent == nil && !earlier.Mode().IsRegular() {
		pipe, err := os.OpenFile(h.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(contents(pipe), pipe.Close())
	}
	draft, err := h.createDraft()
	if err != nil {
		return err
	}
	if absent == nil {
		// Some disks have no modes, and the record matters more.
		_ = draft.Chmod(earlier.Mode().Perm())
	}
	if err := errors.Join(contents(draft), draft.Sync(), draft.Close()); err != nil {
		os.Remove(draft.Name())
		return err
	}
	if err := os.Rename(draft.Name(), h.target()); err != nil {
		return fmt.Errorf("%w; the record is in %s", errors.Unwrap(err), draft.Name())
	}
	return nil
}

// withoutPath leaves out the draft's name, which the user never gave.
func withoutPath(err error) error {
	if failed, is := errors.AsType[*fs.PathError](err); is {
		return failed.Err
	}
	return err
}
