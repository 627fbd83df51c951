package recon

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// MaxFile is the largest bill that is taken, as it comes: about 7,000,000 lines of plain text.
const MaxFile = 2 << 30

// partSize keeps each part's transaction short.
const partSize = 4 << 20

// billFile is a bill on its way in. It waits on disk, since it is read more than once and may be large.
type billFile struct {
	disk   *os.File
	digest hash.Hash
	size   int64
}

func newFile() (*billFile, error) {
	disk, err := os.CreateTemp("", "zhangfang-bill-")
	if err != nil {
		return nil, fmt.Errorf("create a temporary file for the bill: %w", err)
	}
	return &billFile{disk: disk, digest: sha256.New()}, nil
}

// Write appends to the file and to its hash.
func (f *billFile) Write(p []byte) (int, error) {
	f.size += int64(len(p))
	if f.size > MaxFile {
		return 0, fault.New(fault.Invalid, tabular.CodeBadFile, fileTooLarge.With(reason.Count(MaxFile>>20)))
	}
	f.digest.Write(p)
	return f.disk.Write(p)
}

func (f *billFile) hash() string { return hex.EncodeToString(f.digest.Sum(nil)) }

func (f *billFile) reader() io.Reader { return io.NewSectionReader(f.disk, 0, f.size) }

// extension is what the file should be called when it is handed back.
func (f *billFile) extension() string {
	if archive, err := zip.NewReader(f.disk, f.size); err == nil {
		if slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == "[Content_Types].xml" }) {
			return ".xlsx"
		}
		return ".zip"
	}
	if _, err := gzip.NewReader(f.reader()); err == nil {
		return ".csv.gz"
	}
	return ".csv"
}

func (f *billFile) discard() {
	_ = f.disk.Close()
	_ = os.Remove(f.disk.Name())
}

// filePart is one piece of a stored file, compressed on its own.
type filePart struct {
	Hash    string
	Part    int64
	Content []byte
}

// store saves the file in the database, where every instance and every backup has it.
func (f *billFile) store(ctx context.Context, d *db.DB) error {
	var compressed bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	if err != nil {
		return fmt.Errorf("start compressing the bill: %w", err)
	}
	content := f.reader()
	for part := int64(0); part*partSize < f.size; part++ {
		compressed.Reset()
		compressor.Reset(&compressed)
		if _, err := io.Copy(compressor, io.LimitReader(content, partSize)); err != nil {
			return fmt.Errorf("compress part %d of the bill: %w", part, err)
		}
		if err := compressor.Close(); err != nil {
			return fmt.Errorf("finish part %d of the bill: %w", part, err)
		}
		row := filePart{Hash: f.hash(), Part: part, Content: compressed.Bytes()}
		if err := d.Write(ctx, func(tx *db.Tx) error { return db.InsertNew(ctx, tx, "bill_files", row) }); err != nil {
			return fmt.Errorf("store part %d of the bill: %w", part, err)
		}
	}
	return nil
}

// load copies the bill's file to disk. The caller discards it.
func (b Bill) load(ctx context.Context, q db.Querier) (*billFile, error) {
	f, err := newFile()
	if err != nil {
		return nil, err
	}
	if err := b.WriteFile(ctx, q, f); err != nil {
		f.discard()
		return nil, fmt.Errorf("load the bill file %s: %w", b.Hash, err)
	}
	return f, nil
}

// WriteFile writes the bill's file as it came.
func (b Bill) WriteFile(ctx context.Context, q db.Querier, to io.Writer) error {
	for part := int64(0); part*partSize < b.Size; part++ {
		packed, err := db.One[[]byte](ctx, q, `SELECT content FROM bill_files WHERE hash = $1 AND part = $2`, b.Hash, part)
		if err != nil {
			return fmt.Errorf("load part %d of the bill: %w", part, err)
		}
		content, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return fmt.Errorf("decompress part %d of the bill: %w", part, err)
		}
		if _, err := io.Copy(to, content); err != nil {
			return fmt.Errorf("write part %d of the bill: %w", part, err)
		}
	}
	return nil
}
