package wechat

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	// maxSealedPart bounds memory: GCM gives no text before it has checked a whole part. So we ask for gzip,
	// which shrinks a bill several times, and have one part in memory at a time.
	maxSealedPart  = 512 << 20
	maxSealedParts = 64
)

// sealedPart is one of the encrypted files that make up the sub-merchants' fund-flow bill (二级商户资金账单).
type sealedPart struct {
	billLink
	Sequence  int    `json:"bill_sequence"`
	SealedKey string `json:"encrypt_key"`
	Nonce     string `json:"nonce"`
}

// downloadSubFundsBill writes the text of the bill's parts, in sequence.
func (c *Client) downloadSubFundsBill(ctx context.Context, day time.Time, to io.Writer) error {
	parts, err := c.requestSealedParts(ctx, day)
	if err != nil {
		return err
	}
	files := make([]*os.File, len(parts))
	for i := range files {
		file, err := os.CreateTemp("", "zhangfang-sealed-bill-")
		if err != nil {
			return fmt.Errorf("create a temporary file for the bill: %w", err)
		}
		defer os.Remove(file.Name())
		defer file.Close()
		files[i] = file
	}
	// Every link lapses after five minutes, so no download waits for another.
	downloads, downloadCtx := errgroup.WithContext(ctx)
	for i, part := range parts {
		downloads.Go(func() error { return c.copyFile(downloadCtx, part.URL, files[i]) })
	}
	if err := downloads.Wait(); err != nil {
		return err
	}
	for i, part := range parts {
		if err := c.writePart(part, files[i], to); err != nil {
			return err
		}
	}
	return nil
}

// requestSealedParts returns all the parts of a day's bill, in sequence.
func (c *Client) requestSealedParts(ctx context.Context, day time.Time) ([]sealedPart, error) {
	r := request{
		path:  "/v3/ecommerce/bill/fundflowbill",
		query: url.Values{"bill_date": {clock.Date(day)}, "account_type": {"ALL"}, "algorithm": {"AEAD_AES_256_GCM"}, "tar_type": {"GZIP"}},
		codes: subFundsBillCodes,
	}
	var answer struct {
		Count int          `json:"download_bill_count"`
		Parts []sealedPart `json:"download_bill_list"`
	}
	if err := c.call(ctx, r, &answer); err != nil {
		return nil, err
	}
	switch {
	case answer.Count != len(answer.Parts):
		return nil, wire.Malformed(partsMiscounted.With(reason.Count(answer.Count), reason.Count(len(answer.Parts))))
	case answer.Count == 0:
		return nil, wire.Finding(channel.NoBill, "NO_STATEMENT_EXIST", noParts.With())
	case answer.Count > maxSealedParts:
		return nil, wire.Malformed(tooManyParts.With(reason.Count(answer.Count), reason.Count(maxSealedParts)))
	}
	slices.SortFunc(answer.Parts, func(a, b sealedPart) int { return cmp.Compare(a.Sequence, b.Sequence) })
	for i, part := range answer.Parts {
		if part.Sequence != i+1 {
			return nil, wire.Malformed(partMissing.With(reason.Count(i + 1)))
		}
		if err := c.checkBillLink(part.billLink); err != nil {
			return nil, err
		}
	}
	return answer.Parts, nil
}

// writePart decrypts and unpacks a part that has been downloaded, and checks its text against its hash.
func (c *Client) writePart(part sealedPart, file *os.File, to io.Writer) error {
	gcm, err := c.cipherOf(part)
	if err != nil {
		return err
	}
	plain, err := openFile(gcm, part, file)
	if err != nil {
		return err
	}
	var text io.Reader = bytes.NewReader(plain)
	if unpacked, err := gzip.NewReader(bytes.NewReader(plain)); err == nil {
		text = unpacked
	}
	hash := sha1.New()
	if _, err := io.Copy(io.MultiWriter(to, hash), text); err != nil {
		return fmt.Errorf("unpack part %d of the bill: %w", part.Sequence, err)
	}
	return part.checkHash(hash.Sum(nil))
}

func (c *Client) cipherOf(part sealedPart) (cipher.AEAD, error) {
	key, err := c.unsealKey(part.SealedKey)
	if err != nil {
		return nil, wire.Malformed(partKeyLocked.With(reason.Count(part.Sequence)))
	}
	block, err := aes.NewCipher([]byte(key))
	if err != nil {
		return nil, wire.Malformed(badPartKey.With(reason.Count(part.Sequence), reason.Count(len(key))))
	}
	// WeChat's examples have a nonce of 16 characters here, and of 12 elsewhere.
	gcm, err := cipher.NewGCMWithNonceSize(block, len(part.Nonce))
	if err != nil {
		return nil, wire.Malformed(partLacksNonce.With(reason.Count(part.Sequence)))
	}
	return gcm, nil
}

// openFile decrypts a part. WeChat does not say whether it compresses before or after it encrypts, so both are tried.
func openFile(gcm cipher.AEAD, part sealedPart, file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, fmt.Errorf("measure part %d of the bill: %w", part.Sequence, err)
	}
	plain, failure := open(gcm, part, io.NewSectionReader(file, 0, info.Size()), info.Size())
	if failure == nil {
		return plain, nil
	}
	unpacked, err := gzip.NewReader(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return nil, failure
	}
	return open(gcm, part, unpacked, info.Size())
}

// open reads a ciphertext of about that size, and decrypts it in place. It has no associated data.
func open(gcm cipher.AEAD, part sealedPart, ciphertext io.Reader, size int64) ([]byte, error) {
	var sealed bytes.Buffer
	sealed.Grow(int(min(size, maxSealedPart)) + bytes.MinRead)
	if _, err := sealed.ReadFrom(io.LimitReader(ciphertext, maxSealedPart+1)); err != nil {
		return nil, fmt.Errorf("read part %d of the bill: %w", part.Sequence, err)
	}
	if sealed.Len() > maxSealedPart {
		return nil, wire.Malformed(partTooLarge.With(reason.Count(part.Sequence), reason.Count(maxSealedPart>>20)))
	}
	plain, err := gcm.Open(sealed.Bytes()[:0], []byte(part.Nonce), sealed.Bytes(), nil)
	if err != nil {
		return nil, wire.Unknown("BAD_HASH", partDamaged.With(reason.Count(part.Sequence)))
	}
	return plain, nil
}
