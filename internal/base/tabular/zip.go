package tabular

import (
	"archive/zip"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// readZip visits the tables of a zip file, which may be an xlsx workbook.
func (w *walk) readZip(name reason.Reason, r io.Reader, depth int) error {
	// A zip's directory is at its end, so the whole file is needed before any member can be read.
	var packed spool
	defer packed.close()
	if _, err := io.Copy(&packed, io.LimitReader(r, maxArchiveBytes+1)); err != nil {
		return readError(name, err)
	}
	if packed.size > maxArchiveBytes {
		return BadFile(name, zipTooLarge.With(reason.Count(maxArchiveBytes>>20)))
	}
	archive, err := openZip(&packed)
	if err != nil {
		return readError(name, err)
	}
	if isWorkbook(archive) {
		return w.readWorkbook(name, archive)
	}
	for _, member := range archive.File {
		hidden := strings.HasPrefix(path.Base(member.Name), ".") // macOS adds .DS_Store and ._ files
		if hidden || member.FileInfo().IsDir() {
			continue
		}
		memberName := memberOf.With(name, Shown(decodeName(member.Name)))
		err := w.readMember(memberName, member, func(r io.Reader) error {
			return w.readFile(memberName, r, depth+1)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func isWorkbook(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(member *zip.File) bool {
		return strings.EqualFold(member.Name, "[Content_Types].xml")
	})
}

// readMember passes the unpacked content of a zip's member to read.
func (w *walk) readMember(name reason.Reason, member *zip.File, read func(io.Reader) error) error {
	const encryptedFlag = 1
	if member.Flags&encryptedFlag != 0 {
		return BadFile(name, zipHasPassword.With())
	}
	r, err := member.Open()
	if err != nil {
		return readError(name, err)
	}
	defer r.Close()
	return read(meteredReader{r, w})
}

// openZip reads a zip's directory. It limits the directory's size, because archive/zip keeps every entry in memory.
func openZip(packed *spool) (*zip.Reader, error) {
	input := &zipInput{ReaderAt: packed, bytesLeft: maxDirectory}
	archive, err := zip.NewReader(input, packed.size)
	input.bytesLeft = math.MaxInt64 // the limit does not apply to the members
	return archive, err
}

// zipInput fails once more than bytesLeft have been read from it.
type zipInput struct {
	io.ReaderAt
	bytesLeft int64
}

func (z *zipInput) ReadAt(p []byte, offset int64) (int, error) {
	z.bytesLeft -= int64(len(p))
	if z.bytesLeft < 0 {
		return 0, zipTooManyFiles.With().Err()
	}
	return z.ReaderAt.ReadAt(p, offset)
}
